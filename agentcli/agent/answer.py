"""The final answer, and how it was reached."""

from dataclasses import dataclass

from msgspec import Struct

from agentcli.agent.events import Step
from agentcli.apis.entry import Entry
from agentcli.base.messages import Attachment, Message, Reading, Source, Usage
from agentcli.check.findings import Finding
from agentcli.check.references import Report
from agentcli.languages.trial import Trial
from agentcli.project.editing.patches import Patch
from agentcli.project.editing.saved import FileEdit


@dataclass(frozen=True)
class Repair:
    """One correction that was made to the answer's code."""

    old: str
    new: str
    reason: str


class Exchange(Struct, frozen=True):
    """What a conversation keeps of a question, to go on from."""

    given: tuple[Attachment, ...]  # without their secrets
    messages: tuple[Message, ...]  # the question, the tool steps and the answer
    searches: tuple[Message, ...]  # the service's own, as tool results
    tokens: int  # of the whole conversation so far, or 0 if unknown
    drafts: tuple[Patch, ...]  # the edits that are not yet written


@dataclass(frozen=True)
class Answer:
    text: str
    model: str
    report: Report | None  # `None` if checking is off
    repairs: tuple[Repair, ...]
    omissions: tuple[str, ...]  # what the question asks for and the answer lacks, as sentences
    is_cut: bool  # The model was stopped before it had finished.
    trial: Trial | None
    example: Entry | None  # the library's own, if the model has given no code that works
    stronger_model: str  # one that would fit this machine, in that case
    edits: tuple[FileEdit, ...]  # They are yet to be approved.
    edit_findings: tuple[Finding, ...]  # what the edits break, or with a warning, may break
    refusals: tuple[str, ...]  # why edits that the model asked for are not among them
    wants_editing: bool  # It is off, and the request seems to need it.
    steps: tuple[Step, ...]
    sources: tuple[Source, ...]
    readings: tuple[Reading, ...]
    usage: Usage
    exchange: Exchange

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
        faults = errors or self.omissions or self.edit_errors or self.refusals
        return self.has_failed_run or bool(faults)

    @property
    def has_warnings(self) -> bool:
        has_doubt = self.trial is not None and self.trial.status in (
            "skipped",
            "raised",
            "no-worse",
        )
        findings = self.edit_findings or (self.report and self.report.findings)
        return has_doubt or bool(findings)
