"""Finding the release that an installer would take, on the indexes that the user has."""

from dataclasses import dataclass, replace

import msgspec

from agentcli.registries import crates, npm, pypi, requires_python
from agentcli.registries.fetcher import FRESH_SECONDS_IF_ABSENT, Fetcher
from agentcli.registries.index import Index
from agentcli.registries.popular import popular_names
from agentcli.registries.records import Package, Release
from agentcli.registries.spec import Ecosystem, PackageSpec

_REGISTRIES = {
    Ecosystem.PYPI: (pypi.look_up, pypi.matching),
    Ecosystem.NPM: (npm.look_up, npm.matching),
    Ecosystem.CRATES: (crates.look_up, crates.matching),
}


@dataclass(frozen=True)
class Found:
    index: Index
    age: float  # seconds since the index said so
    package: Package | None = None
    release: Release | None = None
    is_compatible: bool = True  # the release, with the user's Python


def find(
    fetcher: Fetcher,
    indexes: list[Index],
    wanted: PackageSpec,
    python: tuple[int, int] | None = None,
) -> Found:
    """An index that fails ends the search, since the name may be its secret."""
    if wanted.key in popular_names(wanted.ecosystem):
        # A folder of wheels is only a stale copy of these, and their names are no secret.
        indexes = sorted(indexes, key=lambda index: index.url.startswith("file:"))
    best = None
    for index in indexes:
        if best and best.package and index.is_public and _may_be_private(wanted):
            break
        found = _ask(fetcher, index, wanted, python)
        if found.package and not found.release and found.age > FRESH_SECONDS_IF_ABSENT:
            found = _ask(replace(fetcher, revalidate=True), index, wanted, python)
        is_quarantined = found.package and found.package.status == "quarantined"
        if (found.release and found.is_compatible) or is_quarantined:
            return found
        if not (best and best.package) or (found.release and not best.release):
            best = found
    assert best, "There is always a default index."
    return best


def _may_be_private(wanted: PackageSpec) -> bool:
    return wanted.key not in popular_names(wanted.ecosystem)


def _ask(
    fetcher: Fetcher, index: Index, wanted: PackageSpec, python: tuple[int, int] | None
) -> Found:
    look_up, _ = _REGISTRIES[wanted.ecosystem]
    fetched = look_up(fetcher, index, wanted)
    package = fetched.value
    if package is None:
        return Found(index, fetched.age)
    release = _best_match(package, wanted) if wanted.constraint else package.release(package.latest)
    if release is None or requires_python.allows(release.requires, python):
        return Found(index, fetched.age, package, release)
    compatible = [it for it in package.releases if requires_python.allows(it.requires, python)]
    other = _best_match(msgspec.structs.replace(package, releases=compatible), wanted)
    return Found(index, fetched.age, package, other or release, is_compatible=other is not None)


def _best_match(package: Package, wanted: PackageSpec) -> Release | None:
    _, matching = _REGISTRIES[wanted.ecosystem]
    fitting = matching(package, wanted.whole_constraint)
    usable = [release for release in fitting if release.yanked is None] or fitting
    return usable[-1] if usable else None
