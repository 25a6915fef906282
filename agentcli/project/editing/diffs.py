"""Compares two lists of lines, and stays fast on long, repetitive files."""

from collections.abc import Iterator
from difflib import SequenceMatcher
from typing import Any

from agentcli.base.secrets import starred

LONG_FILE_LINES = 2000


class LineMatcher(SequenceMatcher[str]):
    """A `SequenceMatcher` that uses Levenshtein edits for long files.

    difflib's matches are easier to read, but take quadratic time.
    """

    def __init__(self, old: list[str], new: list[str]) -> None:
        is_long = max(len(old), len(new)) > LONG_FILE_LINES
        self._long = (old, new) if is_long else None
        super().__init__(None, [] if is_long else old, [] if is_long else new)

    def get_opcodes(self) -> list[Any]:
        if not self._long:
            return super().get_opcodes()
        from rapidfuzz.distance import Levenshtein

        return Levenshtein.opcodes(*self._long, score_hint=1).as_list()


class Alignment:
    """Finds the lines of one version in another. A range that has changed has no place there."""

    def __init__(self, old: list[str], new: list[str]) -> None:
        # The two ends count as lines, so that every range has a neighbour on each side.
        opcodes = LineMatcher(["<", *old, ">"], ["<", *new, ">"]).get_opcodes()
        self._blocks = {
            line - 1: (first, start - first)
            for kind, first, last, start, _ in opcodes
            for line in range(first, last)
            if kind == "equal"
        }

    def place_with_neighbours(self, first: int, last: int) -> int | None:
        return self._place(first, first - 1, last)

    def place(self, first: int, last: int) -> int | None:
        """An empty range needs only one of its neighbours."""
        if first < last:
            return self._place(first, first, last - 1)
        after_line = self._place(first, first - 1, first - 1)
        return self._place(first, first, first) if after_line is None else after_line

    def _place(self, line: int, top: int, bottom: int) -> int | None:
        block = self._blocks.get(top)
        return line + block[1] if block and block == self._blocks.get(bottom) else None


def changed_ranges(old: list[str], new: list[str]) -> list[tuple[int, int, int, int]]:
    """Return each range of old lines with the range of new ones that takes its place."""
    return [opcode[1:] for opcode in LineMatcher(old, new).get_opcodes() if opcode[0] != "equal"]


def hunks(old: list[str], new: list[str]) -> Iterator[str]:
    """Yield the lines of a unified diff, without the file header and without secrets."""
    groups = LineMatcher(old, new).get_grouped_opcodes()
    old, new = _starred(old), _starred(new)
    for group in groups:
        first, last = group[0], group[-1]
        yield f"@@ -{_span(first[1], last[2])} +{_span(first[3], last[4])} @@\n"
        for kind, old_start, old_end, new_start, new_end in group:
            if kind == "equal":
                yield from (f" {line}" for line in old[old_start:old_end])
            else:
                yield from (f"-{line}" for line in old[old_start:old_end])
                yield from (f"+{line}" for line in new[new_start:new_end])


def _starred(lines: list[str]) -> list[str]:
    shown = starred("\n".join(line.removesuffix("\n") for line in lines)).split("\n")
    return [text + "\n" * line.endswith("\n") for text, line in zip(shown, lines, strict=False)]


def _span(start: int, end: int) -> str:
    length = end - start
    return str(end) if length == 1 else f"{start + bool(length)},{length}"
