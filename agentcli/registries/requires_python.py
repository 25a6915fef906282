"""Whether a release runs on the user's Python."""

import re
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
