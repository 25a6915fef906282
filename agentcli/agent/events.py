"""What can happen while a question is answered. Those for streamed text come from the providers."""

from msgspec import Struct

from agentcli.base.messages import Message, Reading, Source, ToolCall
from agentcli.languages.trial import Trial
from agentcli.models.providers.base import Reply, Retraction, Searched, Text, Thinking


class Chosen(Struct, frozen=True):
    """The strategy for the question, and why."""

    strategy: str
    reason: str


class Attached(Struct, frozen=True):
    """A file or another text was attached to the question."""

    name: str
    lines: int
    readings: tuple[Reading, ...] = ()


class Grounded(Struct, frozen=True):
    """The model was told a fact about the question."""

    fact: str
    source: Source | None = None


class Stage(Struct, frozen=True):
    """A part of a longer job begins."""

    name: str
    model: str


class Replied(Struct, frozen=True):
    """A request has had its whole reply."""

    reply: Reply


class Said(Struct, frozen=True):
    """A message joins the prompt: the model's calls, or our objection to its reply."""

    message: Message


class Steered(Struct, frozen=True):
    """The user has said more during the run. That joins the prompt, and is never dropped."""

    text: str


class Output(Struct, frozen=True):
    """Whole lines that a command has just printed."""

    text: str


class ToolStarted(Struct, frozen=True):
    call: ToolCall


class Step(Struct, frozen=True):
    """A finished tool call. Its result joins the prompt."""

    call: ToolCall
    result: str  # as the model saw it
    ok: bool
    readings: tuple[Reading, ...] = ()
    leads: tuple[Source, ...] = ()  # pages that were found, but not read
    is_skipped: bool = False  # It was a repeat, or one too many.
    changes_state: bool = False  # Earlier results may now be out of date.

    @property
    def has_run(self) -> bool:
        """Whether the tool did its work, even if that then failed, as a command may."""
        return self.ok or not (self.is_skipped or self.result.startswith("Error: "))


class Notice(Struct, frozen=True):
    """Something was cut, skipped or tried again."""

    text: str


class Compacted(Struct, frozen=True):
    """The earlier turns were made into a digest."""

    turns: int
    kept: int  # how many turns keep their answers
    before: int  # tokens
    after: int


class Running(Struct, frozen=True):
    """The model, a check or a run is being waited for. `what` is the status text to show."""

    what: str


class Revised(Struct, frozen=True):
    """This text replaces the answer so far. More text may follow."""

    text: str


Streamed = Text | Thinking | Retraction | Revised | Output
Progress = (
    Chosen
    | Attached
    | Grounded
    | Steered
    | ToolStarted
    | Step
    | Searched
    | Notice
    | Compacted
    | Stage
    | Running
    | Trial
)
Event = Progress | Streamed | Replied | Said
