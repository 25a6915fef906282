"""Checks a package against its registry and gives a verdict."""

from __future__ import annotations

import sys
from collections.abc import Hashable, Iterator
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from agentcli.base.config import schema
from agentcli.base.errors import ServiceError
from agentcli.base.http import host_of
from agentcli.base.text import duration, one_line
from agentcli.project.environments.installed import locked_crates, node_version_of
from agentcli.project.project import Project
from agentcli.registries import requires_python
from agentcli.registries.fetcher import Fetcher
from agentcli.registries.index import public_index, public_page
from agentcli.registries.records import Advisory, Package
from agentcli.registries.spec import Ecosystem, PackageSpec
from agentcli.registries.stdlib import is_built_in
from agentcli.registries.verdict import Reason, Status, Verdict

if TYPE_CHECKING:  # Most questions need no registry, and so do not wait for these.
    from agentcli.registries.advisories import Osv
    from agentcli.registries.finder import Found
    from agentcli.registries.routing.python_indexes import PythonIndexes
    from agentcli.registries.routing.routes import Routes


class PackageChecker:
    """Checks the packages of the manifest in `folder`. Threads may share one checker."""

    def __init__(
        self,
        settings: schema.PackageSettings,
        fetcher: Fetcher,
        project: Project,
        folder: Path | None = None,
        declared: PythonIndexes | None = None,
    ) -> None:
        self._fetcher = fetcher
        self._environments = project.environments
        self._folder = folder or project.folder
        self._settings, self._project, self._declared = settings, project, declared

    def find(self, spec: PackageSpec, *, cached_only: bool = False) -> Found:
        """Find the release that an installer would choose from the project's indexes."""
        from agentcli.registries.finder import find

        fetcher = replace(self._fetcher, offline=True) if cached_only else self._fetcher
        return find(fetcher, self._routes.indexes_for(spec), spec, self._python_version(spec))

    def check(self, spec: PackageSpec) -> Verdict:
        """Return the verdict on a package. Its status is UNKNOWN if the registry fails."""
        from agentcli.registries import judgement

        if verdict := self._as_built_in(spec):
            return verdict
        verdict = Verdict(spec, installed=self._installed_version(spec))
        try:
            found = self.find(spec)
        except ServiceError as error:
            verdict.warnings.append(Reason("unreachable", str(error), Status.UNKNOWN))
            return verdict
        known = ("", host_of(found.index.url), host_of(public_index(spec.ecosystem).url))
        if not (found.package or spec.locked_host in known):
            message = f"The lock takes it from {spec.locked_host}. Add that index to check it."
            verdict.warnings.append(Reason("other-index", message, Status.UNKNOWN))
            return verdict
        verdict.exists = found.package is not None
        if found.package:
            _add_facts(verdict, found, found.package)
        verdict.warnings += judgement.of_found(spec, found, self._python_version(spec))
        judgement.judge_name(verdict, found.package)
        verdict.warnings += self._advisories(spec, found)
        if found.package and (rival := self._routes.rival_of(found.index, spec)):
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

    def verdict_inputs(self, spec: PackageSpec) -> Hashable:
        """Return the project facts that the verdict depends on: indexes and installed version.

        Two checkers with equal results here give the same verdict.
        """
        if self._as_built_in(spec):
            return None
        indexes = tuple((index, index.is_pip_extra) for index in self._routes.indexes_for(spec))
        return indexes, self._installed_version(spec)

    def _python_version(self, spec: PackageSpec) -> tuple[int, int] | None:
        """Return the Python that the package must run on, or None if it is meant for another."""
        python = self._environments.python if spec.ecosystem is Ecosystem.PYPI else None
        is_meant = python and requires_python.applies(spec.marker, python.version)
        return python.version if python and is_meant else None

    def _as_built_in(self, spec: PackageSpec) -> Verdict | None:
        """Return a verdict if the name means a built-in module, or else None.

        A name with a version means the registry's package of that name, not the module.
        """
        has_prefix = spec.name.startswith("node:")
        if is_built_in(spec, self._python_version(spec) or sys.version_info[:2]):
            message = f"{spec.name} comes with {spec.ecosystem.runtime}: do not install it."
            verdict = Verdict(spec, warnings=[Reason("stdlib", message, Status.STDLIB)])
            is_package = spec.constraint or spec.marker or spec.is_never_built_in
            return verdict if has_prefix or not is_package else None
        if has_prefix:
            reason = Reason("not-found", f"Node has no module {spec.name}.", Status.MISSING)
            return Verdict(spec, exists=False, warnings=[reason])
        return None

    def _installed_version(self, spec: PackageSpec) -> str | None:
        if spec.ecosystem is Ecosystem.PYPI:
            return self._environments.python_version_of(spec.name)
        if spec.ecosystem is Ecosystem.NPM:
            return node_version_of(spec.name, self._folder)
        return self._locked_crates.get(spec.key)

    @cached_property
    def _routes(self) -> Routes:
        from agentcli.registries.routing.python_indexes import PythonIndexes
        from agentcli.registries.routing.routes import Routes

        declared = self._declared or PythonIndexes()
        return Routes(self._settings, self._project, self._folder, declared)

    @cached_property
    def _osv(self) -> Osv | None:
        from agentcli.registries.advisories import Osv

        return Osv(self._fetcher) if self._settings.advisories else None

    @cached_property
    def _locked_crates(self) -> dict[str, str]:
        return locked_crates(self._folder)

    def _advisories(self, spec: PackageSpec, found: Found) -> Iterator[Reason]:
        """Yield warnings about vulnerabilities and malware.

        OSV is also asked about a name that does not exist: it may have been removed as malware.
        """
        from agentcli.registries.advisories import distinct
        from agentcli.registries.judgement import of_advisories

        version = found.release.version if found.release else None
        if found.package and found.package.releases and not version:
            return
        known = self._registry_advisories(spec, found)
        if self._osv and not found.index.is_public:
            yield _remark("unchecked", "Advisories were not checked: the index may be private.")
        elif self._osv:
            canonical = PackageSpec(spec.ecosystem, _canonical_name(spec, found.package))
            try:
                known += self._osv.advisories(canonical, version)
            except ServiceError:
                cause = (
                    "they are not in the cache" if self._fetcher.offline else "OSV is unavailable"
                )
                yield _remark("unchecked", f"Advisories were not checked: {cause}.")
        yield from of_advisories(distinct(known), version)

    def _registry_advisories(self, spec: PackageSpec, found: Found) -> list[Advisory]:
        from agentcli.registries import pypi

        about = found.package and found.package.about
        if not (about and found.release and spec.ecosystem is Ecosystem.PYPI):
            return []
        if about.version != found.release.version:
            about = pypi.about(self._fetcher, found.index, spec, found.release.version)
        return list(about.advisories) if about else []


def _add_facts(verdict: Verdict, found: Found, package: Package) -> None:
    ecosystem = verdict.wanted.ecosystem
    verdict.latest = package.latest or None
    if found.index.is_public:
        verdict.url = public_page(ecosystem, _canonical_name(verdict.wanted, package))
    if release := found.release:
        verdict.version, verdict.released = release.version, release.date or None
        verdict.requires = f"{ecosystem.runtime} {release.requires}" if release.requires else None
    if about := package.about:
        verdict.summary = one_line(about.summary) or None
        verdict.license = one_line(about.license) or None
        verdict.links = about.links


def _canonical_name(spec: PackageSpec, package: Package | None) -> str:
    """Return the name as the registry spells it. A crate is found under several spellings."""
    if spec.ecosystem is not Ecosystem.CRATES:
        return spec.key
    is_same = package and spec.ecosystem.normalise(package.name) == spec.key
    return package.name if package and is_same else spec.name


def _remark(code: str, message: str) -> Reason:
    return Reason(code, message, Status.OK)
