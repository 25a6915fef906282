"""The events that the loop yields. Those for streamed text come from the providers."""

from dataclasses import dataclass

from agentcli.agent.prompts import REPEATED_CALL
from agentcli.base.messages import Reading, Source, ToolCall, Usage
from agentcli.check.findings import Finding
from agentcli.check.references import Report
from agentcli.languages.protocol import Trial
from agentcli.models.providers.base import Retraction, Searched, Text, Thinking
from agentcli.project.editing.saved import FileEdit

__all__ = [
    "Answer",
    "Attached",
    "Checking",
    "Compacted",
    "Event",
    "Grounded",
    "Notice",
    "Repair",
    "Retraction",
    "Revised",
    "Running",
    "Searched",
    "Stage",
    "Step",
    "Text",
    "Thinking",
    "ToolStarted",
    "Trial",
    "Waiting",
]


@dataclass(frozen=True)
class Attached:
    """A file or another text was attached to the question."""

    name: str
    lines: int


@dataclass(frozen=True)
class Grounded:
    """The model was told a fact about a library that the question names."""

    fact: str


@dataclass(frozen=True)
class Stage:
    """A part of a longer job begins."""

    name: str
    model: str


@dataclass(frozen=True)
class Waiting:
    """A request was sent, and the model is loading or reading the prompt."""

    model: str


@dataclass(frozen=True)
class ToolStarted:
    call: ToolCall


@dataclass(frozen=True)
class Step:
    """A finished tool call and its result."""

    call: ToolCall
    result: str  # as the model saw it
    ok: bool
    is_native: bool = False  # The model's provider ran the tool itself.

    @property
    def has_run(self) -> bool:
        """Whether the tool did its work, even if that then failed, as a command may."""
        return self.ok or not self.result.startswith(("Error: ", REPEATED_CALL))


@dataclass(frozen=True)
class Notice:
    """Something was cut, skipped or tried again."""

    text: str


@dataclass(frozen=True)
class Compacted:
    """The earlier turns were made into a digest."""

    turns: int
    kept: int  # how many turns keep their answers
    before: int  # tokens
    after: int


@dataclass(frozen=True)
class Checking:
    """The text so far is being checked."""


@dataclass(frozen=True)
class Running:
    """Code or tests are being run. `what` is the status text to show."""

    what: str


@dataclass(frozen=True)
class Revised:
    """This text replaces the answer so far. More text may follow."""

    text: str


@dataclass(frozen=True)
class Repair:
    """One correction that was made to the answer's code."""

    old: str
    new: str
    reason: str
    was_outdated: bool = False  # The old name was right for an earlier release.


@dataclass(frozen=True)
class Answer:
    """The final answer and how it was reached. It is always the last event."""

    text: str
    model: str
    steps: tuple[Step, ...]
    sources: tuple[Source, ...]
    usage: Usage
    report: Report | None  # `None` if checking is off
    repairs: tuple[Repair, ...]
    readings: tuple[Reading, ...] = ()
    trial: Trial | None = None
    edits: tuple[FileEdit, ...] = ()  # They are yet to be approved.
    edit_findings: tuple[Finding, ...] = ()  # what the edits break, or with a warning, may break
    refusals: tuple[str, ...] = ()  # why edits that the model asked for are not among them

    @property
    def edit_errors(self) -> list[Finding]:
        """With any, the edits are not written."""
        return [finding for finding in self.edit_findings if finding.severity == "error"]

    @property
    def has_failed_run(self) -> bool:
        return self.trial is not None and self.trial.status == "failed"

    @property
    def is_fully_checked(self) -> bool:
        """Whether a check was made, and none of its look-ups failed."""
        return self.report is not None and self.report.is_complete

    @property
    def is_wrong(self) -> bool:
        errors = self.report.errors if self.report else ()
        return self.has_failed_run or bool(errors or self.edit_errors or self.refusals)

    @property
    def has_warnings(self) -> bool:
        has_skipped_tests = self.trial is not None and self.trial.status == "skipped"
        return has_skipped_tests or bool(
            self.edit_findings or (self.report and self.report.findings)
        )


Progress = (
    Attached
    | Grounded
    | Waiting
    | ToolStarted
    | Step
    | Searched
    | Checking
    | Notice
    | Compacted
    | Stage
    | Running
    | Trial
)
Event = Progress | Text | Thinking | Retraction | Revised | Answer
