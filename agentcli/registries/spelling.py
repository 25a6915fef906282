"""Finds the popular names that a package name may be a misspelling of."""

import re
from collections.abc import Iterator
from functools import cache

from agentcli.registries.popular import popular_names
from agentcli.registries.spec import Ecosystem, PackageSpec

MAX_SUGGESTIONS = 3
IMITATED_RANKS = 1000  # Squatters go for the best-known names.
SHORTEST_IMITATED = 5  # Nearly every shorter name is one edit from some other real one.
_PADDING = re.compile(r"^(?:python3?|py|node)-|-(?:python3?|py|js|node|lib|sdk|client|api)$|\.js$")


def imitated_name(spec: PackageSpec) -> str | None:
    """Return the popular name that an existing package is suspiciously close to, if any."""
    ranks = popular_names(spec.ecosystem)
    if spec.key in ranks:
        return None
    for name in _names_within(spec.key, spec.ecosystem, edits=1):
        is_target = ranks[name] < IMITATED_RANKS and len(name) >= SHORTEST_IMITATED
        if is_target and not _share_npm_scope(spec.key, name):
            return name
    return None


def suggestions(spec: PackageSpec) -> list[str]:
    """Return the names that may have been meant by a missing one, the likeliest first."""
    return list(dict.fromkeys(_candidates(spec)))[:MAX_SUGGESTIONS]


def _candidates(spec: PackageSpec) -> Iterator[str]:
    name, ecosystem = spec.key.lower(), spec.ecosystem
    ranks = popular_names(ecosystem)
    if name != spec.key and name in ranks:
        yield name
    near = _names_within(name, ecosystem, edits=1)
    yield from near
    same_words = _by_words(ecosystem).get(_words(name), [])
    yield from (other for other in same_words if other != spec.key)
    if (bare := _PADDING.sub("", name)) != name and bare in ranks:
        yield bare
    if not near and len(name) >= 7:
        yield from _names_within(name, ecosystem, edits=2)


def _names_within(name: str, ecosystem: Ecosystem, edits: int) -> list[str]:
    """Return the popular names at most `edits` edits away, the most popular first.

    An edit adds, drops or changes a character, or swaps two neighbours.
    """
    from rapidfuzz.distance import OSA
    from rapidfuzz.process import extract_iter

    names = iter(popular_names(ecosystem))
    found = extract_iter(name, names, scorer=OSA.distance, score_cutoff=edits)
    return [other for other, distance, _ in found if distance]


def _share_npm_scope(name: str, other: str) -> bool:
    """Return whether both names are in one npm scope, where only the owner can publish."""
    return name.startswith("@") and name.partition("/")[0] == other.partition("/")[0]


@cache
def _by_words(ecosystem: Ecosystem) -> dict[frozenset[str], list[str]]:
    index: dict[frozenset[str], list[str]] = {}
    for name in popular_names(ecosystem):
        index.setdefault(_words(name), []).append(name)
    return index


def _words(name: str) -> frozenset[str]:
    """Return the words of a name, without language words such as `python`.

    Models get the words right more often than their order or a `python-` prefix.
    """
    return frozenset(re.findall(r"[a-z0-9]+", name)) - {"python", "py", "js", "node"}
