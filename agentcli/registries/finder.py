"""Finds the release that an installer would choose from the user's indexes."""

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
    """The result of a search: the index that answered, and its package and release, if any."""

    index: Index
    age: float  # seconds since the index gave this answer
    package: Package | None = None
    release: Release | None = None
    is_compatible: bool = True  # whether the release runs on the user's Python


def find(
    fetcher: Fetcher,
    indexes: list[Index],
    spec: PackageSpec,
    python: tuple[int, int] | None = None,
) -> Found:
    """Search the indexes in order for a release that satisfies `spec` and runs on `python`.

    If an index fails, the error ends the search: the name may be private to that index, and must
    not be sent to the next one.
    """
    if spec.key in popular_names(spec.ecosystem):
        # Ask local folders last: their copies may be old, and a popular name is not private.
        indexes = sorted(indexes, key=lambda index: index.url.startswith("file:"))
    best = None
    for index in indexes:
        if best and best.package and index.is_public and _may_be_private(spec):
            break
        found = _ask(fetcher, index, spec, python)
        if found.package and not found.release and found.age > FRESH_SECONDS_IF_ABSENT:
            found = _ask(replace(fetcher, revalidate=True), index, spec, python)
        is_quarantined = found.package and found.package.status == "quarantined"
        if (found.release and found.is_compatible) or is_quarantined:
            return found
        if not (best and best.package) or (found.release and not best.release):
            best = found
    assert best, "There is always a default index."
    return best


def _may_be_private(spec: PackageSpec) -> bool:
    return spec.key not in popular_names(spec.ecosystem)


def _ask(
    fetcher: Fetcher, index: Index, spec: PackageSpec, python: tuple[int, int] | None
) -> Found:
    look_up, _ = _REGISTRIES[spec.ecosystem]
    fetched = look_up(fetcher, index, spec)
    package = fetched.value
    if package is None:
        return Found(index, fetched.age)
    release = _best_match(package, spec) if spec.constraint else package.release(package.latest)
    if release is None or requires_python.allows(release.requires, python):
        return Found(index, fetched.age, package, release)
    compatible = [
        candidate
        for candidate in package.releases
        if requires_python.allows(candidate.requires, python)
    ]
    other = _best_match(msgspec.structs.replace(package, releases=compatible), spec)
    return Found(index, fetched.age, package, other or release, is_compatible=other is not None)


def _best_match(package: Package, spec: PackageSpec) -> Release | None:
    _, matching = _REGISTRIES[spec.ecosystem]
    fitting = matching(package, spec.whole_constraint)
    usable = [release for release in fitting if release.yanked is None] or fitting
    return usable[-1] if usable else None
