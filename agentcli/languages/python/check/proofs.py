"""The degrees of proof that a missing name is wrong."""

from __future__ import annotations

from enum import Enum, auto
from typing import NamedTuple

from agentcli.check.rules import Citation, Ruling

AT_RUN_TIME = "It may be provided at run time."
UNKNOWN_TYPE = "The type before the dot is not known."
UNREAD_BASE = "A base of its class cannot be read."


class Level(Enum):
    """`rules/history.py` says what other releases must show to raise each level."""

    PROVEN = auto()  # an error
    LIKELY = auto()  # a warning, or an error if another release has the name
    IF_GONE = auto()  # unknown, or an error if an earlier release had the name
    SUSPECT = auto()  # as the next, but a warning if an earlier release had the name
    IF_REMOVED = auto()  # unknown, or an error if the library deprecated and then removed it
    NONE = auto()  # unknown


class Proof(NamedTuple):
    """Without a rule, nothing is proven."""

    level: Level = Level.NONE
    citations: tuple[Citation, ...] = ()

    def after(self, ruling: Ruling[Level] | None) -> Proof:
        return Proof(ruling.verdict, (*self.citations, ruling.citation)) if ruling else self
