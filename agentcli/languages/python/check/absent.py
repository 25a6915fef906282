"""Judges the imports that neither the environment nor the project provides."""

import ast
from functools import partial
from pathlib import Path

from agentcli.apis.archives import NoUsableArchiveError
from agentcli.base.errors import AgentError
from agentcli.base.text import MEGABYTE
from agentcli.base.threads import in_parallel
from agentcli.check.findings import Severity
from agentcli.check.packages import (
    MAX_PACKAGES,
    PACKAGES_AT_ONCE,
    TOO_MANY_PACKAGES,
    package_reference,
)
from agentcli.languages.python.check.evidence import Evidence
from agentcli.languages.python.check.import_facts import ImportFacts
from agentcli.languages.python.check.recorder import Recorder
from agentcli.languages.python.inference import guards
from agentcli.languages.python.inference.observer import Import
from agentcli.languages.python.package import PythonPackage
from agentcli.languages.python.releases.absence import explain
from agentcli.languages.python.releases.history import MissingName
from agentcli.languages.python.releases.providers import namesake_of
from agentcli.project.environments.distributions import normalise
from agentcli.registries.checker import PackageChecker
from agentcli.registries.import_names import distribution_of
from agentcli.registries.spec import Ecosystem, PackageSpec
from agentcli.registries.stdlib import PYTHON_MINORS, python_modules
from agentcli.registries.verdict import Status, Verdict

MAX_UNASKED_WHEEL_BYTES = 60 * MEGABYTE
NOT_INSTALLED = "It is not installed."


class AbsentImports:
    """For one program. Each missing distribution is reported once."""

    def __init__(self, evidence: Evidence, registry: PackageChecker, recorder: Recorder) -> None:
        self.has_asked_registry = False  # Then the result may change, so it is not cached.
        self._evidence = evidence
        self._libraries = evidence.libraries
        self._registry = registry
        self._recorder = recorder
        self._facts = ImportFacts(recorder.program)
        self._verdicts: dict[str, Verdict] = {}
        self._read: list[PythonPackage] = []
        self._judged: set[tuple[str, bool]] = set()  # each module, and whether it was optional

    def is_absent(self, clause: Import, module: str) -> bool:
        """Return whether the environment and the pinned packages both lack a module."""
        return self._is_absent(_target(clause, module))

    def pass_over(self, clause: Import, module: str, reason: str) -> None:
        """Record that nothing can be said of a module, though another version may be installed."""
        self._recorder.unknown(clause.alias, module.partition(".")[0], reason)

    def check(self, clause: Import, module: str) -> bool:
        """Record the outcome. Return whether the module can now be read from a release."""
        node, top = clause.alias, module.partition(".")[0]
        target = _target(clause, module)
        if guards.IMPORT in clause.guards:
            self._recorder.guarded(node, top)
            return False
        if any(package.owns(target) for package in self._read):
            return True
        # Projects import inside a function what only some of their users need.
        is_optional = clause.is_in_function and not self._recorder.program.is_fragment
        if reason := self._reason_to_pass_over(top):
            self._recorder.unknown(node, top, reason)
        elif not self._judged.isdisjoint([(top, False), (top, is_optional)]):
            self._recorder.unknown(node, top, NOT_INSTALLED)
        elif _is_other_pythons(top):
            self._judged.add((top, is_optional))
            self._report_stdlib(node, top, "warning" if is_optional else "error")
        elif len(self._judged) >= MAX_PACKAGES:
            self._recorder.failed(node, self._recorder.path, TOO_MANY_PACKAGES)
        elif self._judge(node, target, is_optional):
            return True  # Another distribution may share its namespace, so `top` is not done.
        else:
            self._judged.add((top, is_optional))
        return False

    def _is_absent(self, target: str) -> bool:
        if any(package.owns(target) for package in self._evidence.pinned):
            return False
        owner = self._libraries.owner_of(target)
        if owner is None or owner.version:
            return owner is None
        # What an installed namespace, such as `google`, lacks is another distribution's.
        symbol, unresolved = owner.api.walk(target)
        return bool(symbol and unresolved and symbol.main.module.file.path.endswith("/"))

    def _reason_to_pass_over(self, top: str) -> str:
        """Return why nothing can be said of a module, so that no registry is asked, or ""."""
        installed = self._libraries.distributions
        if top in self._facts.own_modules:
            return "Another block defines it."
        if top == "distutils" and "setuptools" in installed:
            return "setuptools provides it at run time."
        if _is_other_pythons(top):
            return ""
        if top.startswith("_") or not top.isascii():
            return NOT_INSTALLED
        if self._facts.changes_search_path:
            return "The program changes where Python looks for modules."
        namesake = installed.get(normalise(top))
        if namesake and not namesake.is_from_index:
            return "It is installed from a folder or a URL, and its files cannot be found."
        return ""

    def _report_stdlib(self, node: ast.alias, top: str, severity: Severity) -> None:
        stdlib = self._libraries.stdlib
        message = explain(self._libraries, stdlib, MissingName(top)).in_words()
        self._recorder.finding(node, top, "missing-module", severity, message)

    def _judge(self, node: ast.alias, target: str, is_optional: bool) -> bool:
        """Look for the distribution that provides an import. Return whether it was read."""
        top = target.partition(".")[0]
        if not self.has_asked_registry:
            self.has_asked_registry = True
            self._ask_ahead()
        try:
            provider = self._evidence.providers.find(target, self._facts.names_used(top))
        except AgentError as error:
            self._record_problem(node, top, error)
            if isinstance(error, NoUsableArchiveError):
                self._warn(node, top, f"{top} is not installed.")
            return False
        if provider is None:
            self._report_unprovided(node, target, is_optional)
            return False
        verdict = self._verdict(provider)
        if is_optional and verdict.status is Status.UNSAFE:
            self._warn(node, top, f"{top} is not installed. {verdict.in_words()}")
            return False
        self._record_verdict(node, verdict)
        if verdict.status not in (Status.OK, Status.WARNING):
            return False
        advice = f"Install it with `pip install {provider.name}`."
        self._warn(node, top, f"{top} is not installed. {advice}")
        return not is_optional and self._read_release(node, target, provider)

    def _report_unprovided(self, node: ast.alias, target: str, is_optional: bool) -> None:
        top = target.partition(".")[0]
        candidates = self._evidence.providers.candidates(target)
        namesake = distribution_of(top) or namesake_of(top)
        is_askable = any(candidate.spec.key == normalise(namesake) for candidate in candidates)
        verdict = self._verdict(PackageSpec(Ecosystem.PYPI, namesake)) if is_askable else None
        status = verdict.status if verdict else Status.OK
        is_error = status in (Status.MISSING, Status.UNSAFE) and not is_optional
        if verdict and (is_error or status is Status.UNKNOWN):
            self._record_verdict(node, verdict)
        else:
            message = f"{top} is not installed, and no published package was found to provide"
            used = self._facts.names_used(top)
            self._warn(node, top, f"{message} {used[0] if used else 'it'}.")

    def _read_release(self, node: ast.alias, target: str, provider: PackageSpec) -> bool:
        evidence, top = self._evidence, target.partition(".")[0]
        package = next((wheel for wheel in evidence.wheels if wheel.name == provider.key), None)
        try:
            package = package or self._libraries.from_wheel(provider, MAX_UNASKED_WHEEL_BYTES)
            evidence.add_wheel(package)
        except AgentError as error:
            self._record_problem(node, top, error)
            return False
        roots = (root for root in package.roots if f"{target}.".startswith(f"{root}."))
        files = (file for root in roots for file in evidence.api.modules.files(root))
        if not any(file.tree is package.wheel for file in files):
            self._recorder.unknown(node, top, "Another package has a module of the same name.")
            return False
        self._read.append(package)
        return True

    def _ask_ahead(self) -> None:
        """Get the verdicts for the program's unconditional imports in parallel."""
        importer = self._recorder.program.document.path or Path("-").absolute()
        specs: dict[str, PackageSpec] = {}
        for target in self._facts.unconditional[:MAX_PACKAGES]:
            top = target.partition(".")[0]
            is_askable = not (self._reason_to_pass_over(top) or _is_other_pythons(top))
            is_absent = is_askable and self._is_absent(target)
            if is_absent and not self._evidence.project.locate_anywhere(top, importer):
                likeliest = self._evidence.providers.candidates(target)[:1]
                specs |= {candidate.spec.key: candidate.spec for candidate in likeliest}
        jobs = [partial(self._registry.check, spec) for spec in specs.values()]
        self._verdicts |= zip(specs, in_parallel(jobs, PACKAGES_AT_ONCE), strict=True)

    def _verdict(self, spec: PackageSpec) -> Verdict:
        if spec.key not in self._verdicts:
            self._verdicts[spec.key] = self._registry.check(spec)
        return self._verdicts[spec.key]

    def _record_verdict(self, node: ast.alias, verdict: Verdict) -> None:
        recorder = self._recorder
        span = recorder.program.span(node)
        recorder.references.append(package_reference(recorder.path, span, verdict, False))

    def _record_problem(self, node: ast.alias, top: str, error: AgentError) -> None:
        if isinstance(error, NoUsableArchiveError):
            self._recorder.unknown(node, top, error.message)
        else:
            self._recorder.failed(node, top, str(error))

    def _warn(self, node: ast.alias, top: str, message: str) -> None:
        self._recorder.finding(node, top, "not-installed", "warning", message)


def _target(clause: Import, module: str) -> str:
    is_from = isinstance(clause.statement, ast.ImportFrom) and clause.alias.name != "*"
    return f"{module}.{clause.alias.name}" if is_from else module


def _is_other_pythons(top: str) -> bool:
    """Return whether a module that this Python lacks comes with an older or a newer one."""
    versions = ((3, minor) for minor in PYTHON_MINORS)
    return not top.startswith("_") and any(top in python_modules(version) for version in versions)
