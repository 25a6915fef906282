"""Whether a release runs on the user's Python, and whether a requirement is meant for it."""

import re
import sys
from functools import lru_cache

_MINIMUM = re.compile(r">=\s*(\d)(?:\.(\d{1,3}))?(?:\.\d+)?")
_PATCHES = range(30)  # The user's patch version is unknown, so any one may match.


@lru_cache
def allows(requires: str, python: tuple[int, int] | None) -> bool:
    """Return whether `python` satisfies `requires`. A missing or malformed value allows all."""
    if not (requires and python):
        return True
    if minimum := _MINIMUM.fullmatch(requires):  # The usual form saves a slow import.
        return python >= (int(minimum[1]), int(minimum[2] or 0))
    from packaging.specifiers import SpecifierSet

    try:
        specifier = SpecifierSet(requires)
        return any(f"{python[0]}.{python[1]}.{patch}" in specifier for patch in _PATCHES)
    except ValueError:  # pip ignores a malformed one too.
        return True


def applies(marker: str, python: tuple[int, int] | None) -> bool:
    """Return whether a requirement's marker holds for `python` on this system."""
    if not marker or re.search(r"\bextra\b", marker):  # Any extra may be asked for.
        return True
    from packaging.markers import Marker

    major, minor = python or sys.version_info[:2]
    versions = (
        {"python_version": f"{major}.{minor}", "python_full_version": f"{major}.{minor}.{patch}"}
        for patch in _PATCHES
    )
    try:
        return any(map(Marker(marker).evaluate, versions))
    except (ValueError, KeyError):
        return True
