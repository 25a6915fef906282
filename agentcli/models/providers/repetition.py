"""Stops a model that repeats itself or never ends, which on a laptop could take an hour."""

import re
import time
from contextlib import closing

from agentcli.models.providers.base import Provider, Reply, ReplyStream, Request, Text

WINDOW = 1500  # characters
CODE_WINDOW = 750  # for an answer that is one block of code, and so has no tables
MIN_REPEATS = 6
LONG_WINDOW = 4500  # for whole functions and paragraphs, repeated word for word
MIN_LONG_REPEATS = 3
_CHECK_EVERY = 100
_EDGE = 10  # The window's ends may cut a number in two.
_NUMBER = re.compile(r"\d{1,9}")


def bounded_stream(provider: Provider, request: Request) -> ReplyStream:
    """Stream a reply, but stop it if its text keeps repeating or its time runs out."""
    detector, deadline = _RepetitionDetector(CODE_WINDOW if request.stop else WINDOW), None
    written: list[str] = []
    with closing(provider.stream(request)) as stream:  # Closing it stops the model.
        while True:
            try:
                piece = next(stream)
            except StopIteration as end:
                reply: Reply = end.value
                return reply
            if isinstance(piece, Text) and detector.is_stuck_after(piece.text):
                return Reply("".join(written), is_runaway=True)
            written += [piece.text] if isinstance(piece, Text) else []
            yield piece
            deadline = deadline or time.monotonic() + provider.settings.reply_timeout
            if time.monotonic() > deadline:
                return Reply("".join(written), hit_deadline=True)


class _RepetitionDetector:
    def __init__(self, window: int) -> None:
        self._window = window
        self._tail = ""
        self._unchecked = 0

    def is_stuck_after(self, text: str) -> bool:
        self._tail = (self._tail + text)[-LONG_WINDOW:]
        self._unchecked += len(text)
        if len(self._tail) < self._window or self._unchecked < _CHECK_EVERY:
            return False
        self._unchecked = 0
        if len(self._tail) == LONG_WINDOW and _repeats(self._tail, LONG_WINDOW // MIN_LONG_REPEATS):
            return True
        ends = {size: self._tail[-size:] for size in (self._window, WINDOW)}
        return any(
            len(end) == size and _repeats(_without_counting(end)[_EDGE:-_EDGE], size // MIN_REPEATS)
            for size, end in ends.items()
        )


def _repeats(text: str, longest_period: int) -> bool:
    """Return whether the text is one repeated part of at most `longest_period` characters."""
    period = text.find(text[: len(text) // 2], 1)
    return 0 < period <= longest_period and text[period:] == text[:-period]


def _without_counting(text: str) -> str:
    """Replace consecutive numbers with 0, so that a loop that counts also looks repetitive."""
    numbers = set(map(int, _NUMBER.findall(text)))
    return _NUMBER.sub(
        lambda found: "0" if numbers & {int(found[0]) - 1, int(found[0]) + 1} else found[0], text
    )
