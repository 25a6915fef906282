"""Keeps a list of results from repeating itself."""

from collections.abc import Iterator, Sequence

from agentcli.apis.entry import Entry
from agentcli.apis.search.ranking import Match


def distinct(matches: Sequence[Match]) -> Iterator[Match]:
    """Skip a name's further declarations, and one object under another path."""
    seen: set[object] = set()
    for match in matches:
        entry = match.entry
        keys = {(entry.name.rpartition(".")[2], entry.text or entry.location)}
        keys |= {(entry.name, "")} if entry.kind == "api" else set()
        if seen.isdisjoint(keys):
            yield match
        seen |= keys


def adds_something(entry: Entry, earlier: Sequence[Entry]) -> bool:
    """A test is nothing without its example, and a section's further part needs one of its own."""
    if entry.excerpt and (entry.name, entry.excerpt) in ((it.name, it.excerpt) for it in earlier):
        return False  # A README and a guide may have one passage, with slight differences.
    if entry.example:
        return entry.kind == "api" or not repeats_example(entry, earlier)
    is_mere_lead = (
        entry.kind != "api" and entry.text.count("\n") < 2 and entry.excerpt.endswith(":")
    )
    return not (
        entry.kind == "example" or is_mere_lead or entry.name in (it.name for it in earlier)
    )


def repeats_example(entry: Entry, earlier: Sequence[Entry]) -> bool:
    codes = (each.example.code for each in earlier if each.example)
    return bool(entry.example and entry.example.code in codes)
