"""Searches the releases of a package for the one that removed or added a name."""

from collections.abc import Callable, Sequence

from packaging.version import InvalidVersion, Version

from agentcli.base.errors import ServiceError
from agentcli.registries.records import Release


class NoHistoryError(ServiceError):
    """The package has no published releases to compare with. Nothing failed."""


def nearest_with(versions: Sequence[str], has: Callable[[str], bool]) -> int | None:
    """Return the index of the first version for which `has` is true, or `None`.

    It takes growing steps and then bisects, because most names that people ask about were removed
    recently.
    """
    without, index = -1, 0
    while index < len(versions) and not has(versions[index]):
        without, index = index, min(index + 1 + index // 2, max(len(versions) - 1, index + 1))
    if index == len(versions):
        return None
    while index - without > 1:
        middle = (index + without) // 2
        without, index = (without, middle) if has(versions[middle]) else (middle, index)
    return index


def series_around(version: str, releases: list[Release]) -> tuple[list[str], list[str]]:
    """Return the last release of each minor series before and after `version`, nearest first."""
    try:
        current = Version(version)
    except InvalidVersion:
        raise NoHistoryError(f"{version!r} is not a version that can be ordered.") from None
    older: dict[tuple[int, ...], str] = {}
    newer: dict[tuple[int, ...], str] = {}
    for release in releases:
        other = Version(release.version)
        if release.yanked is None and not other.is_prerelease and other != current:
            (older if other < current else newer)[other.release[:2]] = release.version
    return list(older.values())[::-1], list(newer.values())


def series_of(version: str) -> str:
    """Return a version's minor series, such as "1.26" for "1.26.4"."""
    return ".".join(map(str, Version(version).release[:2]))


def first_without(last_with: str, following: str) -> str:
    """Return where a name was removed: the next series, or `following` if it is in the same one."""
    return following if series_of(following) == series_of(last_with) else series_of(following)
