"""The Python packages that documentation can be read from: installed ones first, then wheels."""

from __future__ import annotations

import contextlib
import sys
import sysconfig
from functools import cached_property, partial
from pathlib import Path
from typing import TYPE_CHECKING

from agentcli.environment.distributions import normalise
from agentcli.environment.installed import Installed
from agentcli.environment.python import PythonEnvironment
from agentcli.errors import NotFoundError, ServiceError, UsageError
from agentcli.feedback import Feedback
from agentcli.library.package import STDLIB, PythonPackage, installed_roots, roots_among
from agentcli.library.static.api import Api
from agentcli.library.static.modules import Modules
from agentcli.library.static.search_path import package_folders, stdlib_folders
from agentcli.library.static.trees import Folder, Tree
from agentcli.packages.checker import PackageChecker
from agentcli.packages.fetcher import Fetcher
from agentcli.packages.import_names import distribution_of
from agentcli.packages.records import Release
from agentcli.packages.wanted import Ecosystem, Wanted

if TYPE_CHECKING:
    from agentcli.library.releases.history import History
    from agentcli.library.search.index import SearchIndex
    from agentcli.packages.finder import Found


class NoUsableWheelError(ServiceError):
    """Nothing failed, and another try would end the same."""


class Library:
    def __init__(
        self, installed: Installed, packages: PackageChecker, fetcher: Fetcher, feedback: Feedback
    ) -> None:
        self.installed = installed
        self.fetcher = fetcher
        self.feedback = feedback
        self.packages = packages
        self._opened: dict[str, PythonPackage] = {}
        self._indexes: dict[PythonPackage, SearchIndex] = {}

    @cached_property
    def environment(self) -> PythonEnvironment:
        stdlib = Path(sysconfig.get_path("stdlib"))
        ours = PythonEnvironment(Path(sys.base_prefix), "our own", sys.version_info[:2], stdlib, ())
        return self.installed.python or ours

    @cached_property
    def stdlib(self) -> PythonPackage:
        names = (entry.rstrip("/").removesuffix(".pyi") for entry in self._stdlib[-1].entries(""))
        roots = tuple(sorted(name for name in names if not name.startswith("_")))
        return PythonPackage(STDLIB, "{}.{}".format(*self.environment.version), roots, self._api)

    @cached_property
    def history(self) -> History:
        from agentcli.library.releases.history import History

        return History(self.packages, self.fetcher, self._stdlib[-1], self.environment.version)

    def installed_package(self, name: str) -> PythonPackage | None:
        distribution = self.installed.distributions.get(name := normalise(name))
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
        names = [top, distribution_of(top) or top, *self.installed.distributions]
        for package in filter(None, map(self.installed_package, names)):
            if package.owns(name) and not package.name.endswith("-stubs"):
                return package
        return PythonPackage(top, "", (top,), self._api)

    def package(self, wanted: Wanted) -> PythonPackage:
        """The installed package if it fits; else the wheel that the project would get."""
        if wanted.key == STDLIB and not wanted.constraint:
            return self.stdlib
        installed = self.installed_package(wanted.name) or self.owner_of(wanted.name)
        if installed and (
            not wanted.constraint or _satisfies(installed.version, wanted.constraint)
        ):
            return installed
        return self.from_wheel(
            Wanted(Ecosystem.PYPI, distribution_of(wanted.name) or wanted.name, wanted.constraint)
        )

    def release(self, wanted: Wanted) -> tuple[Found, Release]:
        from agentcli.library.project import pinned

        wanted = wanted if wanted.constraint else pinned(wanted)
        self.feedback.status(f"Looking for {wanted}")
        try:
            found = self.packages.find(wanted)
        except ServiceError as error:
            raise ServiceError(
                f"{wanted} cannot be fetched. {error.message}", error.hint
            ) from error
        if not found.release:
            raise NotFoundError(
                f"There is no {wanted} on {found.index.label(wanted.ecosystem)}.",
                "`agent check-pkg` says what there is.",
            )
        return found, found.release

    def index_of(self, package: PythonPackage) -> SearchIndex:
        from agentcli.library.search.catalogue import catalogue
        from agentcli.library.search.index import SearchIndex

        if package not in self._indexes:
            modules = package.api.modules
            files = (file for root in package.roots for file in modules.files(root))
            key = modules.version, [file.location for file in files]
            contents = partial(catalogue, package, self.feedback)
            self._indexes[package] = SearchIndex(package.origin, key, contents)
        return self._indexes[package]

    def from_wheel(self, wanted: Wanted, max_bytes: int = 0) -> PythonPackage:
        from agentcli.library.releases.wheels import best_wheel, whole_wheel

        found, release = self.release(wanted)
        if not release.archives:
            raise NoUsableWheelError(
                f"{wanted.name} {release.version} has no wheel, and a build would run its code.",
                "Choose another version, or install it yourself.",
            )
        archive = best_wheel(release)
        if max_bytes and archive.size > max_bytes:
            raise NoUsableWheelError(f"{archive.filename} is too large to fetch unasked.")
        self.feedback.status(f"Reading {archive.filename}")
        wheel = whole_wheel(self.fetcher, found.index, archive)
        roots = roots_among(wheel.paths)
        hidden = {f"{root}-stubs/" for root in roots}  # They describe the installed version.
        others = [Folder(it.root, it.entries("") - hidden) for it in self.sites]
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
    def sites(self) -> list[Folder]:
        return package_folders(self.environment)

    @cached_property
    def _stdlib(self) -> list[Folder]:
        return stdlib_folders(self.environment.version, self.environment.stdlib)


def _satisfies(version: str, constraint: str) -> bool:
    from packaging.specifiers import SpecifierSet

    return bool(version) and SpecifierSet(constraint).contains(version, prereleases=True)
