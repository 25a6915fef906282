"""Converts our messages to the blocks of Anthropic's Messages API."""

from collections.abc import Iterable
from typing import Any

from agentcli.base.messages import Message
from agentcli.models.providers.wire import kept_blocks, with_usable_ids

Block = dict[str, Any]


def write_messages(
    messages: Iterable[Message], origin: str, stale: list[Block]
) -> list[dict[str, Any]]:
    """Convert messages to the API's format. Replies from `origin` keep all but `stale` blocks."""
    written: list[dict[str, Any]] = []
    for message in with_usable_ids(messages):
        role = "assistant" if message.role == "assistant" else "user"
        blocks = _reply_blocks(message, origin) if role == "assistant" else _user_blocks(message)
        blocks = [block for block in blocks if block not in stale]
        if written and written[-1]["role"] == role:
            written[-1]["content"] += blocks
        elif blocks:
            written.append({"role": role, "content": blocks})
    _drop_abandoned_searches(written)
    return written


def thinking_in(messages: Iterable[Message]) -> list[Block]:
    """Return the thinking blocks of the messages."""
    blocks = (
        block for message in messages if message.verbatim for block in message.verbatim.blocks
    )
    return [block for block in blocks if block.get("type") in ("thinking", "redacted_thinking")]


def text_of(blocks: Iterable[Block]) -> str:
    """Join the text blocks, with a paragraph break where another kind of block comes between.

    Adjacent text blocks get no break, because citations split a sentence into blocks.
    """
    text, needs_break = "", False
    for block in blocks:
        if block["type"] != "text":
            needs_break = bool(text)
        elif block["text"]:
            text += f"\n\n{block['text']}" if needs_break else block["text"]
            needs_break = False
    return text


def _user_blocks(message: Message) -> list[Block]:
    if message.answers:
        result = {"tool_use_id": message.answers.id, "content": message.content}
        return [{"type": "tool_result"} | result]
    sources = ({"media_type": it.media_type, "data": it.base64} for it in message.images)
    images = [{"type": "image", "source": {"type": "base64"} | source} for source in sources]
    return [*images, *_text(message.content)]


def _reply_blocks(message: Message, origin: str) -> list[Block]:
    original = list(kept_blocks(message, origin))
    original_ids = [block.get("id") for block in original if block["type"] == "tool_use"]
    call_ids = [call.id for call in message.calls]
    if text_of(original).strip() == message.content.strip() and original_ids == call_ids:
        return original
    # The text was repaired or cleaned. What is signed or encrypted still goes back.
    return [
        *(block for block in original if block["type"] not in ("text", "tool_use")),
        *_text(message.content),
        *(
            {"type": "tool_use", "id": call.id, "name": call.name, "input": call.arguments}
            for call in message.calls
        ),
    ]


def _text(text: str) -> list[Block]:
    return [{"type": "text", "text": text}] if text.strip() else []


def _drop_abandoned_searches(written: list[dict[str, Any]]) -> None:
    """Remove the server's searches that have no result and can no longer run.

    A search that waits for our own tools runs only if nothing but their results follows it.
    """
    finished = {block.get("tool_use_id") for message in written for block in message["content"]}
    may_run = all(block["type"] == "tool_result" for block in written[-1]["content"])
    for message in written[:-2] if may_run else written:
        message["content"] = [
            block
            for block in message["content"]
            if block["type"] != "server_tool_use" or block.get("id") in finished
        ]
