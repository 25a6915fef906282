"""Makes lists of edits in a text."""

from bisect import bisect_left, insort
from collections.abc import Iterable, Mapping, Sequence
from itertools import accumulate

from agentcli.check.findings import Finding
from agentcli.check.spans import Span, TextEdit


class EditedText:
    """A text with edits made in it. The edits must not overlap, and equal ones count once."""

    def __init__(self, original: str, edits: Iterable[TextEdit]) -> None:
        starts = _line_starts(original)
        self._edits = sorted(dict.fromkeys(edits), key=lambda edit: edit.span)
        parts: list[str] = []
        self.written: list[range] = []  # where the text of each edit now stands
        copied = length = 0
        for edit in self._edits:
            start, end = _offsets(edit.span, starts)
            parts += original[copied:start], edit.text
            length += start - copied + len(edit.text)
            self.written.append(range(length - len(edit.text), length))
            copied = end
        self.text = "".join([*parts, original[copied:]])
        self._starts = _line_starts(self.text)

    def writer_of(self, span: Span) -> TextEdit | None:
        """Return the edit that wrote the end of a span of the new text."""
        end = _offsets(span, self._starts)[1]
        index = bisect_left(self.written, end, key=lambda written: written.stop)
        is_inside = index < len(self.written) and end - 1 in self.written[index]
        return self._edits[index] if is_inside else None

    def replacer_of(self, span: Span) -> TextEdit | None:
        """Return the edit that replaced the end of a span of the original."""
        index = bisect_left(self._edits, span[2:], key=lambda edit: edit.span[2:])
        return next((it for it in self._edits[index : index + 1] if it.span[:2] < span[2:]), None)


def without_overlaps(
    edits: Mapping[Finding, Sequence[TextEdit]],
) -> dict[Finding, Sequence[TextEdit]]:
    """Leave out each fix that overlaps an earlier one. Fixes may share an edit."""
    kept: dict[Finding, Sequence[TextEdit]] = {}
    taken: list[TextEdit] = []  # in order, so that only an edit's neighbours can overlap it
    for finding, own in edits.items():
        if not any(_overlaps(edit, taken) for edit in own):
            kept[finding] = own
            for edit in own:
                insort(taken, edit)
    return kept


def _overlaps(edit: TextEdit, taken: list[TextEdit]) -> bool:
    index = bisect_left(taken, edit)
    return any(
        other != edit and other.span[:2] < edit.span[2:] and edit.span[:2] < other.span[2:]
        for other in taken[max(index - 1, 0) : index + 1]
    )


def _line_starts(text: str) -> list[int]:
    return [0, *accumulate(len(line) + 1 for line in text.split("\n"))]


def _offsets(span: Span, starts: list[int]) -> tuple[int, int]:
    return starts[span.line - 1] + span.column, starts[span.end_line - 1] + span.end_column
