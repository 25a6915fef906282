"""The parts of a request that several services want in the same form."""

import re
from collections import deque
from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import Any

from agentcli.base.messages import Message, ToolCall, ToolSpec
from agentcli.models.providers.base import BrokenCallError
from agentcli.models.providers.call_syntax import as_arguments

_NOT_IN_A_NAME = re.compile(r"[^A-Za-z0-9_-]")
_USABLE_ID = re.compile(r"[A-Za-z0-9_-]{1,40}")


def function_tool(tool: ToolSpec) -> dict[str, Any]:
    """Return a tool's definition in the function format of OpenAI and Ollama."""
    return {
        "type": "function",
        "function": {
            "name": tool.name,
            "description": tool.description,
            "parameters": tool.json_schema(),
        },
    }


def joined_arguments(text: str) -> dict[str, Any]:
    """Parse arguments that were streamed in fragments. Raise if their JSON was cut short."""
    arguments = as_arguments(text.strip())
    if text.lstrip().startswith("{") and arguments == {"input": text.strip()}:
        raise BrokenCallError("The model's tool call cannot be read.", "Try again.")
    return arguments


def with_usable_ids(messages: Iterable[Message]) -> Iterator[Message]:
    """Yield the messages with a valid name and a unique id on each call and its result.

    A call that was written as text has no id, and an id from another service may clash.
    """
    seen: set[str] = set()
    unanswered: deque[ToolCall] = deque()

    def usable(call: ToolCall) -> ToolCall:
        is_usable = _USABLE_ID.fullmatch(call.id) and call.id not in seen
        # Mistral's templates take only nine letters and digits.
        seen.add(call_id := call.id if is_usable else f"call{len(seen):05}")
        return ToolCall(_NOT_IN_A_NAME.sub("_", call.name)[:64] or "_", call.arguments, call_id)

    for message in messages:
        if message.calls:
            unanswered = deque(map(usable, message.calls))
            yield replace(message, calls=tuple(unanswered))
        elif message.answers and unanswered:
            yield replace(message, answers=unanswered.popleft())
        elif not message.answers:
            yield message


def kept_blocks(message: Message, origin: str) -> tuple[dict[str, Any], ...]:
    """Return what the service at `origin` sent with this reply and wants back."""
    return message.verbatim.blocks if message.verbatim and message.verbatim.origin == origin else ()
