"""Where each import comes from: the environment, the project, a wheel or nowhere."""

import ast
import re
from collections.abc import Iterator, Sequence
from dataclasses import replace

from agentcli.base.errors import AgentError
from agentcli.base.text import MEGABYTE
from agentcli.check.findings import Finding, Report
from agentcli.check.packages import judge, within_limit
from agentcli.languages.python.check.program import Program
from agentcli.languages.python.libraries import NoUsableWheelError, PythonLibraries
from agentcli.languages.python.package import PythonPackage
from agentcli.project.project import Project
from agentcli.registries.checker import PackageChecker
from agentcli.registries.import_names import distribution_of
from agentcli.registries.spec import Ecosystem, PackageSpec
from agentcli.registries.stdlib import python_modules
from agentcli.registries.verdict import Status

MAX_UNASKED_WHEEL_BYTES = 60 * MEGABYTE


class Imports:
    """`pinned` packages take the place of installed ones."""

    def __init__(
        self,
        project: Project,
        library: PythonLibraries,
        registry: PackageChecker,
        pinned: Sequence[PythonPackage],
    ) -> None:
        self._project = project
        self._registry = registry
        self.library = library
        self.packages = list(pinned)
        self._pinned = tuple(pinned)

    def owner_of(self, name: str) -> PythonPackage | None:
        return next((it for it in self.packages if it.owns(name)), None) or self.library.owner_of(
            name
        )

    def local_names(self, program: Program) -> set[str]:
        """Imports that are the project's own, or files that the text itself speaks of."""
        root, folder = self._project.root, program.document.folder or self._project.folder
        above = [it for it in folder.parents if it.is_relative_to(root)]
        folders = {folder, *above, self._project.folder, root, root / "src"}
        spoken_of = set(re.findall(r"\b(\w+)(?:\.py\b|/\w+\.py\b)", program.document.text))
        local = set()
        for top in {target.partition(".")[0] for *_, target in program.imported()}:
            if any(
                (it / f"{top}.py").exists() or (it / top / "__init__.py").exists() for it in folders
            ) or (
                (top in spoken_of or any((it / top).is_dir() for it in folders))
                and not self.owner_of(top)
            ):
                local.add(top)
        return local

    def check(self, program: Program, local: set[str], report: Report) -> None:
        """Reports what is not installed, and opens the wheels of those that are real."""
        path = program.document.name
        for line, target in within_limit(list(self._absent(program, local)), path, report):
            self._check_absent(path, line, target, report)

    def _absent(self, program: Program, local: set[str]) -> Iterator[tuple[int, str]]:
        seen = set(local)
        for statement, alias, _, bound in program.imported():
            target = alias.name if isinstance(statement, ast.Import) else bound
            top = target.partition(".")[0]
            is_pinned = any(package.owns(target) for package in self._pinned)
            if top in seen or is_pinned or self.library.owner_of(target):
                continue
            if not program.is_guarded(alias):
                seen.add(top)
                if not top.startswith("_") and top.isascii():
                    yield alias.lineno, target

    def _check_absent(self, path: str, line: int, target: str, report: Report) -> None:
        top = target.partition(".")[0]
        finding = Finding(path, line, top, "not-installed", "warning", "")
        if top in python_modules((3, 11)) | python_modules((3, 99)):  # gone, or yet to come
            message = f"{top} is not in {self.library.stdlib.origin}."
            report.findings.append(
                replace(finding, kind="missing-module", severity="error", message=message)
            )
            return
        wanted = PackageSpec(Ecosystem.PYPI, _distribution(target))
        verdict = self._registry.check(wanted)
        judge(report, path, line, verdict, is_install=False)
        if verdict.status in (Status.OK, Status.WARNING):
            message = f"{top} is not installed. Install it with `pip install {wanted.name}`."
            report.findings.append(replace(finding, message=message))
            try:
                if not any(package.owns(target) for package in self.packages):
                    self.packages.append(self.library.from_wheel(wanted, MAX_UNASKED_WHEEL_BYTES))
            except AgentError as error:
                report.unchecked[top] = error.message
                report.is_incomplete |= not isinstance(error, NoUsableWheelError)
            else:
                if not self.owner_of(target):
                    report.unchecked[top] = f"The package {wanted.name} has no module of this name."


def _distribution(target: str) -> str:
    """A namespace's packages are named after their whole path, as `google-cloud-storage` is."""
    from agentcli.registries.popular import popular_names

    parts = target.split(".")
    paths = (Ecosystem.PYPI.normalise("-".join(parts[:length])) for length in (3, 2, 1))
    popular = [name for name in paths if name in popular_names(Ecosystem.PYPI)]
    is_namespace = parts[0] in ("google", "azure") or parts[0] not in popular
    return distribution_of(parts[0]) or (
        popular[0] if popular and is_namespace else parts[0].rstrip("_")
    )
