"""Tells what a run of tests shows, beyond an exit code that may be another command's."""

import re
import shlex
from collections import Counter
from collections.abc import Iterable
from typing import NamedTuple

from agentcli.base.text import plural
from agentcli.project.sandbox.watch import Finished

_PYTEST = re.compile(r"^(?:=+ )?((?:\d|no tests)[\w ,/()]*) in \d[\d.]* ?s", re.MULTILINE)
_UNITTEST = re.compile(r"^Ran (\d+) tests? in .*\n+([A-Z ]+)(.*)", re.MULTILINE)
_PROGRESS = re.compile(
    r"^(?:\S+\.py )?([.sxXFE]+) +\[ *\d+%\]$", re.MULTILINE
)  # all that -qq prints
_OTHER_RUNNERS = re.compile(
    r"^(?: *Tests:? +(?=\d)|test result: )(.*)"  # jest, vitest and cargo
    r"|^ +(\d+ (?:passing|failing|pending))\b"  # mocha
    r"|^ +(\d+ )tests? (passed|failed|skipped|todo)$",  # ava
    re.MULTILINE,
)
_NODE = re.compile(r"^[#ℹ] (pass|fail|skipped|todo) +(\d+)$", re.MULTILINE)
_FAILED_TEST = re.compile(
    r"^(?:(?:FAILED|ERROR) (\S+?\.py(?:::[^\s\[]+(?:\[.*?\])?)?)(?: - .*)?"  # pytest
    r"|(?:FAIL|ERROR): (\w+ \(.*\))"  # unittest
    r"| +● ((?!Console$).+)| FAIL  (.+ > .+)"  # jest and vitest
    r"|not ok \d+ - (?!.* # TODO)(.+?)(?: # time=.*)?"  # node and tap
    r"|test (\S+) \.\.\. FAILED)$",  # cargo
    re.MULTILINE,
)
_PYTEST_REPORT = re.compile(
    r"^_+ (?:ERROR at \w+ of )?(.+?) _+\n(?:(?!_+ .+ _+$|={3,} ).*\n)*+", re.MULTILINE
)
_STOPPED_EARLY = re.compile(r"^!+ (?:stopping after|Interrupted|xdist\.)", re.MULTILINE)
_GOES_ON = re.compile(r"[|;\n]|(?<![&<>])&(?![&>])")  # after a command that has failed
_OUTCOMES = ("pass|xpass", "fail|error", "skip|xfail|ignored|pending|todo")


class Tally(NamedTuple):
    passed: int
    failed: int
    skipped: int


def tally_of(output: str) -> Tally | None:
    """Return `None` if the output has no summary, as with a plain script."""
    tallies = [*map(_of_pytest, _PYTEST.findall(output))]
    tallies += (_of_unittest(int(ran), rest) for ran, _, rest in _UNITTEST.findall(output))
    lines = [*map("".join, _OTHER_RUNNERS.findall(output))]
    lines += (f"{count} {word}" for word, count in _NODE.findall(output))
    tallies += map(_of_words, lines)
    if not tallies and (marks := Counter("".join(_PROGRESS.findall(output)))):
        return Tally(marks["."], marks["F"] + marks["E"], marks["s"] + marks["x"])
    known = list(filter(None, tallies))
    return Tally(*map(sum, zip(*known, strict=True))) if known else None


def failed_tests(output: str) -> list[str]:
    return list(dict.fromkeys(map("".join, _FAILED_TEST.findall(output))))


def without_reports(output: str, tests: Iterable[str]) -> str:
    """Leave out what pytest says of these tests."""
    titles = {test.partition("::")[2].replace("::", ".") for test in tests}
    return _PYTEST_REPORT.sub(lambda report: "" if report[1] in titles else report[0], output)


def only_old_failures(finished: Finished, first: Finished) -> bool:
    """Return whether all tests have run, and each that fails is known to have failed at first."""
    tally, before = tally_of(finished.output), tally_of(first.output)
    if not (tally and before) or finished.stopped or _STOPPED_EARLY.search(finished.output):
        return False
    names = failed_tests(finished.output)
    are_known = 0 < tally.failed <= len(names) and set(names) <= set(failed_tests(first.output))
    has_all = sum(tally) >= sum(before) and tally.skipped <= before.skipped
    return are_known and has_all and tally.passed >= max(before.passed, 1)


def has_failed(finished: Finished, tally: Tally | None) -> bool:
    """A pipe or `|| true` hides the exit code, but not the summary."""
    return bool(finished.code or finished.stopped or (tally and tally.failed))


def why_unproven(command: str, tally: Tally | None, earlier: Tally | None) -> str:
    """Return why a run that has not failed still proves nothing, or ""."""
    if not tally:
        return "Join its parts with &&, so a failure shows." if hides_failures(command) else ""
    if not tally.passed:
        return "No test ran to its end."
    more = tally.skipped - earlier.skipped if earlier else 0
    return f"The edits skip {plural(more, 'more test')}." if more > 0 else ""


def hides_failures(command: str) -> bool:
    """Return whether the exit code may be that of another part, as with `| tee` or `|| true`."""
    words = shlex.shlex(command.strip(), punctuation_chars="|;&<>\n")
    words.whitespace, words.whitespace_split = " \t\r", True
    try:
        return any(_GOES_ON.search(word) for word in words if not word.strip("|;&<>\n"))
    except ValueError:  # A quote is not closed.
        return True


def _of_words(summary: str) -> Tally:
    counts = (re.findall(rf"(\d{{1,9}}) (?:{words})", summary) for words in _OUTCOMES)
    return Tally(*(sum(map(int, numbers)) for numbers in counts))


def _of_pytest(summary: str) -> Tally | None:
    tally = _of_words(summary)
    return tally if any(tally) or re.search("no tests|collected|deselected", summary) else None


def _of_unittest(ran: int, details: str) -> Tally:
    pairs = re.findall(r"([a-z][a-z ]*)=(\d+)", details)
    counts = Counter({words: int(number) for words, number in pairs})
    failed = counts["failures"] + counts["errors"]
    skipped = counts["skipped"] + counts["expected failures"]
    return Tally(max(ran - failed - skipped, 0), failed, skipped)
