"""Builds a reply from the streamed events of Anthropic's Messages API."""

from collections.abc import Iterable, Iterator
from typing import Any

from msgspec import Struct, field

from agentcli.base.errors import ServiceError
from agentcli.base.messages import Source, ToolCall, Usage
from agentcli.models.providers.anthropic.messages import Block, text_of
from agentcli.models.providers.base import (
    MAX_CHARACTERS_PER_TOKEN,
    BrokenReplyError,
    Piece,
    Reply,
    Searched,
    Text,
    Thinking,
)
from agentcli.models.providers.wire import joined_arguments

_PROMPT_COUNTS = ("input_tokens", "cache_creation_input_tokens", "cache_read_input_tokens")
_LIMIT_STOP_REASONS = ("max_tokens", "model_context_window_exceeded")
_MALFORMED_ERRORS = (KeyError, TypeError, AttributeError, ValueError)


class _Delta(Struct):
    text: str = ""
    thinking: str = ""
    signature: str = ""
    partial_json: str = ""
    citation: dict[str, Any] | None = None
    stop_reason: str | None = None


class _Start(Struct):
    usage: dict[str, Any] = {}


class StreamEvent(Struct):
    type: str
    index: int = 0
    message: _Start = field(default_factory=_Start)
    content_block: dict[str, Any] = {}
    delta: _Delta = field(default_factory=_Delta)
    usage: dict[str, Any] = {}


class Draft:
    """A reply that is being built. It takes several requests if the service pauses."""

    def __init__(self, host: str, messages: list[dict[str, Any]], max_tokens: int) -> None:
        self.blocks: list[Block] = []
        self._host = host
        self._earlier = [block for message in messages for block in message["content"]]
        self._characters_left = max_tokens * MAX_CHARACTERS_PER_TOKEN
        self._open: dict[int, Block] = {}
        self._inputs: dict[int, str] = {}
        self._searches: list[Searched] = []
        self._usage = Usage()
        self._stop_reason = ""

    @property
    def is_paused(self) -> bool:
        return self._stop_reason == "pause_turn"

    def read(self, events: Iterable[StreamEvent | None]) -> Iterator[Piece]:
        """Add the events of one request to the reply, and yield its pieces."""
        counts: dict[str, int] = {}
        self._stop_reason = ""
        for event in filter(None, events):
            usage = event.usage or event.message.usage  # Each count is the total so far.
            counts |= {name: count for name, count in usage.items() if isinstance(count, int)}
            self._stop_reason = event.delta.stop_reason or self._stop_reason
            if event.type == "message_stop":
                prompt_tokens = sum(counts.get(name, 0) for name in _PROMPT_COUNTS)
                self._usage += Usage(prompt_tokens, counts.get("output_tokens", 0))
                return
            try:
                yield from self._take(event)
            except _MALFORMED_ERRORS as error:
                cause = f"{self._host} sent a malformed reply."
                raise BrokenReplyError(cause, "Try again.") from error
            if self._characters_left < 0:
                break
        raise BrokenReplyError(f"The reply of {self._host} never came to an end.", "Try again.")

    def reply(self) -> Reply:
        """Return the finished reply. Raise if the model declined to answer."""
        if self._stop_reason == "refusal":
            raise ServiceError("The model declined to answer.", "Reword the question.")
        cited = (citation for block in self.blocks for citation in block.get("citations") or [])
        return Reply(
            text_of(self.blocks),
            tuple(_call(block) for block in self.blocks if block["type"] == "tool_use"),
            self._usage,
            hit_limit=self._stop_reason in _LIMIT_STOP_REASONS,
            thought=any("thinking" in block for block in self.blocks),
            searches=tuple(self._searches),
            citations=_sources(cited),
        )

    def _take(self, event: StreamEvent) -> Iterator[Piece]:
        if event.type == "content_block_start":
            block = self._open[event.index] = event.content_block
            self._inputs[event.index] = ""
            if block["type"] == "text":
                text, block["text"] = block.get("text", ""), ""
                yield from self._extend(event.index, _Delta(text))
        elif event.type == "content_block_delta":
            yield from self._extend(event.index, event.delta)
        elif event.type == "content_block_stop" and event.index in self._open:
            yield from self._close(self._open.pop(event.index), self._inputs[event.index])

    def _extend(self, index: int, delta: _Delta) -> Iterator[Piece]:
        block = self._open[index]
        self._characters_left -= 1 + len(delta.text) + len(delta.thinking) + len(delta.partial_json)
        self._inputs[index] += delta.partial_json
        if delta.citation:
            block["citations"] = [*(block.get("citations") or []), delta.citation]
        if delta.signature:
            block["signature"] = block.get("signature", "") + delta.signature
        if delta.thinking:
            block["thinking"] = block.get("thinking", "") + delta.thinking
            yield Thinking(delta.thinking)
        if delta.text:
            follows_other = not block["text"] and self.blocks and self.blocks[-1]["type"] != "text"
            block["text"] += delta.text
            yield Text(
                "\n\n" + delta.text if follows_other and text_of(self.blocks) else delta.text
            )

    def _close(self, block: Block, arguments: str) -> Iterator[Piece]:
        if block["type"] in ("tool_use", "server_tool_use"):
            block["input"] = joined_arguments(arguments) or dict(block.get("input") or {})
        if block.get("citations"):
            block["citations"] = list(block["citations"])
        if block["type"] != "text" or block["text"]:  # The API refuses an empty text of its own.
            self.blocks.append(block)
        if block["type"] == "web_search_tool_result":
            self._searches.append(self._search(block))
            yield self._searches[-1]

    def _search(self, result: Block) -> Searched:
        blocks = self._earlier + self.blocks
        uses = (block for block in blocks if block.get("id") == result["tool_use_id"])
        call = _call(next(uses, {"name": "web_search"}))
        if isinstance(content := result["content"], dict):
            cause = str(content.get("error_code")).replace("_", " ")
            return Searched(call, f"Error: The search failed: {cause}.", ok=False)
        found = _sources(content)
        listed = "\n".join(f"{source.title} {source.location}" for source in found)
        return Searched(call, listed or "No results.", ok=True, found=found)


def _call(block: Block) -> ToolCall:
    return ToolCall(str(block.get("name", "")), block.get("input", {}), str(block.get("id", "")))


def _sources(entries: Iterable[Block]) -> tuple[Source, ...]:
    links = (entry for entry in entries if isinstance(entry, dict) and entry.get("url"))
    return tuple(Source(str(link.get("title") or link["url"]), str(link["url"])) for link in links)
