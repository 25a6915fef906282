"""The saved records of a conversation. They are a stored format, so only ever add fields."""

from typing import Annotated, Any

from msgspec import Meta, Struct

from agentcli.base.messages import Attachment, Message, Source
from agentcli.project.editing.patches import Patch
from agentcli.project.git.authorship import OwnLines


class Turn(Struct, frozen=True):
    """A question with its answer, or with the steps that were taken before it was stopped."""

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
    altered: tuple[str, ...] = ()  # those of them that the user took in part, or changed
    is_stopped: bool = False

    @property
    def has_steps(self) -> bool:
        return len(self.messages) > 2

    @property
    def requests(self) -> str:
        """The question, and what the user said while it was being answered."""
        later = (message.content for message in self.messages[1:] if message.role == "user")
        return "\n".join([self.question, *later])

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


class Modes(Struct, frozen=True):
    """What the user has turned on. It holds only in the project where they did."""

    project: str = ""
    edit: bool = False
    run: bool = False
    test: str = ""
    plan: bool = False
    mode: str = ""
    allowed: tuple[str, ...] = ()  # the commands that may run outside the sandbox


class Work(Struct, frozen=True):
    """The changes that are not yet written, and those that are not yet committed."""

    drafts: dict[str, tuple[Patch, ...]] = {}  # after each turn that has any, by its id
    own_lines: dict[str, OwnLines] = {}  # by the name of each file


Record = Turn | Compaction | Modes | Work
