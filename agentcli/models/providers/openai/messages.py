"""Converts our messages to those of a chat completion."""

import json
from collections.abc import Collection, Iterable
from typing import Any

from agentcli.base.messages import Message
from agentcli.models.providers.wire import kept_blocks, with_usable_ids

# Gemini's documented stand-in, for a call that another model made.
_NO_SIGNATURE = {"google": {"thought_signature": "skip_thought_signature_validator"}}


def write_messages(
    messages: Iterable[Message], origin: str, demanded: Collection[str], refused: Collection[str]
) -> list[dict[str, Any]]:
    """Convert the messages. A call that came from `origin` gets its reasoning back.

    `demanded` are the fields that the server wants even where we have none to give.
    """
    written: list[dict[str, Any]] = []
    for message in _alternating(with_usable_ids(messages)):
        wire: dict[str, Any] = {"role": message.role, "content": message.content}
        if message.images:
            images = ({"type": "image_url", "image_url": {"url": it.url}} for it in message.images)
            wire["content"] = [*images, {"type": "text", "text": message.content}]
        if message.role == "assistant" and "reasoning_content" in demanded:
            wire["reasoning_content"] = " "
        if message.calls:
            kept, *extras = kept_blocks(message, origin) or ({},)
            wire |= {name: value for name, value in kept.items() if name not in refused}
            wire["tool_calls"] = _calls(message, extras, "thought_signature" in demanded)
        if message.answers:
            wire["tool_call_id"] = message.answers.id
        written.append(wire)
    return written


def _alternating(messages: Iterable[Message]) -> list[Message]:
    """Some templates need the roles to alternate."""
    joined: list[Message] = []
    for message in messages:
        if joined and message.role == joined[-1].role == "user":
            last = joined.pop()
            text, images = f"{last.content}\n\n{message.content}", (*last.images, *message.images)
            message = Message("user", text, images=images)
        joined.append(message)
    return joined


def _calls(
    message: Message, extras: list[dict[str, Any]], needs_signature: bool
) -> list[dict[str, Any]]:
    calls: list[dict[str, Any]] = [
        {
            "id": call.id,
            "type": "function",
            "function": {"name": call.name, "arguments": json.dumps(call.arguments)},
        }
        for call in message.calls
    ]
    for call, extra in zip(calls, extras, strict=False):
        call |= extra
    if needs_signature:
        calls[0].setdefault("extra_content", _NO_SIGNATURE)
    return calls
