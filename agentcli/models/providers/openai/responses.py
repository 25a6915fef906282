"""OpenAI's Responses API, which some of its models need for tools, and some for everything."""

import json
from collections.abc import Iterable, Iterator
from typing import Any

from msgspec import Struct, field

from agentcli.base.errors import ServiceError
from agentcli.base.messages import Message, ToolCall, Usage, Verbatim
from agentcli.base.text import one_line
from agentcli.models.providers.base import (
    MAX_CHARACTERS_PER_TOKEN,
    BrokenReplyError,
    Reply,
    ReplyStream,
    Request,
    Text,
    Thinking,
)
from agentcli.models.providers.wire import (
    function_tool,
    joined_arguments,
    kept_blocks,
    with_usable_ids,
)

PATH = "responses"
_SMALLEST_LIMIT = 16  # The service refuses a lower `max_output_tokens`.
_TEXT = ("response.output_text.delta", "response.refusal.delta")
_THINKING = ("response.reasoning_summary_text.delta", "response.reasoning_text.delta")


class _Usage(Struct):
    input_tokens: int = 0
    output_tokens: int = 0


class _Incomplete(Struct):
    reason: str = ""


class _Response(Struct):
    usage: _Usage | None = None
    incomplete_details: _Incomplete | None = None
    error: dict[str, Any] | None = None


class ResponseEvent(Struct):
    type: str
    delta: Any = None
    item: dict[str, Any] = {}
    response: _Response = field(default_factory=_Response)


def write_body(request: Request, origin: str, max_tokens: int) -> dict[str, Any]:
    """Return the part of a request's body that differs from a chat completion's."""
    body: dict[str, Any] = {
        "input": [
            item
            for message in with_usable_ids(request.messages)
            for item in _items(message, origin)
        ],
        "max_output_tokens": max(max_tokens, _SMALLEST_LIMIT),
        "store": False,  # So the service keeps nothing, and its reasoning must travel with us.
        "include": ["reasoning.encrypted_content"],
    }
    if request.tools and request.may_call:
        functions = (function_tool(tool)["function"] for tool in request.tools)
        # Strict is the default here, and would make every optional parameter a required one.
        body["tools"] = [{"type": "function", "strict": False} | tool for tool in functions]
    return body


def _items(message: Message, origin: str) -> Iterator[dict[str, Any]]:
    if call := message.answers:
        yield {"type": "function_call_output", "call_id": call.id, "output": message.content}
        return
    kept = kept_blocks(message, origin)
    yield from (block for block in kept if "phase" not in block)
    if message.content or not message.calls:
        phase = next((block for block in kept if "phase" in block), {})
        parts = [
            {"type": "input_image", "image_url": it.url, "detail": "auto"} for it in message.images
        ]
        content = (
            [*parts, {"type": "input_text", "text": message.content}] if parts else message.content
        )
        yield {"type": "message", "role": message.role, "content": content} | phase
    for call in message.calls:
        named = {"call_id": call.id, "name": call.name, "arguments": json.dumps(call.arguments)}
        yield {"type": "function_call"} | named


def read_response(
    events: Iterable[ResponseEvent | None], host: str, origin: str, max_tokens: int
) -> ReplyStream:
    """Yield the text and reasoning in the events, then return the whole reply."""
    text: list[str] = []
    items: list[dict[str, Any]] = []
    characters_left = max_tokens * MAX_CHARACTERS_PER_TOKEN
    for event in filter(None, events):
        delta = event.delta if isinstance(event.delta, str) else ""
        if event.type in _TEXT:
            text.append(delta)
            yield Text(delta)
        elif event.type in _THINKING:
            yield Thinking(delta)
        elif event.type == "response.output_item.done":
            items.append(event.item)
        elif event.type in ("response.completed", "response.incomplete"):
            return _reply("".join(text), items, event.response, host, origin)
        elif event.type == "response.failed":
            reason = str((event.response.error or {}).get("message", "it failed")).rstrip(".")
            raise BrokenReplyError(f"{host}: {one_line(reason)}.", "Try again.")
        if (characters_left := characters_left - 1 - len(delta)) < 0:
            break
    raise BrokenReplyError(f"The reply of {host} never came to an end.", "Try again.")


def _reply(text: str, items: list[dict[str, Any]], end: _Response, host: str, origin: str) -> Reply:
    reason, usage = (end.incomplete_details or _Incomplete()).reason, end.usage or _Usage()
    if reason == "content_filter":
        raise ServiceError(f"{host} withheld the answer.", "Reword the question.")
    calls = tuple(
        ToolCall(
            str(item.get("name", "")),
            joined_arguments(str(item.get("arguments", ""))),
            str(item.get("call_id", "")),
        )
        for item in items
        if item.get("type") == "function_call"
    )
    reasoning = [item for item in items if item.get("type") == "reasoning"]
    kept = tuple(item for item in reasoning if calls and item.get("encrypted_content"))
    # It tells a remark between calls from a final answer. A model without it may stop too early.
    phases = [
        item["phase"] for item in items if item.get("type") == "message" and item.get("phase")
    ]
    kept += ({"phase": phases[-1]},) if phases else ()
    return Reply(
        text,
        calls,
        Usage(usage.input_tokens, usage.output_tokens),
        hit_limit=bool(reason),
        thought=bool(reasoning),
        verbatim=Verbatim(origin, kept) if kept else None,
    )
