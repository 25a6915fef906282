"""The Python packages that documentation can be read from: installed ones first, then wheels."""

from __future__ import annotations

import contextlib
import sys
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import cached_property, partial
from pathlib import Path
from typing import TYPE_CHECKING

from agentcli.apis.releases import Releases
from agentcli.base.errors import UsageError
from agentcli.base.feedback import Feedback
from agentcli.languages.python.api.api import Api
from agentcli.languages.python.api.modules import Modules
from agentcli.languages.python.api.search_path import package_folders, stdlib_folders
from agentcli.languages.python.api.trees import FolderTree, Tree
from agentcli.languages.python.package import STDLIB, PythonPackage, installed_roots, roots_among
from agentcli.project.environments.distributions import Distribution, normalise
from agentcli.project.environments.python import PythonEnvironment, own_python
from agentcli.project.project import Project
from agentcli.registries.import_names import distribution_of
from agentcli.registries.spec import Ecosystem, PackageSpec

if TYPE_CHECKING:
    from agentcli.apis.manual import Manual
    from agentcli.apis.search.index import SearchIndex
    from agentcli.apis.search.meaning import Meaning
    from agentcli.languages.python.releases.history import ReleaseHistory
    from agentcli.project.sandbox.watch import Finished


class PythonLibraries:
    """The Python packages that one project can read: installed ones, and published wheels."""

    def __init__(
        self, project: Project, releases: Releases, meaning: Meaning, feedback: Feedback
    ) -> None:
        self.meaning = meaning
        self._project = project
        self.releases = releases
        self.feedback = feedback
        self._installed: dict[str, PythonPackage] = {}
        self._indexes: dict[PythonPackage, SearchIndex] = {}
        self.manuals: dict[PythonPackage, Manual] = {}  # those that have been opened

    @cached_property
    def environment(self) -> PythonEnvironment:
        """Return the project's Python environment, or the one we run in if it has none."""
        return self._project.environments.python or own_python()

    @cached_property
    def stdlib(self) -> PythonPackage:
        stubs = self._stdlib_trees[-1]
        names = (entry.rstrip("/").removesuffix(".pyi") for entry in stubs.entries(""))
        roots = tuple(sorted(name for name in names if not name.startswith("_")))
        return PythonPackage(STDLIB, "{}.{}".format(*self.environment.version), roots, self._api)

    @cached_property
    def history(self) -> ReleaseHistory:
        from agentcli.languages.python.releases.history import ReleaseHistory

        return ReleaseHistory(
            self.releases, self.feedback, self._stdlib_trees[-1], self.environment.version
        )

    @property
    def distributions(self) -> dict[str, Distribution]:
        """Return the installed distributions, by normalised name."""
        return self._project.environments.distributions

    @property
    def is_offline(self) -> bool:
        return self.releases.fetcher.offline

    def on_python(self, version: tuple[int, int]) -> PythonLibraries:
        """Return the same packages under another Python, whose own library is read from stubs."""
        if version == self.environment.version:
            return self
        other = PythonLibraries(self._project, self.releases, self.meaning, self.feedback)
        other.environment = replace(self.environment, version=version, stdlib=None)
        return other

    def declared(self) -> list[PackageSpec]:
        """Return the dependencies that the project's manifests list."""
        from agentcli.registries.manifests.declared import dependencies

        return dependencies(self._project, Ecosystem.PYPI)

    def installed_package(self, name: str) -> PythonPackage | None:
        distribution = self.distributions.get(name := normalise(name))
        if distribution and name not in self._installed:
            roots: tuple[str, ...] = ()
            with contextlib.suppress(UsageError):  # One damaged record must not hide the rest.
                roots = installed_roots(distribution)
            self._installed[name] = PythonPackage(
                name,
                distribution.version,
                roots,
                self._api,
                is_published=distribution.is_from_index,
                metadata=distribution.info,
            )
        return self._installed.get(name)

    def owner_of(self, name: str) -> PythonPackage | None:
        """Return the installed package or standard library that a dotted name belongs to."""
        top = name.partition(".")[0]
        if self.stdlib.owns(top) or (top.startswith("_") and top in sys.stdlib_module_names):
            return self.stdlib
        if not (files := self._api.modules.files(top)):
            return None
        if top.startswith("_") and files[0].tree in self._stdlib_trees:  # new in the user's Python
            return self.stdlib
        names = [top, distribution_of(top) or top, *self.distributions]
        for package in filter(None, map(self.installed_package, names)):
            if package.owns(name) and not package.name.endswith("-stubs"):
                return package
        return PythonPackage(top, "", (top,), self._api, is_published=False)

    def package(self, spec: PackageSpec) -> PythonPackage:
        """Return the installed package if it fits `spec`, or else a published wheel that does."""
        if spec.key == STDLIB and not spec.constraint:
            return self.stdlib
        installed = self.installed_package(spec.name) or self.owner_of(spec.name)
        if installed and (not spec.constraint or _satisfies(installed.version, spec.constraint)):
            return installed
        name = distribution_of(spec.name) or spec.name
        return self.from_wheel(PackageSpec(Ecosystem.PYPI, name, spec.constraint))

    def index_of(self, package: PythonPackage) -> SearchIndex:
        """Return the package's search index, building it if it is missing or out of date."""
        from agentcli.apis.search.index import SearchIndex
        from agentcli.languages.python.docs.catalogue import catalogue

        if package not in self._indexes:
            modules = package.api.modules
            files = (file for root in package.roots for file in modules.files(root))
            key = modules.version, [file.location for file in files]
            contents = partial(catalogue, package, self.feedback)
            self._indexes[package] = SearchIndex(package.origin, key, contents)
        return self._indexes[package]

    def run(self, script: Path, files: Mapping[str, str], seconds: float) -> Finished:
        """Run a script of ours with these packages, in the sandbox that sees no project."""
        from agentcli.languages.python.running.toolchain import PythonToolchain, interpreter_of
        from agentcli.project.sandbox.empty import EmptySandbox

        root = self._project.root
        command = [str(interpreter_of(self.environment)), "-c", script.read_text(encoding="utf-8")]
        return EmptySandbox(root, PythonToolchain(self.environment, root)).report_of(
            command, files, seconds
        )

    def from_wheel(self, spec: PackageSpec, max_bytes: int = 0) -> PythonPackage:
        """Return the release that fits `spec`, from its wheel or else from its source.

        A `max_bytes` of 0 sets no limit.
        """
        from agentcli.languages.python.releases.published import best_archive, open_whole, too_large

        found, release = self.releases.choose(spec)
        archive = best_archive(spec.name, release)
        if max_bytes and archive.size > max_bytes:
            raise too_large(archive)
        self.feedback.status(f"Reading {archive.filename}")
        wheel = open_whole(self.releases.fetcher, found.index, archive)
        roots = roots_among(wheel.paths)
        api = self._api_over([wheel, *self._sites_without_stubs(roots)])
        return PythonPackage(spec.key, release.version, roots, api, wheel)

    def preview(self, spec: PackageSpec, seconds: float) -> PythonPackage:
        """Return the release that fits `spec`, whose files are fetched only as they are read."""
        _, release = self.releases.choose(spec)
        wheel = self.history.tree_at(spec.key, release.version, seconds)
        roots = roots_among(wheel.paths)
        return PythonPackage(spec.key, release.version, roots, self._api_over([wheel]), wheel)

    def api_with(self, pinned: Sequence[PythonPackage]) -> Api:
        """Return a new view of the environment, in which these packages replace installed ones."""
        wheels: list[Tree] = [package.wheel for package in pinned if package.wheel]
        roots = [root for package in pinned if package.wheel for root in package.roots]
        return self._api_over([*wheels, *self._sites_without_stubs(roots)])

    def _sites_without_stubs(self, roots: Sequence[str]) -> list[Tree]:
        """Hide the installed stubs of these packages, since they describe other versions."""
        hidden = {f"{root}-stubs/" for root in roots}
        return [
            FolderTree(site.root, site.entries("") - hidden, admits=site.admits)
            if site.entries("") & hidden
            else site
            for site in self.sites
        ]

    @cached_property
    def _api(self) -> Api:
        return self._api_over(list(self.sites))

    def _api_over(self, trees: list[Tree]) -> Api:
        *source, stubs = self._stdlib_trees
        return Api(Modules([*source, *trees], self.environment.version, [stubs]))

    @cached_property
    def sites(self) -> list[FolderTree]:
        """Return the folders that the environment imports third-party packages from."""
        return package_folders(self.environment, self._project.files)

    @cached_property
    def _stdlib_trees(self) -> list[FolderTree]:
        return stdlib_folders(self.environment.version, self.environment.stdlib)


def _satisfies(version: str, constraint: str) -> bool:
    from packaging.specifiers import SpecifierSet

    return bool(version) and SpecifierSet(constraint).contains(version, prereleases=True)
