"""From a wanted package to its verdict."""

import sys
from collections.abc import Hashable, Iterator
from functools import cached_property
from pathlib import Path

from agentcli.base.config import schema
from agentcli.base.errors import ServiceError
from agentcli.base.text import duration, one_line
from agentcli.project.environments.installed import locked_crates, node_version_of
from agentcli.project.project import Project
from agentcli.registries import judgement, pypi, spelling
from agentcli.registries.advisories import Osv, distinct
from agentcli.registries.fetcher import Fetcher
from agentcli.registries.finder import Found, find
from agentcli.registries.import_names import distribution_of
from agentcli.registries.index import public_page
from agentcli.registries.records import Advisory, Package
from agentcli.registries.routing.python_indexes import PythonIndexes
from agentcli.registries.routing.routes import Routes
from agentcli.registries.spec import Ecosystem, PackageSpec
from agentcli.registries.stdlib import is_built_in
from agentcli.registries.verdict import Reason, Status, Verdict


class PackageChecker:
    """Checks package names. `folder` is that of their manifest. Threads may share it."""

    def __init__(
        self,
        settings: schema.PackageSettings,
        fetcher: Fetcher,
        project: Project,
        folder: Path | None = None,
        declared: PythonIndexes | None = None,
    ) -> None:
        self._fetcher = fetcher
        self._installed = project.environments
        self._folder = folder or project.folder
        self._routes = Routes(settings, project, self._folder, declared or PythonIndexes())
        self._osv = Osv(fetcher) if settings.advisories else None

    def find(self, wanted: PackageSpec) -> Found:
        return find(self._fetcher, self._routes.indexes_for(wanted), wanted, self._python(wanted))

    def check(self, wanted: PackageSpec) -> Verdict:
        if verdict := self._as_built_in(wanted):
            return verdict
        verdict = Verdict(wanted, installed=self._installed_version(wanted))
        try:
            found = self.find(wanted)
        except ServiceError as error:
            verdict.warnings.append(Reason("unreachable", str(error), Status.UNKNOWN))
            return verdict
        verdict.exists = found.package is not None
        if found.package:
            _add_facts(verdict, found, found.package)
        verdict.warnings += _judge(wanted, found, self._python(wanted))
        _judge_name(verdict, found.package)
        verdict.warnings += self._advisories(wanted, found)
        if found.package and (rival := self._routes.rival_of(found.index, wanted)):
            message = (
                f"pip would also accept a higher version of the same name from {rival}. "
                "Pin hashes, or use a single index."
            )
            verdict.warnings.append(_remark("extra-index", message))
        if self._fetcher.offline and not found.index.url.startswith("file:"):
            verdict.warnings.append(
                _remark("cached", f"From the cache, {duration(found.age)} old.")
            )
        return verdict

    def context_of(self, wanted: PackageSpec) -> Hashable:
        """What the verdict takes from the project. Checkers that agree on it give the same one."""
        if self._as_built_in(wanted):
            return None
        indexes = tuple((it, it.is_pip_extra) for it in self._routes.indexes_for(wanted))
        return indexes, self._installed_version(wanted)

    def _python(self, wanted: PackageSpec) -> tuple[int, int] | None:
        python = self._installed.python if wanted.ecosystem is Ecosystem.PYPI else None
        return python.version if python else None

    def _as_built_in(self, wanted: PackageSpec) -> Verdict | None:
        """With a version, it is the registry's package of that name that is meant."""
        has_prefix = wanted.name.startswith("node:")
        if is_built_in(wanted, self._python(wanted) or sys.version_info[:2]):
            message = f"{wanted.name} comes with {wanted.ecosystem.runtime}: do not install it."
            verdict = Verdict(wanted, warnings=[Reason("stdlib", message, Status.STDLIB)])
            is_package = wanted.constraint or wanted.is_never_built_in
            return verdict if has_prefix or not is_package else None
        if has_prefix:
            reason = Reason("not-found", f"Node has no module {wanted.name}.", Status.MISSING)
            return Verdict(wanted, exists=False, warnings=[reason])
        return None

    def _installed_version(self, wanted: PackageSpec) -> str | None:
        if wanted.ecosystem is Ecosystem.PYPI:
            return self._installed.python_version_of(wanted.name)
        if wanted.ecosystem is Ecosystem.NPM:
            return node_version_of(wanted.name, self._folder)
        return self._locked_crates.get(wanted.key)

    @cached_property
    def _locked_crates(self) -> dict[str, str]:
        return locked_crates(self._folder)

    def _advisories(self, wanted: PackageSpec, found: Found) -> Iterator[Reason]:
        """A name that is gone may have been removed as malware, so OSV is asked then too."""
        version = found.release.version if found.release else None
        if found.package and found.package.releases and not version:
            return
        known = self._registry_advisories(wanted, found)
        if self._osv and not found.index.is_public:
            yield _remark("unchecked", "Advisories were not checked: the index may be private.")
        elif self._osv:
            spelt = PackageSpec(wanted.ecosystem, _true_name(wanted, found.package))
            try:
                known += self._osv.advisories(spelt, version)
            except ServiceError:
                cause = (
                    "they are not in the cache" if self._fetcher.offline else "OSV is unavailable"
                )
                yield _remark("unchecked", f"Advisories were not checked: {cause}.")
        yield from judgement.of_advisories(distinct(known), version)

    def _registry_advisories(self, wanted: PackageSpec, found: Found) -> list[Advisory]:
        about = found.package and found.package.about
        if not (about and found.release and wanted.ecosystem is Ecosystem.PYPI):
            return []
        if about.version != found.release.version:
            about = pypi.about(self._fetcher, found.index, wanted, found.release.version)
        return list(about.advisories) if about else []


def _add_facts(verdict: Verdict, found: Found, package: Package) -> None:
    ecosystem = verdict.wanted.ecosystem
    verdict.latest = package.latest or None
    if found.index.is_public:
        verdict.url = public_page(ecosystem, _true_name(verdict.wanted, package))
    if release := found.release:
        verdict.version, verdict.released = release.version, release.date or None
        verdict.requires = f"{ecosystem.runtime} {release.requires}" if release.requires else None
    if about := package.about:
        verdict.summary = one_line(about.summary) or None
        verdict.license = one_line(about.license) or None
        verdict.links = about.links


def _judge(wanted: PackageSpec, found: Found, python: tuple[int, int] | None) -> Iterator[Reason]:
    package, where = found.package, found.index.label(wanted.ecosystem)
    if package is None:
        yield Reason("not-found", f"{wanted.name} does not exist on {where}.", Status.MISSING)
        return
    yield from judgement.of_package(package)
    if found.release:
        yield from judgement.of_release(wanted, package, found.release)
        if python and not found.is_compatible:
            yield judgement.of_other_python(found.release, python)
    elif package.releases:
        message = f"No release satisfies {wanted.whole_constraint}; the latest is {package.latest}."
        yield Reason("no-matching-version", message, Status.MISSING)


def _judge_name(verdict: Verdict, package: Package | None) -> None:
    wanted = verdict.wanted
    if wanted.ecosystem is Ecosystem.PYPI and (meant := distribution_of(wanted.name)):
        message = f"`import {wanted.name}` usually comes from the package {meant}."
        verdict.warnings.append(Reason("import-name", message))
        verdict.suggestions = [meant]
    elif package is None or not package.releases:
        verdict.suggestions = spelling.suggestions(wanted)
    elif not judgement.is_established(wanted, package) and (
        meant := spelling.imitated_name(wanted)
    ):
        message = f"Its name is one slip away from the popular {meant}."
        verdict.warnings.append(Reason("near-miss", message))
        verdict.suggestions = [meant]


def _true_name(wanted: PackageSpec, package: Package | None) -> str:
    """A crate has one true spelling, though its registry finds it under several."""
    if wanted.ecosystem is not Ecosystem.CRATES:
        return wanted.key
    is_same = package and wanted.ecosystem.normalise(package.name) == wanted.key
    return package.name if package and is_same else wanted.name


def _remark(code: str, message: str) -> Reason:
    return Reason(code, message, Status.OK)
