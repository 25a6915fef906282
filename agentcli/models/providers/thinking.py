"""Keeps the reasoning that a model writes between <think> tags out of its answer."""

import re
from collections.abc import Iterator

from agentcli.models.providers.base import Piece, Retraction, Text, Thinking

_OPEN, _CLOSE = "<think>", "</think>"
_TAG = re.compile(r"</?think>")


class ThinkFilter:
    """Splits streamed text into reasoning and answer.

    Only the start of a reply can be reasoning. Later tags are part of the answer.
    """

    def __init__(self) -> None:
        self.thought = False
        self._pending = ""
        self._answer = ""
        self._inside = False
        self._settled = False

    def feed(self, chunk: str) -> Iterator[Piece]:
        """Add a chunk and yield its pieces. Hold back an ending that may be part of a tag."""
        self._pending += chunk
        while not self._settled and (tag := _TAG.search(self._pending)):
            yield from self._emit(tag.start())
            yield from self._take_tag(tag[0])
        tail = self._pending[self._pending.rfind("<") :]
        is_part_of_tag = not self._settled and (_OPEN.startswith(tail) or _CLOSE.startswith(tail))
        yield from self._emit(len(self._pending) - (len(tail) if is_part_of_tag else 0))

    def finish(self) -> Iterator[Piece]:
        """Yield the text that is still held back."""
        yield from self._emit(len(self._pending))

    def _take_tag(self, tag: str) -> Iterator[Piece]:
        if self._inside:
            self._inside = tag == _OPEN
        elif tag == _OPEN and not self._answer.strip():
            self._inside = self.thought = True
        elif tag == _CLOSE and not self.thought and not self._in_code():
            self._answer, self.thought = "", True  # The chat template wrote the opening tag.
            yield Retraction()
        else:
            self._settled = True
            return
        self._pending = self._pending.removeprefix(tag)

    def _in_code(self) -> bool:
        return self._answer.count("`") % 2 == 1

    def _emit(self, end: int) -> Iterator[Piece]:
        text, self._pending = self._pending[:end], self._pending[end:]
        if text and self._inside:
            yield Thinking(text)
        elif text:
            self._answer += text
            yield Text(text)
