"""Tells the language of a script whose name does not."""

import os
import re
from contextlib import suppress
from pathlib import Path

_FIRST_LINE = 200  # characters
_INTERPRETERS = {
    ".py": re.compile(r"#!.*(?:\b(?:i?python|pypy)[\d.]*w?|\b(?:uv|pipx) run)(?:\s|$)"),
    ".ts": re.compile(r"#!.*\b(?:ts-node|tsx|bun)(?:\s|$)"),
    ".js": re.compile(r"#!.*\bnode(?:js)?(?:\s|$)"),
}


def script_suffix(text: str) -> str:
    """Return the usual suffix for the interpreter that the text's `#!` line names, or ""."""
    line = text[:_FIRST_LINE].partition("\n")[0]
    return next((suffix for suffix, names in _INTERPRETERS.items() if names.match(line)), "")


def first_line(file: Path) -> str:
    """Return the start of a file that may be a script: it has no suffix, or it can be run."""
    with suppress(OSError):
        if (not file.suffix or os.access(file, os.X_OK)) and file.is_file():
            with file.open(encoding="utf-8-sig", errors="replace") as text:
                return text.readline(_FIRST_LINE)
    return ""
