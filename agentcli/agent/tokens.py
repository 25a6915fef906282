"""Estimating tokens without the model's tokenizer, and cutting text to a number of them."""

import re
from collections.abc import Iterable
from dataclasses import dataclass

from agentcli.base.messages import Message

# Errs on the high side: a short run of letters, a digit, a mark or a line break is one token.
_TOKEN = re.compile(r" ?[A-Za-z]{1,6}| ?[^\s\w]{1,2}|\s{1,8}|.", re.DOTALL)
_MAX_TOKEN_LENGTH = 8
_MARKER_TOKENS = 30
_TOKENS_PER_MESSAGE = 8


def count_tokens(text: str) -> int:
    return len(_TOKEN.findall(text)) + (len(text.encode(errors="replace")) - len(text)) // 2


def cost_of(messages: Iterable[Message]) -> int:
    texts = (it.content + "".join(f"{c.name} {c.arguments}" for c in it.calls) for it in messages)
    return sum(count_tokens(text) + _TOKENS_PER_MESSAGE for text in texts)


def exceeds(text: str, tokens: int) -> bool:
    return len(text) > tokens * _MAX_TOKEN_LENGTH or count_tokens(text) > tokens


@dataclass(frozen=True)
class Excerpt:
    text: str
    left_out: str = ""  # in words, such as "lines 40-900 of 920"


def excerpt(text: str, tokens: int) -> Excerpt:
    """Keeps the start and the end, since a file says what it is first and a log fails last."""
    if not exceeds(text, tokens):
        return Excerpt(text)
    tokens = max(tokens - _MARKER_TOKENS, 0)
    head = _start_of(text, tokens * 3 // 4)
    tail = _start_of(text[::-1], tokens // 4)[::-1]
    lines = text.removesuffix("\n").count("\n") + 1
    first, last = head.count("\n") + 1, text.count("\n", 0, len(text) - len(tail) - 1) + 1
    if first < last:
        left_out = f"lines {first}-{last} of {lines}"
    else:
        left_out = f"{len(text) - len(head) - len(tail):,} of {len(text):,} characters"
    return Excerpt(f"{head}\n[{left_out} left out]{tail}", left_out)


def _start_of(text: str, tokens: int) -> str:
    start = text[: tokens * _MAX_TOKEN_LENGTH]
    while (count := count_tokens(start)) > tokens:
        start = start[: len(start) * tokens // count]
    line_end = start.rfind("\n") + 1
    return start[:line_end] if line_end > len(start) // 2 else start
