"""Packages from the registry, unpacked in the cache with the packages that their types need."""

import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from agentcli.apis.downloads import download
from agentcli.apis.releases import Releases
from agentcli.apis.tarballs import unpack
from agentcli.base.cache import Cache
from agentcli.base.errors import NotFoundError, ServiceError, UsageError
from agentcli.base.text import MEGABYTE
from agentcli.languages.common.files import source_text
from agentcli.languages.typescript.packages import (
    SCRIPTS,
    TYPINGS,
    NodePackage,
    package_name,
    typings_name,
)
from agentcli.registries import semver
from agentcli.registries.spec import Ecosystem, PackageSpec, with_range

MAX_PACKAGES = 60  # that the types of one bring with them
MAX_BYTES = 150 * MEGABYTE
_KEPT = (*SCRIPTS, ".ts", ".mts", ".cts", ".json", ".md", ".markdown", ".css")
_MENTIONED = re.compile(r"""(?:from |import\(|require\(|import |types=)['"]([^'"\n]{1,200})['"]""")


@dataclass
class Overlay:
    """Packages that take the place of installed ones, and the links that lead to their own."""

    packages: dict[str, NodePackage] = field(default_factory=dict)
    links: dict[Path, Path] = field(default_factory=dict)

    def __or__(self, other: "Overlay") -> "Overlay":
        return Overlay(self.packages | other.packages, self.links | other.links)

    def links_from(self, folders: set[Path]) -> dict[Path, Path]:
        """Return the links that make code in these folders find the packages."""
        return self.links | {
            folder / "node_modules" / name: package.folder
            for folder in folders
            for name, package in self.packages.items()
        }


class Published:
    def __init__(self, releases: Releases) -> None:
        self._releases = releases
        self._overlays: dict[PackageSpec, Overlay] = {}

    def overlay(self, spec: PackageSpec) -> Overlay:
        """Return a release, with its `@types` package if it has no types of its own."""
        if spec not in self._overlays:
            package = self.package(spec)
            overlay = Overlay({each.name: each for each in (package, *self._typings(package))})
            waiting = list(overlay.packages.values())
            for each in waiting:
                for needed in self._needed_by(each) if len(waiting) < MAX_PACKAGES else ():
                    modules = each.folder.parents[each.name.count("/")]
                    overlay.links[modules / needed.name] = needed.folder
                    waiting += [needed] * (needed not in waiting)
            self._overlays[spec] = overlay
        return self._overlays[spec]

    def package(self, spec: PackageSpec) -> NodePackage:
        found, release = self._releases.choose(spec)
        if not release.archives:
            raise ServiceError(f"The registry lists no tarball of {spec.name} {release.version}.")
        if release.size > MAX_BYTES:
            raise ServiceError(f"{spec.name} is over {MAX_BYTES // MEGABYTE} MB.", "Install it.")
        archive = release.archives[0]
        home = Cache("npm-1").path((archive.filename, archive.digest or archive.url)).resolve()
        if not (folder := home / "node_modules" / spec.name).exists():
            file = download(self._releases.fetcher, found.index, archive)
            unpack(file, archive.filename, folder, lambda name: name.lower().endswith(_KEPT))
        package = NodePackage(spec.name, folder, archive.filename)
        package.manifest.setdefault("version", release.version)
        return package

    def earlier_versions(self, package: NodePackage) -> list[str]:
        """Return the last release of each earlier major version, nearest first."""
        listing = self._releases.listing(PackageSpec(Ecosystem.NPM, package.name)).package
        last = {
            _major(release.version): release.version
            for release in (listing.releases if listing else ())
            if "-" not in release.version and _major(release.version) < _major(package.version)
        }
        return list(last.values())[::-1]

    def _typings(self, package: NodePackage) -> Iterator[NodePackage]:
        if not (package.name.startswith("@types/") or next(package.files(TYPINGS), None)):
            wanted = f"<={package.version.partition('.')[0]}"
            with suppress(NotFoundError, UsageError):
                yield self.package(with_range(Ecosystem.NPM, typings_name(package.name), wanted))

    def _needed_by(self, package: NodePackage) -> Iterator[NodePackage]:
        texts = map(source_text, package.files(TYPINGS))
        names = {package_name(module) for text in texts for module in _MENTIONED.findall(text)}
        names |= set(map(typings_name, names))
        for name, wanted in package.dependencies.items():
            if name in names - {"@types/node"}:  # The project's Node decides that one.
                with suppress(NotFoundError, UsageError):
                    yield self.package(with_range(Ecosystem.NPM, name, wanted))


def _major(version: str) -> tuple[int, ...]:
    """Before 1.0, each minor version may break things."""
    core = parsed[0] if (parsed := semver.parse_version(version)) else (0, 0)
    return tuple(core[: 1 if core[0] else 2])
