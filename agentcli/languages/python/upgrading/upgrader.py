"""Python's implementation of `Upgrader`."""

import json
import re
import shutil
from collections.abc import Collection, Sequence
from contextlib import suppress
from pathlib import Path

from agentcli.apis.moves import Move
from agentcli.base.errors import NotFoundError, ServiceError, UsageError
from agentcli.check.checker import Checker
from agentcli.check.documents import Document
from agentcli.check.findings import Finding
from agentcli.languages.protocol import Repairer
from agentcli.languages.python.check.analyzer import PythonAnalyzer
from agentcli.languages.python.libraries import PythonLibraries
from agentcli.languages.python.package import STDLIB, roots_among
from agentcli.languages.python.repair import witness
from agentcli.languages.python.running.toolchain import PythonToolchain
from agentcli.languages.python.upgrading.installer import install
from agentcli.languages.python.upgrading.old_python import OldPythonAnalyzer, oldest_described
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

    def requirements(self, name: str, version: str) -> list[PackageSpec]:
        return self._requirements.of(name, version)

    def import_pattern(self, move: Move) -> re.Pattern[str]:
        names = "|".join(map(re.escape, sorted(self._modules_of(move, move.old)))) or "(?!)"
        start = r"^[ \t]*+(?:from +|c?import +(?:[\w. ]++, *+)*)"
        return re.compile(rf"{start}(?:{names})(?![\w-])(?! from )", re.MULTILINE)

    def lost_tags(self, move: Move, words: Collection[str]) -> set[str]:
        from agentcli.languages.python.repair.library import Library

        def text_at(version: str) -> str:
            package = self._libraries.package(move.at(version))
            return "\n".join(Library(self._libraries, [package]).sources(package).values())

        if move.is_of_runtime or "{%" not in (old := text_at(move.old)):  # It has no templates.
            return set()
        defined = set(re.findall(r"(?m)^def (?:do_)?(\w+)\(", old)).intersection(words)
        new = text_at(move.new) if defined else ""
        return {word for word in defined if not re.search(rf"""(?:def |do_|["']){word}\b""", new)}

    def analyzers(self, moves: Sequence[Move]) -> tuple[PythonAnalyzer, PythonAnalyzer]:
        old = self._analyzer({move: move.old for move in moves}, None)
        return old, self._analyzer({move: move.new for move in moves}, old)

    def toolchains(
        self, moves: Sequence[Move], added: Sequence[str], folder: Path
    ) -> tuple[PythonToolchain | None, PythonToolchain]:
        """The new packages lie in front of the user's environment, which is only read."""
        if not (python := self._project.environments.python):
            raise UsageError(
                "There is no Python environment to test in.", "Name one with --python."
            )
        if any(it.name == STDLIB and _python_version(it.new) != python.version for it in moves):
            hint = "Make an environment with the new one, name it with --python, and add --from."
            raise UsageError("--test cannot change the version of Python.", hint)

        def toolchain(side: str, wanted: Sequence[PackageSpec]) -> PythonToolchain:
            self._install([*wanted, *self._other_dependencies(moves)], folder / side)
            return PythonToolchain(python, self._project.root, folder / side)

        packages, old = _of_packages(moves), None
        try:
            if any(move.old != move.new for move in packages):
                old = toolchain("old", [move.at(move.old) for move in packages])
                self._post_witness((), folder / "old")
        except ServiceError as error:
            self._libraries.feedback.notice(
                f"The tests run only with the new versions. {error.message}"
            )
        new = toolchain(
            "new", [*(it.at(it.new) for it in packages), *map(parse_requirement, added)]
        )
        self._post_witness(moves, folder / "new")
        return old, new

    def repairer(self, moves: Sequence[Move], checker: Checker) -> Repairer:
        from agentcli.languages.python.repair.codemods import Codemods
        from agentcli.languages.python.repair.library import Library
        from agentcli.languages.python.repair.repairer import PythonRepairer

        pinned = [self._libraries.package(move.at(move.new)) for move in _of_packages(moves)]
        library = Library(self._libraries, pinned)
        return PythonRepairer(library, checker, Codemods(library, self._install))

    def rewrite(
        self, document: Document, finding: Finding, others: Sequence[Finding]
    ) -> PythonRewrite | None:
        with suppress(SyntaxError, UsageError):
            return PythonRewrite(document.text, finding, others)
        return None

    def _install(self, specs: Sequence[PackageSpec], folder: Path) -> None:
        version = self._libraries.environment.version
        install(self._requirements.to_install(specs), folder, version, self._packages)

    def _modules_of(self, move: Move, version: str) -> tuple[str, ...]:
        libraries = self._libraries
        return (
            libraries.stdlib.roots
            if move.name == STDLIB
            else libraries.package(move.at(version)).roots
        )

    def _post_witness(self, moves: Sequence[Move], overlay: Path) -> None:
        """A command may pass without ever loading the new versions, so each run says if it did."""
        files = (file.relative_to(overlay).as_posix() for file in overlay.rglob("*"))
        brought = {root.partition(".")[0] for root in roots_among(files)}
        watched, removed = [(STDLIB, "os", "")], list[str]()
        for move in _of_packages(moves):
            installed, modules = (
                self._libraries.installed_package(move.name),
                self._modules_of(move, move.new),
            )
            is_in_place = installed and installed.version == move.new
            watched += ((move.name, name, "" if is_in_place else str(overlay)) for name in modules)
            if installed and not is_in_place:
                removed += (
                    name for name in installed.roots if name.partition(".")[0] not in brought
                )
        orders = json.dumps({"watched": watched, "removed": removed})
        (overlay / "agentcli-witness.json").write_text(orders, encoding="utf-8")
        (overlay / "sitecustomize.py").unlink(missing_ok=True)  # It may be a link into uv's cache.
        shutil.copy(witness.__file__, overlay / "sitecustomize.py")

    def _other_dependencies(self, moves: Sequence[Move]) -> list[PackageSpec]:
        """Return the project's other dependencies, if none of the moved ones is installed."""
        if not moves or any(self.installed_version(move.name) for move in moves):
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
        if (
            earlier
            or libraries is self._libraries
            or libraries.environment.version >= oldest_described()
        ):
            return PythonAnalyzer(self._project, libraries, self._packages, pinned, "", earlier)
        old = OldPythonAnalyzer(self._project, libraries, self._packages, pinned, "")
        old.present = PythonAnalyzer(self._project, self._libraries, self._packages, pinned, "")
        return old


def _of_packages(moves: Sequence[Move]) -> list[Move]:
    return [move for move in moves if move.name != STDLIB]


def _python_version(text: str) -> tuple[int, int]:
    known = {f"3.{minor}": (3, minor) for minor in PYTHON_MINORS}
    if not (version := known.get(".".join(text.split(".")[:2]))):
        raise NotFoundError(f"Python {text} is not known.", f"Choose from {', '.join(known)}.")
    return version
