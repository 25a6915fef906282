"""Names that are a slip of the finger away from a popular one."""

import re
from collections.abc import Iterator
from functools import cache

from agentcli.registries.popular import popular_names
from agentcli.registries.spec import Ecosystem, PackageSpec

MAX_SUGGESTIONS = 3
IMITATED_RANKS = 1000  # Squatters go for the best-known names.
SHORTEST_IMITATED = 5  # Nearly every shorter name is one edit from some other real one.
_PADDING = re.compile(r"^(?:python3?|py|node)-|-(?:python3?|py|js|node|lib|sdk|client|api)$|\.js$")


def imitated_name(wanted: PackageSpec) -> str | None:
    """The popular name that an existing package is suspiciously close to."""
    ranks = popular_names(wanted.ecosystem)
    if wanted.key in ranks:
        return None
    for name in _within(wanted.key, wanted.ecosystem, edits=1):
        is_target = ranks[name] < IMITATED_RANKS and len(name) >= SHORTEST_IMITATED
        if is_target and not _are_siblings(wanted.key, name):
            return name
    return None


def suggestions(wanted: PackageSpec) -> list[str]:
    """What may have been meant by a name that does not exist, the likeliest first."""
    return list(dict.fromkeys(_candidates(wanted)))[:MAX_SUGGESTIONS]


def _candidates(wanted: PackageSpec) -> Iterator[str]:
    name, ecosystem = wanted.key.lower(), wanted.ecosystem
    ranks = popular_names(ecosystem)
    if name != wanted.key and name in ranks:
        yield name
    near = _within(name, ecosystem, edits=1)
    yield from near
    yield from (it for it in _by_words(ecosystem).get(_words(name), []) if it != wanted.key)
    if (bare := _PADDING.sub("", name)) != name and bare in ranks:
        yield bare
    if not near and len(name) >= 7:
        yield from _within(name, ecosystem, edits=2)


def _within(name: str, ecosystem: Ecosystem, edits: int) -> list[str]:
    """By rank. An edit adds, drops or changes a character, or swaps two neighbours."""
    from rapidfuzz.distance import OSA
    from rapidfuzz.process import extract_iter

    names = iter(popular_names(ecosystem))
    found = extract_iter(name, names, scorer=OSA.distance, score_cutoff=edits)
    return [other for other, distance, _ in found if distance]


def _are_siblings(name: str, other: str) -> bool:
    """Only its owner can publish in an npm scope, so a neighbour there is no imitation."""
    return name.startswith("@") and name.partition("/")[0] == other.partition("/")[0]


@cache
def _by_words(ecosystem: Ecosystem) -> dict[frozenset[str], list[str]]:
    index: dict[frozenset[str], list[str]] = {}
    for name in popular_names(ecosystem):
        index.setdefault(_words(name), []).append(name)
    return index


def _words(name: str) -> frozenset[str]:
    """Models get a name's words right more often than their order or its `python-`."""
    return frozenset(re.findall(r"[a-z0-9]+", name)) - {"python", "py", "js", "node"}
