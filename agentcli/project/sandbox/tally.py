"""Reads from a test runner's output how many tests passed, and how many were skipped."""

import re
from typing import NamedTuple

_SKIPPED = "skipped|ignored|pending|xfailed|todo"
_COUNT = re.compile(
    rf"\b(\d{{1,9}}) (passed|passing|{_SKIPPED})\b"  # pytest, jest, vitest, mocha and cargo
    rf"|^[#ℹ] (pass|{_SKIPPED}) (\d{{1,9}})$",  # node --test
    re.MULTILINE,
)
_UNITTEST = re.compile(
    r"^Ran (\d{1,9}) tests? in .*\n\n(?:OK|FAILED|NO TESTS RAN)(.*)", re.MULTILINE
)
_UNITTEST_SKIPPED = re.compile(r"(?:skipped|expected failures)=(\d{1,9})")
_PROGRESS = re.compile(r"(?:^| )([.sxXFE]+) +\[ *\d+%\]$", re.MULTILINE)  # all that `-qq` prints
_OF_FILES = re.compile(r"^ *Test (?:Suites|Files)\b.*", re.MULTILINE)


class Tally(NamedTuple):
    passed: int
    skipped: int


def tally_of(output: str) -> Tally | None:
    """Return `None` for a command that prints no counts that we know."""
    output = _OF_FILES.sub("", output)
    if runs := _UNITTEST.findall(output):
        skipped = sum(int(count) for _, end in runs for count in _UNITTEST_SKIPPED.findall(end))
        return Tally(sum(int(count) for count, _ in runs) - skipped, skipped)
    if counts := [(int(a or d), b or c) for a, b, c, d in _COUNT.findall(output)]:
        passed = sum(count for count, word in counts if word.startswith("pass"))
        return Tally(passed, sum(count for count, _ in counts) - passed)
    if marks := "".join(_PROGRESS.findall(output)):
        return Tally(marks.count("."), marks.count("s") + marks.count("x"))
    return None
