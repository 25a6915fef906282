"""Counts the tests in the summaries of pytest and unittest."""

import re
from collections import Counter

from agentcli.languages.protocol import Tally

_PYTEST = re.compile(r"^(?:=+ )?((?:\d|no tests)[\w ,/()]*) in \d[\d.]* ?s", re.MULTILINE)
_UNITTEST = re.compile(r"^Ran (\d+) tests? in .*\n+([A-Z ]+)(.*)", re.MULTILINE)
_PROGRESS = re.compile(
    r"^(?:\S+\.py )?([.sxXFE]+) +\[ *\d+%\]$", re.MULTILINE
)  # all that -qq prints


def tally_of(output: str) -> Tally | None:
    """Return `None` if the output has no summary, as with a plain script."""
    tallies = [*map(_of_pytest, _PYTEST.findall(output))]
    tallies += (_of_unittest(int(ran), rest) for ran, _, rest in _UNITTEST.findall(output))
    if not tallies and (marks := Counter("".join(_PROGRESS.findall(output)))):
        return Tally(marks["."], marks["F"] + marks["E"], marks["s"] + marks["x"])
    known = list(filter(None, tallies))
    return Tally(*map(sum, zip(*known, strict=True))) if known else None


def _of_pytest(summary: str) -> Tally | None:
    counts = Counter({word: int(number) for number, word in re.findall(r"(\d+) (\w+)", summary)})
    failed = counts["failed"] + counts["error"] + counts["errors"]
    tally = Tally(
        counts["passed"] + counts["xpassed"], failed, counts["skipped"] + counts["xfailed"]
    )
    return tally if any(tally) or re.search("no tests|collected|deselected", summary) else None


def _of_unittest(ran: int, details: str) -> Tally:
    pairs = re.findall(r"([a-z][a-z ]*)=(\d+)", details)
    counts = Counter({words: int(number) for words, number in pairs})
    failed = counts["failures"] + counts["errors"]
    skipped = counts["skipped"] + counts["expected failures"]
    return Tally(max(ran - failed - skipped, 0), failed, skipped)
