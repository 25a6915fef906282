"""The saved records of a conversation. They are a stored format, so only ever add fields."""

from typing import Annotated, Any

from msgspec import Meta, Struct

from agentcli.base.messages import Attachment, Message, Source


class Turn(Struct, frozen=True):
    """A question with its answer. A question that got none leaves no turn."""

    id: str  # Later turns sort after earlier ones.
    time: str  # ISO 8601
    project: str
    question: str  # as it was typed
    given: tuple[Attachment, ...]  # -f files and piped input, which a retry needs again
    messages: tuple[Message, ...]  # as the model saw them, from the question to the answer
    model: str
    tokens: int  # of the whole conversation so far, as this model counts them
    sources: tuple[Source, ...] = ()
    verdict: str = ""
    searches: tuple[Message, ...] = ()  # the provider's own searches, as tool results
    findings: tuple[dict[str, Any], ...] = ()
    edited: tuple[str, ...] = ()  # the files that it offered to change

    @property
    def answer(self) -> str:
        return self.messages[-1].content

    @property
    def is_wrong(self) -> bool:
        return any(finding.get("severity") == "error" for finding in self.findings)


class Compaction(Struct, frozen=True):
    """Records which turns the model sees only as a digest. The saved turns stay whole."""

    through: Annotated[str, Meta(pattern=r"^$|^\d{20}-")] = ""  # id of the last such turn
    tokens: int = 0  # the digest's budget
    window: int = 0  # the window size that forced it, or 0; a larger window ignores it
