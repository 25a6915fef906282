"""Finds and replaces text that a model quotes.

The quote may be indented wrongly. The new lines then get the same correction, if it is clear.
"""

import re
from collections import Counter
from collections.abc import Callable, Iterator
from itertools import islice

from agentcli.base.errors import UsageError
from agentcli.base.text import listed, numbered
from agentcli.project.editing.indentation import readings

MAX_SHOWN_LINES = 5
MAX_NEAR_LINES = 12


def replaced(text: str, old: str, new: str, is_valid: Callable[[str], bool] = bool) -> str:
    """Return `text` with `old` replaced by `new`. Raise unless `old` fits exactly one place.

    If the indentation of `new` can be read in two ways, only one result may be valid.
    """
    lines, quoted = text.split("\n"), old.strip("\n").split("\n")
    places = _lines_at(lines, quoted, strip=True)
    if places[1:] and old[0] in " \t":  # If they differ in indentation, an exact quote picks one.
        places = _lines_at(lines, quoted, strip=False) or places
    if len(places) == 1:
        first, results = places[0], list(_with_lines(lines, places[0], old, new))
    else:
        exact = [it.start() for it in islice(re.finditer(f"(?={whole_words(old)})", text), 2)]
        if places or exact[1:]:
            raise _ambiguity(text, quoted)
        if not exact:
            raise UsageError("`old` is not in the file.", _nearest_lines(lines, quoted))
        first, results = text.count("\n", 0, exact[0]), list(_with_part(text, exact[0], old, new))
    results = list(filter(is_valid, results)) if results[1:] else results
    if len(results) != 1:
        shown = "\n".join(lines[first:][: min(len(quoted), MAX_SHOWN_LINES)])
        raise UsageError(
            "`old` is not indented as in the file, so it is unclear how `new` should be.",
            f"Give both with their real indentation. The file has:\n{shown}",
        )
    return results[0]


def whole_words(text: str) -> str:
    """Return a pattern for the text where it is no part of a longer word or number."""
    before = r"(?<!\w)(?<!\d\.)" if text[0].isdigit() else r"(?<!\w)" * f"_{text[0]}".isidentifier()
    return before + re.escape(text) + r"(?!\w)" * f"_{text[-1]}".isidentifier()


def _lines_at(lines: list[str], quoted: list[str], strip: bool) -> list[int]:
    """Return the first two places where the quote is a run of whole lines. They may overlap."""
    text, needle = (
        "\n" + "\n".join(map(str.strip, each) if strip else each) + "\n" for each in (lines, quoted)
    )
    first = text.find(needle)
    return [text.count("\n", 0, at) for at in (first, text.find(needle, first + 1)) if at >= 0]


def _with_part(text: str, start: int, old: str, new: str) -> Iterator[str]:
    head, tail = text[:start], text[start + len(old) :]
    margin = head.rpartition("\n")[2]
    if not (margin.isspace() and new) or old.startswith("\n"):
        yield head + new + tail
        return
    for lines in readings((margin + old).split("\n"), old.split("\n"), new.split("\n")):
        yield head.removesuffix(margin) + "\n".join(lines) + tail


def _with_lines(lines: list[str], first: int, old: str, new: str) -> Iterator[str]:
    """Replace whole lines. Blank lines at either end of `old` and `new` count too."""
    quoted, body = old.strip("\n").split("\n"), new.strip("\n")
    found = lines[first : (end := first + len(quoted))]
    if body and quoted[-1] == quoted[-1].rstrip() and body == body.rstrip():
        body += found[-1][len(found[-1].rstrip()) :]  # In Markdown, those spaces break the line.
    above = _added_blank_lines(_breaks_at_start(old), _breaks_at_start(new) if body else 0)
    below = _added_blank_lines(_breaks_at_start(old[::-1]), _breaks_at_start(new[::-1]))
    for _ in range(-above):
        first -= lines[first - 1 : first] == [""]
    for _ in range(-below):
        end += lines[end:-1][:1] == [""]
    for written in readings(found, quoted, body.split("\n")) if body else [[]]:
        yield "\n".join([*lines[:first], *[""] * above, *written, *[""] * below, *lines[end:]])


def _breaks_at_start(text: str) -> int:
    return len(text) - len(text.lstrip("\n"))


def _added_blank_lines(old_breaks: int, new_breaks: int) -> int:
    """A line break that `new` lacks never joins two lines."""
    return new_breaks - old_breaks if new_breaks else min(1 - old_breaks, 0)


def _nearest_lines(lines: list[str], quoted: list[str]) -> str:
    """Show the place that is most like the quote."""
    from rapidfuzz import fuzz, process

    stripped, votes = [line.strip()[:300] for line in lines], Counter[int]()
    copies = Counter(stripped)  # A line that stands in many places tells little.
    for offset, line in enumerate(quoted[:MAX_NEAR_LINES]):
        alike = process.extract(line.strip()[:300], stripped, scorer=fuzz.ratio, score_cutoff=60)
        for text, score, index in alike:
            votes[max(index - offset, 0)] += int(score) * len(line.strip()) // copies[text]
    if not +votes:
        return "Read it, and quote it exactly."
    first = votes.most_common(1)[0][0]
    shown = numbered(lines, first, first + min(len(quoted) + 1, MAX_NEAR_LINES))
    return f"The nearest lines, each after its number:\n{shown}"


def _ambiguity(text: str, quoted: list[str]) -> UsageError:
    first = max(map(str.strip, quoted), key=len)
    numbers = [str(at) for at, line in enumerate(text.split("\n"), 1) if first in line]
    return UsageError(
        "`old` fits more than one place.", f"Quote more lines. See lines {listed(numbers, 8)}."
    )
