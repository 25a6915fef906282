"""Joins a prefill to the model's continuation of it, and judges whether that is one.

A server may echo the start, close the turn so that the model begins afresh, or send nothing.
"""

import re
from collections import Counter

from agentcli.base.markdown import code_blocks

FENCE = re.compile(r"^ {0,3}(?:```|~~~).*\n", re.MULTILINE)
CLOSING = "\n```\n"
DEFINITION = re.compile(r"^(?:async def|def|class) (\w+)", re.MULTILINE)
_OPENING_FENCE = re.compile(r"^ {0,3}(?:```|~~~)\w", re.MULTILINE)
_ANY_FENCE = re.compile(r"^[ >]*(?:```|~~~)", re.MULTILINE)
_BEGUN_FUNCTION = re.compile(r"(?<=\n)(?:def|function)(?: [\w$]+)?\Z")
_NEW_PROGRAM = re.compile(r"\s*(?:```\w|(?:from|import|def|function|export) )")
_GOES_ON = ("(", "[", ".", "=")  # A name that was followed by one of these must be so again.


def joined(start: str, reply: str) -> str:
    """Return the whole answer, given its start and the reply that should continue it."""
    if reply.lstrip().startswith(start.strip()):
        return reply.strip()
    if _NEW_PROGRAM.match(reply):
        start = _BEGUN_FUNCTION.sub("", start)
    first_fence = _ANY_FENCE.search(reply)
    is_only_opening = FENCE.match(start) and (start.endswith("\n") or start.count("\n") == 1)
    if is_only_opening and first_fence and _OPENING_FENCE.match(reply, first_fence.start()):
        return reply.strip()  # It began again, so the start is not needed.
    return (start + reply).rstrip()


def is_closed(answer: str) -> bool:
    """Return whether every code fence that the answer opens is closed."""
    return len(_ANY_FENCE.findall(answer)) % 2 == 0


def is_continuation(original: str, start: str, rest: str, answer: str) -> bool:
    """Return whether `answer` goes on from `start` without being cut off or doubled.

    `rest` is what followed in the `original` answer.
    """
    if not answer.startswith(start) or (is_closed(original) and not is_closed(answer)):
        return False
    expected, found = rest.lstrip(" ")[:1], answer[len(start) :].lstrip(" ")[:1]
    if expected in _GOES_ON and found != expected:
        return False
    before, after = _code_lines(original), _code_lines(answer)
    kept = _code_lines(start)
    has_lost_code = len(before) > len(kept) and len(after) <= len(kept)
    is_doubled = any(after.count(line) > max(before.count(line), 1) for line in kept[:1])
    old, new = (Counter(DEFINITION.findall(text)) for text in (original, answer))
    keeps_definitions = all(new[name] == count for name, count in old.items())
    return keeps_definitions and not has_lost_code and not is_doubled


def _code_lines(answer: str) -> list[str]:
    lines = (line for block in code_blocks(answer) for line in block.code.split("\n"))
    return [line for line in lines if line.strip()]
