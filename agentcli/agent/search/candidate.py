"""One version of an answer, with what the judges have found."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from enum import IntEnum

from msgspec import Struct

from agentcli.agent.answer import Repair
from agentcli.base.messages import Verbatim
from agentcli.check.documents import Document
from agentcli.check.findings import Finding
from agentcli.check.references import Report
from agentcli.languages.trial import Crash, Trial
from agentcli.models.providers.base import Reply

ANSWER = "answer"  # the path of its findings


class Level(IntEnum):
    """The kinds of fault, worst first. Losing code is worse than any fault in that code."""

    UNREADABLE = 0  # It has lost its code, or the code does not parse.
    OMISSION = 1  # It lacks the function or the library that was asked for.
    UNCHECKED = 2  # A look-up failed, so its errors cannot be counted.
    ERROR = 3
    FAILURE = 4  # It fails when it is run, or its edits are refused.
    SUSPICION = 5  # It raises on made-up values, which may be at fault themselves.
    DOUBT = 6


class Fault(Struct, frozen=True):
    level: Level
    message: str = ""
    finding: Finding | None = None


@dataclass(frozen=True, eq=False)
class Candidate:
    text: str = ""
    parent: Candidate | None = None  # the one that a move made it from
    repairs: tuple[Repair, ...] = ()
    cut: str = ""  # why the model was stopped, if it was
    verbatim: Verbatim | None = None  # its first reply, as the service wants that back
    faults: tuple[Fault, ...] = ()
    report: Report = field(default_factory=Report)
    is_tried: bool = False
    revision: int = 0  # of the drafts, when it or its parent was tried
    trial: Trial | None = None
    edit_findings: tuple[Finding, ...] = ()
    refusal: str = ""  # why its code could not become an edit

    def revised(self, text: str, *repairs: Repair) -> Candidate:
        """Return a new candidate, yet to be judged."""
        new = Candidate(text, self, (*self.repairs, *repairs), verbatim=self.verbatim)
        return replace(new, revision=self.revision)

    def from_reply(self, reply: Reply) -> Candidate:
        return replace(self, text=reply.text, cut=_why_cut(reply), verbatim=reply.verbatim)

    def with_faults(self, *faults: Fault) -> Candidate:
        return replace(self, faults=(*self.faults, *faults))

    def faults_at(self, *levels: Level) -> list[Fault]:
        return [fault for level in levels for fault in self.faults if fault.level == level]

    @property
    def wrong_uses(self) -> list[Finding]:
        """The findings that call for a repair, the errors first."""
        faults = self.faults_at(Level.UNREADABLE, Level.ERROR, Level.DOUBT)
        return [fault.finding for fault in faults if fault.finding]

    @property
    def ancestors(self) -> Iterator[Candidate]:
        if self.parent:
            yield self.parent
            yield from self.parent.ancestors

    @property
    def first(self) -> Candidate:
        """The draft that it comes from."""
        return self.parent.first if self.parent else self

    @property
    def document(self) -> Document:
        return Document(ANSWER, self.text, "markdown")

    @property
    def crash(self) -> Crash | None:
        """The error for which a run has blamed it."""
        is_blamed = self.trial and self.trial.status in ("failed", "raised")
        return self.trial.crash if self.trial and is_blamed else None

    @property
    def has_run(self) -> bool:
        return self.trial is not None and self.trial.status in ("passed", "no-worse", "ran")

    @property
    def rank(self) -> tuple[int, ...]:
        """A sort key that puts the best first. A run that works outweighs what a check finds."""
        unreadable, omissions, *others = (len(self.faults_at(level)) for level in Level)
        return bool(unreadable), omissions, not self.has_run, *others


def _why_cut(reply: Reply) -> str:
    if reply.hit_limit:
        return "The answer reached its length limit; raise `context`, or give --mode agent."
    if reply.hit_deadline:
        return "The answer reached its time limit; raise `reply_timeout` for a longer one."
    return "The model went round in circles, so its answer was stopped." if reply.is_runaway else ""
