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
