"""Reads the errors that Node, its test runners and the compiler print, with their places."""

import re
from collections.abc import Callable, Iterator

from agentcli.base.text import one_line
from agentcli.check.spans import Span
from agentcli.languages.repairs import Failure, Observed, Place
from agentcli.project.sandbox.tally import failed_tests
from agentcli.project.sandbox.watch import Finished

MAX_LINE_LENGTH = 1000
MAX_PLACES = 12
_COLOUR = re.compile(r"\x1b?\[[\d;]+m")
_ERROR = re.compile(r"(?<![\w.(/])(\w*(?:Error|Exception))(?: \[\w+\])?: +(\S.*)")
_FIELD = re.compile(
    r"\s+()(?:(?:error|message): (?!\|-)['\"]?|(?=Cannot find module ))(.*?)['\"]?,?$"
)
_CLASS = re.compile(r"\s+(?:name: '(?P<after>\w*Error)',?|(?P<before>\w*Error) \{)")  # of a field
_FRAME = re.compile(
    r"(?:^|[\s(])(?:file://)?([^\s():]+\.(?:[cm]?[jt]sx?|vue|svelte))(?:\?\S*?)?:(\d{1,7})"
)
_COMPILER = re.compile(r"(\S+?)[(:](\d{1,7})[,:]\d+\)?(?::| -) error (TS\d+): (.*)")
_INSIDE = re.compile(r"node_modules/((?:@[\w.-]+/)?\w[\w.-]*)/(?!.*node_modules)")


def observed_in(finished: Finished, name_of: Callable[[str], str]) -> Observed:
    output = _COLOUR.sub("", finished.output)
    failures = {failure.key: failure for failure in _failures(output, name_of)}
    placed = {failure.message for failure in failures.values() if failure.places}
    # With no error to go by, each import that does not fit may be the cause.
    return Observed(
        [each for each in failures.values() if each.places or each.message not in placed]
        or [Failure("Error", "The tests fail.", is_caught=True)],
        failed=frozenset(failed_tests(output)),
        loaded=frozenset(finished.marker_text.split()),
    )


def _failures(output: str, name_of: Callable[[str], str]) -> Iterator[Failure]:
    """Node prints an uncaught error's own place some lines above it, and its stack below."""
    name, message, callee, announced = "", "", "", ""
    places, above = list[Place](), list[Place]()
    for line in (*(it[:MAX_LINE_LENGTH] for it in output.split("\n")), "Error: the end"):
        if compiled := _COMPILER.search(line):
            path, number, code, words = compiled.groups()
            yield Failure(code, words, tuple(_place(path, number, name_of)))
        elif error := _ERROR.search(line) or _FIELD.match(line):
            if name:
                yield Failure(
                    name, one_line(message, 600), tuple(places[:MAX_PLACES]), callee=callee
                )
            name, message = error[1] or announced or "Error", error[2]
            places, above, callee, announced = above, [], "", ""
        elif named := _CLASS.fullmatch(line):
            name, announced = name and (named["after"] or name), named["before"]
        elif frame := _FRAME.search(line):
            is_heading = frame[0].strip() == line.strip()
            (above if is_heading else places).extend(_place(frame[1], frame[2], name_of))
            if not (places or callee or is_heading) and (inside := _INSIDE.search(line)):
                callee = inside[1]


def _place(path: str, line: str, name_of: Callable[[str], str]) -> list[Place]:
    name = name_of(path)
    return [Place(name, Span(int(line), 0, int(line), 0))] if name else []
