"""Our messages as the blocks of Anthropic's Messages API."""

from collections.abc import Iterable
from typing import Any

from agentcli.base.messages import Message
from agentcli.models.providers.wire import with_usable_ids

Block = dict[str, Any]


def write_messages(messages: Iterable[Message], origin: str) -> list[dict[str, Any]]:
    """Replies that came from `origin` go back as they came."""
    written: list[dict[str, Any]] = []
    for message in with_usable_ids(messages):
        role = "assistant" if message.role == "assistant" else "user"
        blocks = _reply_blocks(message, origin) if role == "assistant" else _user_blocks(message)
        if written and written[-1]["role"] == role:
            written[-1]["content"] += blocks
        elif blocks:
            written.append({"role": role, "content": blocks})
    _drop_abandoned_searches(written)
    return written


def text_of(blocks: Iterable[Block]) -> str:
    """Citations split a sentence into blocks. Any other block between two ends a paragraph."""
    text, is_apart = "", False
    for block in blocks:
        if block["type"] != "text":
            is_apart = bool(text)
        elif block["text"]:
            text += f"\n\n{block['text']}" if is_apart else block["text"]
            is_apart = False
    return text


def _user_blocks(message: Message) -> list[Block]:
    if message.answers:
        result = {"tool_use_id": message.answers.id, "content": message.content}
        return [{"type": "tool_result"} | result]
    return _text(message.content)


def _reply_blocks(message: Message, origin: str) -> list[Block]:
    verbatim = message.verbatim
    own = list(verbatim.blocks) if verbatim and verbatim.origin == origin else []
    calls = [block.get("id") for block in own if block["type"] == "tool_use"]
    if text_of(own).strip() == message.content.strip() and calls == [it.id for it in message.calls]:
        return own
    # The text was repaired or cleaned. What is signed or encrypted still goes back.
    return [
        *(block for block in own if block["type"] not in ("text", "tool_use")),
        *_text(message.content),
        *(
            {"type": "tool_use", "id": call.id, "name": call.name, "input": call.arguments}
            for call in message.calls
        ),
    ]


def _text(text: str) -> list[Block]:
    return [{"type": "text", "text": text}] if text.strip() else []


def _drop_abandoned_searches(written: list[dict[str, Any]]) -> None:
    """A search that waits behind our own tools runs only if their results alone follow it."""
    finished = {block.get("tool_use_id") for message in written for block in message["content"]}
    may_run = all(block["type"] == "tool_result" for block in written[-1]["content"])
    for message in written[:-2] if may_run else written:
        message["content"] = [
            block
            for block in message["content"]
            if block["type"] != "server_tool_use" or block.get("id") in finished
        ]
