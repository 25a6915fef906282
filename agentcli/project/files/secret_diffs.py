"""Finds the values in a diff of a file of secrets, such as `.env`."""

import re
from collections.abc import Iterator
from pathlib import Path

from agentcli.base.secret_keys import Span
from agentcli.base.secret_values import values_of_secret_file
from agentcli.project.files.secret_names import is_secret

_FILE = re.compile(r"^(?=diff --git |--- .*\n\+\+\+ )", re.MULTILINE)
_NAMES = re.compile(r"diff --git (.*)|--- ([^\t\n]*+).*\n\+\+\+ ([^\t\n]*)")
# After its line numbers, a hunk's header quotes a line of the file.
_HUNK = re.compile(r"^@@++ [-+,\d ]*+@@++(.*+(?:\n(?:[-+ \\].*|\r?$))*+)", re.MULTILINE)


def values_in_diffs(text: str) -> Iterator[Span]:
    offset = 0
    for diff in _FILE.split(text):
        paths = filter(None, header.groups()) if (header := _NAMES.match(diff)) else ()
        if any(is_secret(Path(path.rpartition("/")[2].strip('"\r ')[:255])) for path in paths):
            for hunk in _HUNK.finditer(diff):
                at = offset + hunk.start(1)
                yield from ((at + start, at + end) for start, end in values_of_secret_file(hunk[1]))
        offset += len(diff)
