"""Estimates token counts without the model's tokenizer, and cuts text to a token budget."""

import re
from collections.abc import Iterable
from functools import lru_cache

from msgspec import Struct

from agentcli.base.messages import Message

MIN_RESULT_TOKENS, MAX_RESULT_TOKENS = 2000, 40_000
# Overestimates on purpose: a few letters, a digit, a symbol or a line break is one token.
_TOKEN = re.compile(r" ?[A-Za-z]{1,6}| ?[^\s\w]{1,2}|\s{1,8}|.", re.DOTALL)
_MAX_TOKEN_LENGTH = 8
_MARKER_TOKENS = 30
_TOKENS_PER_MESSAGE = 8
_TOKENS_PER_IMAGE = 1000


def count_tokens(text: str) -> int:
    """Estimate the number of tokens in the text. Non-ASCII characters count extra."""
    return len(_TOKEN.findall(text)) + (len(text.encode(errors="replace")) - len(text)) // 2


_count_again = lru_cache(4096)(count_tokens)  # Each prompt repeats the messages of the last.


def cost_of(messages: Iterable[Message]) -> int:
    """Estimate the number of tokens that the messages take in a prompt."""
    total = 0
    for message in messages:
        calls = "".join(f"{call.name} {call.arguments}" for call in message.calls)
        total += _count_again(message.content) + _count_again(calls) + _TOKENS_PER_MESSAGE
        total += _TOKENS_PER_IMAGE * len(message.images)
    return total


def largest_result(window: int) -> int:
    """Return the most tokens that one tool's result may take."""
    return min(max(window // 4, MIN_RESULT_TOKENS), MAX_RESULT_TOKENS)


def exceeds(text: str, tokens: int) -> bool:
    """Return whether the text has more than this many tokens."""
    return len(text) > tokens * _MAX_TOKEN_LENGTH or count_tokens(text) > tokens


class Excerpt(Struct, frozen=True):
    """A text that may have been cut, and a description of the part that was left out."""

    text: str
    left_out: str = ""  # in words, such as "lines 40-900 of 920"


def excerpt(text: str, tokens: int) -> Excerpt:
    """Cut the middle out of the text, so that it fits in this many tokens.

    Both ends stay: a file says what it is at the start, and a log shows its failure at the end.
    """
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
    """Return the start of the text that fits in `tokens`, preferably in whole lines."""
    start = text[: tokens * _MAX_TOKEN_LENGTH]
    while (count := count_tokens(start)) > tokens:
        start = start[: len(start) * tokens // count]
    line_end = start.rfind("\n") + 1
    return start[:line_end] if line_end > len(start) // 2 else start
