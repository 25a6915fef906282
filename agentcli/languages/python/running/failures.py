"""Reads the output of a failed test run."""

import re
from collections.abc import Iterator

from agentcli.base.regex import lazy_regex

MAX_FAILURES = 2
MAX_LINES = 30
MAX_LINE_LENGTH = 250
_PYTEST_CASE = lazy_regex(r"^_+ .+? _+\n((?:(?!_+ .+ _+$|[=-]{3,} ).*\n)*+)", re.MULTILINE)
_PLACE = lazy_regex(r'^(?:([^\s:"][^:"\n]{0,300}\.py):(\d+):|\s*File "(.+?)", line (\d+))', re.M)
_FOREIGN_FRAME = lazy_regex(
    r'^(?: *File ")?[^\n"]*?(?:-packages|lib/python3\.\d+|<frozen )\S.*\n(?: {4}.*\n)*', re.M
)
_NOISE = lazy_regex(
    r"^(?:\s*[\^~]*|[=-]{20,}|E(?: +(?:Use -v|Full diff|\? ).*)?|Ran \d+ test.*)\n", re.M
)


def in_brief(output: str) -> str:
    """Return the first failures in the output, without the frames inside libraries."""
    output = "\n".join(line[:MAX_LINE_LENGTH] for line in output.split("\n"))
    cases = _PYTEST_CASE.findall(f"{output}\n")[:MAX_FAILURES]
    text = "".join(cases) or f"{output}\n"
    lines = _NOISE.sub("", _FOREIGN_FRAME.sub("", text)).splitlines()
    return "\n".join(lines[:MAX_LINES] if cases else lines[-MAX_LINES:])


def places_in(traceback: str) -> Iterator[tuple[str, int]]:
    """Yield each file name and line number in a traceback."""
    for name, line, quoted_name, quoted_line in _PLACE.findall(traceback):
        yield name or quoted_name, int((line or quoted_line)[:9])
