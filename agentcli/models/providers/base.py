"""The interface between the agent loop and every model provider."""

from collections.abc import Generator, Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import Protocol

from msgspec import Struct

from agentcli.base.config.schema import ProviderSettings
from agentcli.base.errors import ServiceError
from agentcli.base.messages import Message, Source, ToolCall, ToolSpec, Usage, Verbatim
from agentcli.models.profile import Profile

# No token is this long, so a reply with more characters per token is out of control.
MAX_CHARACTERS_PER_TOKEN = 100
MAX_REPLY_TOKENS = 16_000  # Hosted models reject a much higher limit, whatever their window.


@dataclass(frozen=True)
class Request:
    """What to send to a model for one reply."""

    messages: Sequence[Message]
    tools: Sequence[ToolSpec]
    max_tokens: int
    may_call: bool = True  # False for the last answer
    may_think: bool = True
    must_vary: bool = False  # The user wants another answer to the same prompt.
    stops: Sequence[str] = ()  # The reply ends before any of these. OpenAI takes at most four.
    choices: Sequence[str] = ()  # The reply is one of these as JSON, if the server can see to it.

    @property
    def prefill(self) -> str:
        """The start of the answer, which is given as a last message of the assistant."""
        last = self.messages[-1]
        return last.content if last.role == "assistant" else ""

    def without_prefill(self) -> "Request":
        return replace(self, messages=self.messages[:-1]) if self.prefill else self


class Text(Struct, frozen=True):
    """A streamed piece of the answer."""

    text: str


class Thinking(Struct, frozen=True):
    """A streamed piece of the model's reasoning."""

    text: str


class Retraction(Struct, frozen=True):
    """Tells the reader to discard the text so far, because it was not part of the answer."""


class Searched(Struct, frozen=True):
    """A web search that the service ran by itself during its reply."""

    call: ToolCall
    result: str
    ok: bool
    found: tuple[Source, ...] = ()


@dataclass(frozen=True)
class Reply:
    """A model's complete reply to one request."""

    text: str = ""
    calls: tuple[ToolCall, ...] = ()
    usage: Usage = field(default_factory=Usage)
    hit_limit: bool = False
    hit_deadline: bool = False
    thought: bool = False
    is_runaway: bool = False  # It was stopped because it only repeated itself.
    searches: tuple[Searched, ...] = ()
    citations: tuple[Source, ...] = ()
    verbatim: Verbatim | None = None

    @property
    def found(self) -> list[Source]:
        """The pages that the service's own searches have found."""
        return [source for search in self.searches for source in search.found]

    @property
    def is_cut(self) -> bool:
        """Whether it was stopped before the model had finished."""
        return self.hit_limit or self.hit_deadline or self.is_runaway


Piece = Text | Thinking | Retraction | Searched
ReplyStream = Generator[Piece, None, Reply]


class Pieces:
    """Lets a `for` loop read a stream. Once that has ended, `reply` is what it returned."""

    reply: Reply

    def __init__(self, stream: ReplyStream) -> None:
        self._stream = stream

    def __iter__(self) -> Iterator[Piece]:
        self.reply = yield from self._stream

    def close(self) -> None:
        self._stream.close()


class WindowOverflowError(ServiceError):
    """The prompt does not fit the model's window."""


class BrokenReplyError(ServiceError):
    """A reply failed, but a retry may succeed."""

    wait_seconds: float | None = None  # how long the server asks us to wait first


class QueueFullError(BrokenReplyError):
    """The server has no room for the request yet. Its turn will come."""


class BrokenCallError(BrokenReplyError):
    """The model meant to call a tool, but the call cannot be read."""


class Provider(Protocol):
    """A model on a server that streams replies."""

    model: str
    window: int  # Tokens that the prompt and the reply must share. It never changes.
    place: str  # Where a question goes, if it leaves this machine.
    settings: ProviderSettings
    wants_warm_up: bool  # It is slow when cold, and a request costs nothing.

    @property
    def profile(self) -> Profile:
        """What the model can do here."""

    def models(self) -> list[str]:
        """Return the names of the models that the server lists."""

    def stream(self, request: Request) -> ReplyStream:
        """Yield the pieces of the reply as they arrive, then return the whole reply."""
