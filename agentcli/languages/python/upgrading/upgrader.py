"""Python's implementation of `Upgrader`."""

from collections.abc import Container, Sequence
from contextlib import suppress
from pathlib import Path

from agentcli.apis.moves import Move
from agentcli.base.errors import NotFoundError, UsageError
from agentcli.check.findings import Finding
from agentcli.languages.python.check.analyzer import PythonAnalyzer
from agentcli.languages.python.libraries import PythonLibraries
from agentcli.languages.python.package import STDLIB
from agentcli.languages.python.running.toolchain import PythonToolchain
from agentcli.languages.python.upgrading import failures
from agentcli.languages.python.upgrading.installer import install
from agentcli.languages.python.upgrading.requirements import Requirements, setup_requirements
from agentcli.languages.python.upgrading.rewrite import PythonRewrite
from agentcli.project.project import Project
from agentcli.registries.checker import PackageChecker
from agentcli.registries.spec import PackageSpec, parse_requirement
from agentcli.registries.stdlib import PYTHON_MINORS


class PythonUpgrader:
    def __init__(
        self, project: Project, libraries: PythonLibraries, packages: PackageChecker
    ) -> None:
        self._project = project
        self._libraries = libraries
        self._packages = packages
        self._requirements = Requirements(libraries, packages)

    def dependencies(self) -> list[PackageSpec]:
        setup = self._project.files.text_or_empty(str(self._project.root / "setup.py"))
        return [*self._libraries.declared(), *setup_requirements(setup)]

    def installed_version(self, name: str) -> str:
        if name == STDLIB:
            return self._libraries.stdlib.version
        return self._project.environments.python_version_of(name) or ""

    def companions(self, moves: Sequence[Move]) -> list[Move]:
        return self._requirements.companions(_of_packages(moves))

    def analyzers(self, moves: Sequence[Move]) -> tuple[PythonAnalyzer, PythonAnalyzer]:
        old = self._analyzer({move: move.old for move in moves}, None)
        return old, self._analyzer({move: move.new for move in moves}, old)

    def toolchains(
        self, moves: Sequence[Move], added: Sequence[str], folder: Path
    ) -> tuple[PythonToolchain, PythonToolchain]:
        """The new packages lie in front of the user's environment, which is only read."""
        if not (python := self._project.environments.python):
            raise UsageError(
                "There is no Python environment to test in.", "Name one with --python."
            )
        if _of_packages(moves) != list(moves):
            hint = "Make an environment with it, and use `agent check --fix --python PATH`."
            raise UsageError("--test cannot change the version of Python.", hint)
        toolchains = []
        old, new = [move.at(move.old) for move in moves], [move.at(move.new) for move in moves]
        for side, wanted in {"old": old, "new": [*new, *map(parse_requirement, added)]}.items():
            specs = self._requirements.to_install([*wanted, *self._other_dependencies(moves)])
            install(specs, folder / side, python.version, self._packages)
            toolchains.append(PythonToolchain(python, self._project.root, folder / side))
        return toolchains[0], toolchains[1]

    def failures_in(self, output: str, paths: Container[str]) -> list[Finding]:
        return list(dict.fromkeys(failures.failures_in(output, paths)))

    def with_advised_value(self, text: str, failure: Finding) -> str:
        return failures.with_advised_value(text, failure)

    def rewrite(self, text: str, finding: Finding) -> PythonRewrite | None:
        with suppress(SyntaxError, UsageError):
            return PythonRewrite(text, finding)
        return None

    def _other_dependencies(self, moves: Sequence[Move]) -> list[PackageSpec]:
        """Return the project's other dependencies, if none of the moved ones is installed."""
        if any(self.installed_version(move.name) for move in moves):
            return []
        moved = {move.name for move in moves}
        return [spec for spec in self.dependencies() if spec.key not in moved]

    def _analyzer(
        self, versions: dict[Move, str], earlier: PythonAnalyzer | None
    ) -> PythonAnalyzer:
        libraries, pinned = self._libraries, []
        for move, version in versions.items():
            if move.name == STDLIB:
                libraries = libraries.on_python(_python_version(version))
            else:
                pinned.append(move.at(version))
        return PythonAnalyzer(self._project, libraries, self._packages, pinned, "", earlier)


def _of_packages(moves: Sequence[Move]) -> list[Move]:
    return [move for move in moves if move.name != STDLIB]


def _python_version(text: str) -> tuple[int, int]:
    known = {f"3.{minor}": (3, minor) for minor in PYTHON_MINORS}
    if not (version := known.get(".".join(text.split(".")[:2]))):
        raise NotFoundError(f"Python {text} is not known.", f"Choose from {', '.join(known)}.")
    return version
