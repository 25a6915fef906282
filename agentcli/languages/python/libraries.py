"""The Python packages that documentation can be read from: installed ones first, then wheels."""

from __future__ import annotations

import contextlib
import sys
from functools import cached_property, partial
from typing import TYPE_CHECKING

from agentcli.apis.releases import Releases
from agentcli.base.errors import ServiceError, UsageError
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
    from agentcli.apis.search.index import SearchIndex
    from agentcli.languages.python.releases.history import ReleaseHistory


class NoUsableWheelError(ServiceError):
    """Nothing failed, and another try would end the same."""


class PythonLibraries:
    """The Python packages that one project can read: its installed ones, and others' wheels."""

    def __init__(self, project: Project, releases: Releases, feedback: Feedback) -> None:
        self._project = project
        self._releases = releases
        self._feedback = feedback
        self._opened: dict[str, PythonPackage] = {}
        self._indexes: dict[PythonPackage, SearchIndex] = {}

    @cached_property
    def environment(self) -> PythonEnvironment:
        return self._project.environments.python or own_python()

    @cached_property
    def stdlib(self) -> PythonPackage:
        names = (entry.rstrip("/").removesuffix(".pyi") for entry in self._stdlib[-1].entries(""))
        roots = tuple(sorted(name for name in names if not name.startswith("_")))
        return PythonPackage(STDLIB, "{}.{}".format(*self.environment.version), roots, self._api)

    @cached_property
    def history(self) -> ReleaseHistory:
        from agentcli.languages.python.releases.history import ReleaseHistory

        return ReleaseHistory(
            self._releases, self._feedback, self._stdlib[-1], self.environment.version
        )

    @property
    def distributions(self) -> dict[str, Distribution]:
        """The installed distributions, by normalised name."""
        return self._project.environments.distributions

    def declared(self) -> list[PackageSpec]:
        """Return the dependencies that the project's manifests list."""
        from agentcli.registries.manifests.declared import dependencies

        return dependencies(self._project, Ecosystem.PYPI)

    def installed_package(self, name: str) -> PythonPackage | None:
        distribution = self.distributions.get(name := normalise(name))
        if distribution and name not in self._opened:
            roots: tuple[str, ...] = ()
            with contextlib.suppress(UsageError):  # One damaged record must not hide the rest.
                roots = installed_roots(distribution)
            self._opened[name] = PythonPackage(name, distribution.version, roots, self._api)
        return self._opened.get(name)

    def owner_of(self, name: str) -> PythonPackage | None:
        """The standard library or the installed package that a dotted name is imported from."""
        top = name.partition(".")[0]
        if self.stdlib.owns(top) or (top.startswith("_") and top in sys.stdlib_module_names):
            return self.stdlib
        if not self._api.modules.files(top):
            return None
        names = [top, distribution_of(top) or top, *self.distributions]
        for package in filter(None, map(self.installed_package, names)):
            if package.owns(name) and not package.name.endswith("-stubs"):
                return package
        return PythonPackage(top, "", (top,), self._api)

    def package(self, wanted: PackageSpec) -> PythonPackage:
        """The installed package if it fits; else the wheel that the project would get."""
        if wanted.key == STDLIB and not wanted.constraint:
            return self.stdlib
        installed = self.installed_package(wanted.name) or self.owner_of(wanted.name)
        if installed and (
            not wanted.constraint or _satisfies(installed.version, wanted.constraint)
        ):
            return installed
        return self.from_wheel(
            PackageSpec(
                Ecosystem.PYPI, distribution_of(wanted.name) or wanted.name, wanted.constraint
            )
        )

    def index_of(self, package: PythonPackage) -> SearchIndex:
        from agentcli.apis.search.index import SearchIndex
        from agentcli.languages.python.docs.catalogue import catalogue

        if package not in self._indexes:
            modules = package.api.modules
            files = (file for root in package.roots for file in modules.files(root))
            key = modules.version, [file.location for file in files]
            contents = partial(catalogue, package, self._feedback)
            self._indexes[package] = SearchIndex(package.origin, key, contents)
        return self._indexes[package]

    def from_wheel(self, wanted: PackageSpec, max_bytes: int = 0) -> PythonPackage:
        from agentcli.languages.python.releases.wheels import best_wheel, whole_wheel

        found, release = self._releases.choose(wanted)
        if not release.archives:
            raise NoUsableWheelError(
                f"{wanted.name} {release.version} has no wheel, and a build would run its code.",
                "Choose another version, or install it yourself.",
            )
        archive = best_wheel(release)
        if max_bytes and archive.size > max_bytes:
            raise NoUsableWheelError(f"{archive.filename} is too large to fetch unasked.")
        self._feedback.status(f"Reading {archive.filename}")
        wheel = whole_wheel(self._releases.fetcher, found.index, archive)
        roots = roots_among(wheel.paths)
        hidden = {f"{root}-stubs/" for root in roots}  # They describe the installed version.
        others = [FolderTree(it.root, it.entries("") - hidden) for it in self.sites]
        return PythonPackage(
            wanted.key, release.version, roots, self._api_over([wheel, *others]), wheel
        )

    @cached_property
    def _api(self) -> Api:
        return self._api_over(list(self.sites))

    def _api_over(self, trees: list[Tree]) -> Api:
        *source, stubs = self._stdlib
        return Api(Modules([*source, *trees], self.environment.version, [stubs]))

    @cached_property
    def sites(self) -> list[FolderTree]:
        return package_folders(self.environment, self._project.folder)

    @cached_property
    def _stdlib(self) -> list[FolderTree]:
        return stdlib_folders(self.environment.version, self.environment.stdlib)


def _satisfies(version: str, constraint: str) -> bool:
    from packaging.specifiers import SpecifierSet

    return bool(version) and SpecifierSet(constraint).contains(version, prereleases=True)
