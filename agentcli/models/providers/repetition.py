"""Stops a model that repeats itself or never ends, which on a laptop could take an hour."""

import re
import time
from collections.abc import Generator
from contextlib import closing
from dataclasses import replace

from agentcli.base.messages import Usage
from agentcli.models.providers.base import (
    Piece,
    Pieces,
    Provider,
    Reply,
    ReplyStream,
    Request,
    Text,
    Thinking,
)
from agentcli.models.providers.stopping import StopFilter

WINDOW = 1500  # characters
CODE_WINDOW = 750  # for an answer that is one block of code, and so has no tables
MIN_REPEATS = 6
LONG_WINDOW = 4500  # for whole functions and paragraphs, repeated word for word
MIN_LONG_REPEATS = 3
_CHECK_EVERY = 100
_EDGE = 10  # The window's ends may cut a number in two.
_NUMBER = re.compile(r"\d{1,9}")


def bounded_stream(provider: Provider, request: Request) -> ReplyStream:
    """Stream a reply. End it at the request's limits, or if it loops or its time runs out."""
    guard, deadline = _Guard(request), None
    with closing(Pieces(provider.stream(request))) as pieces:  # Closing it stops the model.
        for piece in pieces:
            reply = yield from guard.take(piece)
            deadline = deadline or time.monotonic() + provider.settings.reply_timeout
            if reply is None and time.monotonic() > deadline:
                reply = replace(guard.so_far(), hit_deadline=True)
            if reply is not None:
                break
        else:
            reply = pieces.reply
    if guard.stop.held:
        yield Text(guard.stop.held)
    return reply


class _Guard:
    """Follows one reply, and tells when it must end."""

    def __init__(self, request: Request) -> None:
        self.stop = StopFilter(request.stops)
        self._max_tokens = request.max_tokens
        self._in_text = _RepetitionDetector(CODE_WINDOW if request.stops else WINDOW)
        self._in_thought = _RepetitionDetector(WINDOW)
        self._written: list[str] = []
        self._pieces = 0  # Each is at least one token.
        self._thought = False

    def take(self, piece: Piece) -> Generator[Piece, None, Reply | None]:
        """Yield what may be shown of the piece. Return the reply if it ends here."""
        if self._pieces >= self._max_tokens:
            return replace(self.so_far(), hit_limit=True)
        self._pieces += 1
        if isinstance(piece, Text):
            if text := self.stop.feed(piece.text):
                self._written.append(text)
                yield Text(text)
            if self.stop.has_stopped:
                return self.so_far()
            is_stuck = self._in_text.is_stuck_after(piece.text)
        else:
            yield piece
            self._thought |= isinstance(piece, Thinking)
            is_stuck = isinstance(piece, Thinking) and self._in_thought.is_stuck_after(piece.text)
        # A loop before any text leaves an empty reply, which is asked for again without thinking.
        return replace(self.so_far(), is_runaway=bool(self._written)) if is_stuck else None

    def so_far(self) -> Reply:
        text = "".join(self._written) + self.stop.held
        return Reply(text, usage=Usage(0, self._pieces), thought=self._thought)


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
