"""Shows a finding's line of source, with its name marked underneath."""

import re

from rich.cells import cell_len

from agentcli.base.text import printable
from agentcli.check.findings import Finding
from agentcli.frontends.ui.screen import Span

_MIN_WIDTH = 20
_TAB = "    "


def excerpt(finding: Finding, line: str, width: int, style: str) -> list[list[Span]]:
    """Return two rows that fit `width` columns: the source, and the marks with the kind."""
    number = f"{finding.line:>5} | "
    margin = "| ".rjust(len(number))
    room = max(width - len(number) - 1, _MIN_WIDTH)
    before, marked, after = _split(finding, line, room)
    label = f" {finding.kind}"
    room_to_mark = max(room - len(label), _MIN_WIDTH // 2)
    if cell_len(marked) > room_to_mark:
        before, marked, after = before and "…", _start_of(marked, room_to_mark - 1), ""
    before = _end_of(before, room_to_mark - cell_len(marked))
    after = _start_of(after, room - cell_len(before + marked))
    marks = "^" * max(cell_len(marked), 1)
    return [
        [(number, "dim"), before, (marked, "bold"), after],
        [(margin, "dim"), " " * cell_len(before), (marks + label, style)],
    ]


def _split(finding: Finding, line: str, room: int) -> tuple[str, str, str]:
    """Return the visible text before the finding's span, in it, and after it."""
    span = finding.span
    start, end = span.column, span.end_column if span.end_line == span.line else len(line)
    if end <= start:  # The finding is about the whole line.
        start, end = len(line) - len(line.lstrip()), len(line)
    reach = room * 4  # A line of data may hold megabytes, and thousands of findings.
    before = line[max(start - reach, 0) : start]
    marked, after = line[start : min(end, start + reach)], line[end : end + reach]
    return _visible(before).lstrip(), _visible(marked), _visible(after).rstrip()


def _visible(text: str) -> str:
    return re.sub("[\u2028\u2029]", " ", printable(text)).replace("\t", _TAB)


def _start_of(text: str, width: int) -> str:
    """Cut the end off a text that is wider than `width` columns."""
    if cell_len(text) <= width:
        return text
    while text and cell_len(text) >= width:
        text = text[:-1]
    return text + "…" if width > 0 else ""


def _end_of(text: str, width: int) -> str:
    """Cut the start off a text that is wider than `width` columns."""
    return _start_of(text[::-1], width)[::-1]
