"""Keeps outside text from being obeyed by a CI runner, which reads commands from a job's output.

GitHub takes a line that starts with `::` after any spaces, and `##[` anywhere. Azure has `##vso[`.
"""

import re

from agentcli.base.text import printable

_LINE_COMMAND = re.compile(r"((?:^|[\u2028\u2029])[^\S\n\u2028\u2029]*):(?=:)", re.MULTILINE)
_INLINE_COMMAND = re.compile(r"#(?=#(?:vso)?\[)")
_LINE_BREAK = re.compile("[\n\r\u2028\u2029]")


def without_commands(text: str) -> str:
    """Put a backslash into the mark that starts each command."""
    return _INLINE_COMMAND.sub(r"#\\", _LINE_COMMAND.sub(r"\1:\\", text))


def json_without_commands(text: str) -> str:
    """The JSON keeps its value. None of its lines starts with a colon."""
    return _INLINE_COMMAND.sub(r"\\u0023", text)


def on_one_line(text: str) -> str:
    """Spell out the line breaks of a text that holds a file's name."""
    return without_commands(printable(_LINE_BREAK.sub(lambda it: ascii(it[0])[1:-1], text)))
