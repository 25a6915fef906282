"""Searches the releases of a package for the one in which a name left or came."""

from collections.abc import Callable, Sequence

from packaging.version import InvalidVersion, Version

from agentcli.base.errors import ServiceError
from agentcli.registries.records import Release


def nearest_with(versions: Sequence[str], has: Callable[[str], bool]) -> int | None:
    """Strides grow, since most names that people ask about went lately; then it bisects."""
    without, at = -1, 0
    while at < len(versions) and not has(versions[at]):
        without, at = at, min(at + 1 + at // 2, max(len(versions) - 1, at + 1))
    if at == len(versions):
        return None
    while at - without > 1:
        middle = (at + without) // 2
        without, at = (without, middle) if has(versions[middle]) else (middle, at)
    return at


def series_around(version: str, releases: list[Release]) -> tuple[list[str], list[str]]:
    """The last release of each minor series, before and after a version, the nearest first."""
    try:
        own = Version(version)
    except InvalidVersion:
        raise ServiceError(f"{version!r} is not a version that can be ordered.") from None
    older: dict[tuple[int, ...], str] = {}
    newer: dict[tuple[int, ...], str] = {}
    for release in releases:
        each = Version(release.version)
        if release.archives and release.yanked is None and not each.is_prerelease and each != own:
            (older if each < own else newer)[each.release[:2]] = release.version
    return list(older.values())[::-1], list(newer.values())


def series_of(version: str) -> str:
    return ".".join(map(str, Version(version).release[:2]))


def first_without(last_with: str, following: str) -> str:
    return following if series_of(following) == series_of(last_with) else series_of(following)
