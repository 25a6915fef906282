"""What every provider offers the loop."""

from collections.abc import Generator, Sequence
from dataclasses import dataclass, field
from typing import Protocol

from agentcli.base.errors import ServiceError
from agentcli.base.messages import Message, Source, ToolCall, ToolSpec, Usage, Verbatim

# No token is this long, so a server that sends more than this a token has run away.
MAX_CHARACTERS_PER_TOKEN = 100
VARIED_TEMPERATURE = 0.7


@dataclass(frozen=True)
class Request:
    messages: Sequence[Message]
    tools: Sequence[ToolSpec]
    max_tokens: int
    may_call: bool = True  # False for the last answer
    may_think: bool = True
    must_vary: bool = False  # The user wants another answer to the same prompt.

    def temperature(self, usual: float) -> float:
        return max(usual, VARIED_TEMPERATURE) if self.must_vary else usual


@dataclass(frozen=True)
class Text:
    text: str


@dataclass(frozen=True)
class Thinking:
    text: str


@dataclass(frozen=True)
class Retraction:
    """The text so far turned out to be no part of the answer."""


@dataclass(frozen=True)
class Searched:
    """The service searched the web by itself, in the middle of its reply."""

    call: ToolCall
    result: str
    ok: bool
    found: tuple[Source, ...] = ()


@dataclass(frozen=True)
class Reply:
    text: str = ""
    calls: tuple[ToolCall, ...] = ()
    usage: Usage = field(default_factory=Usage)
    hit_limit: bool = False
    thought: bool = False
    is_runaway: bool = False  # It was stopped because it only repeated itself.
    searches: tuple[Searched, ...] = ()
    citations: tuple[Source, ...] = ()
    verbatim: Verbatim | None = None


Piece = Text | Thinking | Retraction | Searched
ReplyStream = Generator[Piece, None, Reply]


class WindowOverflowError(ServiceError):
    """The prompt does not fit the model's window."""


class BrokenReplyError(ServiceError):
    """A reply failed in a way that another try may mend."""

    wait_seconds: float | None = None  # how long the server asks us to wait first


class BrokenCallError(BrokenReplyError):
    """The model meant to call a tool, but the call cannot be read."""


class Provider(Protocol):
    model: str
    window: int  # Tokens that the prompt and the reply must share. It never changes.
    place: str  # Where a question goes, if it leaves this machine.
    can_continue: bool  # It goes on from a trailing assistant message.
    wants_warm_up: bool  # It is slow when cold, and a request costs nothing.

    def models(self) -> list[str]:
        """What the server offers, as far as it says."""

    def stream(self, request: Request) -> ReplyStream:
        """Yields the reply as it is written, then returns it whole."""
