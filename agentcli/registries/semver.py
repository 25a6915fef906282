"""Semantic versions, and the ranges of npm and Cargo."""

import operator
import re
from collections.abc import Callable
from dataclasses import dataclass

Core = tuple[int, ...]
# The numbers, then whether it is a final release, then the pre-release's parts.
Version = tuple[Core, bool, tuple[tuple[bool, int, str], ...]]
Bound = tuple[Callable[[Version, Version], bool], Version]

_PART = r"(\d{1,16}|[xX*])"
_PARTIAL = re.compile(
    rf"v?{_PART}(?:\.{_PART})?(?:\.{_PART}(?:-?([0-9A-Za-z][0-9A-Za-z.-]*))?)?(?:\+[\w.-]+)?",
    re.ASCII,
)
_OPERATOR = re.compile(r"(<=|>=|~>|[<>=~^]?)(.*)")
_COMPARISONS = {"<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge}


@dataclass(frozen=True)
class Range:
    """A version range. A version is in it if it meets all the bounds of one alternative."""

    alternatives: list[list[Bound]]

    def __contains__(self, version: Version) -> bool:
        return any(_satisfies(version, bounds) for bounds in self.alternatives)


def parse_version(text: str) -> Version | None:
    """Parse a full version such as `1.2.3`. Return None for anything else."""
    partial = _parse_partial(text)
    return partial if partial and len(partial[0]) == 3 else None


def parse_range(text: str, cargo: bool = False) -> Range | None:
    """Parse a version range, or return None if it is malformed.

    Cargo separates bounds with commas, and reads a bare version as a caret range.
    """
    alternatives = []
    for alternative in text.split("||"):
        alternative = re.sub(r"^\s*(\S+)\s+-\s+(\S+)\s*$", r">=\1 <=\2", alternative)
        alternative = re.sub(r"(?<=[<>=~^])\s+", "", alternative)
        bounds: list[Bound] = []
        for word in alternative.replace(",", " ").split():
            split = _OPERATOR.fullmatch(word)
            if not split or not (partial := _parse_partial(split[2])):
                return None
            is_bare = cargo and not split[1] and not re.search(r"(^|\.)[xX*]", word)
            bounds += _bounds("^" if is_bare else split[1], partial)
        alternatives.append(bounds)
    return Range(alternatives)


def _parse_partial(text: str) -> Version | None:
    """Parse a version that may have fewer than three numbers, such as `1.2` or `1.x`."""
    match = _PARTIAL.fullmatch(text)
    if not match:
        return None
    core = []
    for part in match.groups()[:3]:
        if not part or not part.isdigit():
            break
        core.append(int(part))
    words = match[4].split(".") if match[4] and len(core) == 3 else []
    pre = tuple(
        (False, int(word[:18]), "") if word.isdigit() else (True, 0, word) for word in words
    )
    return tuple(core), not pre, pre


def _bounds(sign: str, partial: Version) -> list[Bound]:
    """Turn one term of a range, such as `^1.2`, into its lower and upper bounds."""
    core = partial[0]
    low: Version = ((*core, 0, 0, 0)[:3], *partial[1:])
    if not core:
        return [(operator.lt, _before(low[0]))] if sign in ("<", ">") else []
    if sign == "^":
        kept = next((position + 1 for position, number in enumerate(core) if number), len(core))
    else:
        kept = min(len(core), 2) if sign.startswith("~") else len(core)
    high = _before((*core[: kept - 1], core[kept - 1] + 1, 0, 0)[:3])
    if sign in _COMPARISONS and len(core) == 3:
        return [(_COMPARISONS[sign], low)]
    if sign in ("", "=") and len(core) == 3:
        return [(operator.eq, low)]
    one_sided: dict[str, list[Bound]] = {
        ">=": [(operator.ge, low)],
        ">": [(operator.ge, (high[0], True, ()))],
        "<": [(operator.lt, _before(low[0]))],
        "<=": [(operator.lt, high)],
    }
    return one_sided.get(sign, [(operator.ge, low), (operator.lt, high)])


def _before(core: Core) -> Version:
    """Return a version that is lower than every pre-release of these numbers."""
    return core, False, ()


def _satisfies(version: Version, bounds: list[Bound]) -> bool:
    """Return whether the version meets all the bounds.

    A pre-release matches only if a bound names a pre-release with the same numbers.
    """
    core, is_final, _ = version
    is_eligible = is_final or any(limit[0] == core and limit[2] for _, limit in bounds)
    return is_eligible and all(compare(version, limit) for compare, limit in bounds)
