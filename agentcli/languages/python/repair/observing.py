"""Reads a run of tests: the witness's log, and what was printed."""

import re
from collections.abc import Callable, Iterator
from contextlib import suppress

import msgspec
from msgspec import Struct, structs

from agentcli.base.secrets import hide_secrets
from agentcli.base.text import one_line
from agentcli.check.findings import Finding
from agentcli.check.spans import Span
from agentcli.languages.python.running.failures import places_in
from agentcli.languages.repairs import Failure, Observed, Place
from agentcli.project.sandbox.tally import failed_tests
from agentcli.project.sandbox.watch import Finished

MAX_LINE_LENGTH = 600
MAX_MESSAGE_LENGTH = 1000
_ERROR = re.compile(r"(?:E {1,8})?(?:\w+\.)*(\w*(?:Error|Exception|Warning)\b|assert\b):? ?(.*)")
_DEPRECATION = re.compile(
    r"\s*(\S.*?\.py):(\d{1,9}): (\w*(?:Deprecat|Future|Removed|Moved|Legacy|\d)\w*Warning): (.*)"
)
_ADDRESS = re.compile(r" at 0x[0-9a-fA-F]+| \([^()]*[/\\][^()]*\.(?:py|so|pyd)\)")  # mere noise


class _Record(Struct):
    passed: str | None = None
    failed: str | None = None
    skipped: str | None = None
    loaded: str | None = None
    error: Failure | None = None


def observed_in(finished: Finished, name_of: Callable[[str], str]) -> Observed:
    """`name_of` gives the name of the document at a path, or ""."""
    records = list(_records(finished.marker_text))
    errors = [record.error for record in records if record.error]
    if all(error.is_caught for error in errors):  # The witness has not seen what ended the run.
        errors = [*_printed_errors(finished.output, name_of), *errors]

    def all_of(field: str) -> frozenset[str]:
        return frozenset(getattr(record, field) for record in records) - {None}

    failed = all_of("failed") or frozenset(failed_tests(finished.output))
    return Observed(
        _merged([_cleaned(error, name_of) for error in errors]),
        all_of("passed") - failed,
        failed,
        all_of("skipped"),
        list(dict.fromkeys(_warnings(finished.output, name_of))),
        all_of("loaded"),
    )


def _records(log: str) -> Iterator[_Record]:
    for line in log.splitlines():
        with suppress(ValueError):  # A run that is stopped may leave half a line.
            yield msgspec.json.decode(line, type=_Record)


def _cleaned(error: Failure, name_of: Callable[[str], str]) -> Failure:
    places = (Place(name_of(place.path), place.span) for place in error.places)
    message = one_line(hide_secrets(_ADDRESS.sub("", error.message)), MAX_MESSAGE_LENGTH)
    return structs.replace(error, message=message, places=tuple(it for it in places if it.path))


def _merged(errors: list[Failure]) -> list[Failure]:
    """Return each error once, with all its tests. Those that were caught come last."""
    merged: dict[object, Failure] = {}
    for error in sorted(errors, key=lambda error: (error.is_caught, not error.values)):
        first = merged.setdefault(error.key, error)
        tests = tuple(dict.fromkeys([*first.tests, *error.tests]))
        merged[error.key] = structs.replace(first, tests=tests)
    return list(merged.values())


def _printed_errors(output: str, name_of: Callable[[str], str]) -> Iterator[Failure]:
    places: list[Place] = []
    for line in _lines(output):
        if _DEPRECATION.match(line):
            continue
        if found := [(path, number) for path, number in places_in(line) if name_of(path)]:
            path, number = found[0]
            places.insert(0, Place(path, Span(number, 0, number, 0)))
        elif places and (error := _ERROR.match(line)):
            name = "AssertionError" if error[1] == "assert" else error[1]
            yield Failure(name, error[2], tuple(places))
            places = []


def _warnings(output: str, name_of: Callable[[str], str]) -> Iterator[Finding]:
    for warning in filter(None, map(_DEPRECATION.match, _lines(output))):
        path, number, name, words = warning.groups()
        if path := name_of(path):
            span = Span(int(number), 0, int(number), 0)
            yield Finding(path, span, name, "deprecated", "warning", f"{name}: {words}")


def _lines(output: str) -> Iterator[str]:
    return (line[:MAX_LINE_LENGTH] for line in output.split("\n"))
