"""Decides what a library's other releases add to the proof against a name."""

from typing import NamedTuple

from agentcli.check.findings import Severity
from agentcli.check.rules import Rules
from agentcli.languages.python.check.proofs import Level
from agentcli.languages.python.releases.history import NameHistory


class TracedName(NamedTuple):
    level: Level
    history: NameHistory
    is_standard: bool  # It is of Python's own library.


RULES = Rules[TracedName, Severity]()


@RULES.add("error", "But another release defines it, and this one does not.")
def in_other_release(name: TracedName) -> bool:
    return name.level is Level.LIKELY and bool(name.history.last_seen or name.history.added_in)


@RULES.add("error", "But an earlier release defined it, and this one does not.")
def left_library(name: TracedName) -> bool:
    return name.level is Level.IF_GONE and bool(name.history.gone_in)


@RULES.add("error", "But its library deprecated it, and then removed it.")
def deprecated_and_removed(name: TracedName) -> bool:
    """Python deprecates a name before it removes it, though a stub may not say so."""
    is_removed = name.history.gone_in and (name.history.note or name.is_standard)
    return name.level in (Level.SUSPECT, Level.IF_REMOVED) and bool(is_removed)


@RULES.add("warning", "But an earlier release defined it, and dropped it without a word.")
def silently_dropped(name: TracedName) -> bool:
    return name.level is Level.SUSPECT and bool(name.history.gone_in)
