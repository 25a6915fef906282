"""Finds and replaces text that a model quotes.

The quote may be indented wrongly. The new lines then get the same correction, if it is clear.
"""

import re
from itertools import islice

from agentcli.base.errors import UsageError
from agentcli.project.editing.indentation import indented_for

MAX_SHOWN_LINES = 5


def replaced(text: str, old: str, new: str) -> str:
    """Return `text` with `old` replaced by `new`. Raise unless `old` fits exactly one place."""
    lines, quoted = text.split("\n"), old.strip("\n").split("\n")
    places = _lines_at(lines, quoted, strip=True)
    if places[1:] and old[0] in " \t":  # If they differ in indentation, an exact quote picks one.
        places = _lines_at(lines, quoted, strip=False) or places
    if len(places) == 1:
        return "\n".join(_with_lines(lines, places[0], old, new))
    before = r"(?<!\w)" if old[0].isalnum() else ""
    after = r"(?!\w)" if old[-1].isalnum() else ""
    whole_words = before + re.escape(old) + after
    exact = [match.start() for match in islice(re.finditer(f"(?={whole_words})", text), 2)]
    if places or exact[1:]:
        raise UsageError("`old` fits more than one place.", "Quote more lines.")
    if not exact:
        raise UsageError("`old` is not in the file.", _nearest_line_hint(lines, quoted))
    head, tail = text[: exact[0]], text[exact[0] + len(old) :]
    margin = head.rpartition("\n")[2]
    if margin.isspace() and new and not old.startswith("\n"):  # It starts a line, in its margin.
        found = (margin + old).split("\n")
        new = "\n".join(_indented(found, old.split("\n"), new.split("\n")))
        head = head.removesuffix(margin)
    return head + new + tail


def _lines_at(lines: list[str], quoted: list[str], strip: bool) -> list[int]:
    """Return the first two places where the quote is a run of whole lines. They may overlap."""
    text, needle = (
        "\n" + "\n".join(map(str.strip, each) if strip else each) + "\n" for each in (lines, quoted)
    )
    first = text.find(needle)
    return [text.count("\n", 0, at) for at in (first, text.find(needle, first + 1)) if at >= 0]


def _with_lines(lines: list[str], first: int, old: str, new: str) -> list[str]:
    """Replace whole lines. Blank lines at either end of `old` and `new` count too."""
    quoted, body = old.strip("\n").split("\n"), new.strip("\n")
    end = first + len(quoted)
    written = _indented(lines[first:end], quoted, body.split("\n")) if body else []
    above = _added_blank_lines(_breaks_at_start(old), _breaks_at_start(new) if body else 0)
    below = _added_blank_lines(_breaks_at_start(old[::-1]), _breaks_at_start(new[::-1]))
    for _ in range(-above):
        first -= lines[first - 1 : first] == [""]
    for _ in range(-below):
        end += lines[end:-1][:1] == [""]
    return [*lines[:first], *[""] * above, *written, *[""] * below, *lines[end:]]


def _breaks_at_start(text: str) -> int:
    return len(text) - len(text.lstrip("\n"))


def _added_blank_lines(old_breaks: int, new_breaks: int) -> int:
    """A line break that `new` lacks never joins two lines."""
    return new_breaks - old_breaks if new_breaks else min(1 - old_breaks, 0)


def _indented(found: list[str], quoted: list[str], new: list[str]) -> list[str]:
    if (lines := indented_for(found, quoted, new)) is None:
        shown = "\n".join(found[:MAX_SHOWN_LINES])
        raise UsageError(
            "`old` is not indented as in the file, so it is unclear how `new` should be.",
            f"Give both with their real indentation. The file has:\n{shown}",
        )
    return lines


def _nearest_line_hint(lines: list[str], quoted: list[str]) -> str:
    from rapidfuzz import fuzz, process

    known = {line.strip() for line in lines}
    wrong = next((line.strip() for line in quoted if line.strip() not in known), "")
    near = process.extractOne(wrong[:300], known, scorer=fuzz.ratio, score_cutoff=60)
    return f"It has: {near[0]}" if near and near[0] else "Read it, and quote it exactly."
