"""Finds files by name or by content."""

import time
from collections.abc import Iterator
from dataclasses import dataclass, field
from fnmatch import fnmatchcase
from itertools import islice
from pathlib import Path

import regex

from agentcli.base.errors import UsageError
from agentcli.base.text import MEGABYTE, one_line
from agentcli.project.files.access import ProjectFiles
from agentcli.project.files.walk import walk

MAX_MATCHES = 40
MAX_MATCHES_PER_FILE = 5
MAX_SECONDS = 10
MAX_SEARCHED_BYTES = MEGABYTE
MAX_PATTERN_LENGTH = 500
MAX_QUICK_LOOK_FILES = 5000
_HUGE_REPEAT = regex.compile(r"\{\d{3,}|\}\)+\{")  # Compiling these takes unbounded memory.


@dataclass
class Matches:
    names: list[str] = field(default_factory=list)
    lines: list[str] = field(default_factory=list)
    gaps: list[str] = field(default_factory=list)  # why there may be more


def search(files: ProjectFiles, pattern: str) -> Matches:
    """Search file names and contents. The pattern is tried as text, glob and regex."""
    expression = _compile(pattern)
    deadline = time.monotonic() + MAX_SECONDS
    found = Matches()
    try:
        for path in filter(files.allows, walk(files.root)):
            name = files.name_of(path)
            if _name_matches(name.lower(), pattern.lower()):
                found.names.append(name)
            if path.stat().st_size > MAX_SEARCHED_BYTES:
                found.gaps = ["Files over 1 MB were not searched."]
            elif len(found.lines) < MAX_MATCHES:
                found.lines += _matching_lines(files, path, expression, deadline)
            if time.monotonic() > deadline:
                raise TimeoutError
    except TimeoutError:
        found.gaps.append(f"The search stopped after {MAX_SECONDS} s.")
    if max(len(found.names), len(found.lines)) >= MAX_MATCHES:
        found.gaps.append("There may be more; use a narrower pattern.")
    del found.names[MAX_MATCHES:]
    return found


def files_named(files: ProjectFiles, name: str) -> list[str]:
    """Return up to three files with this name in any letter case, looking near the root."""
    nearby = islice(walk(files.root), MAX_QUICK_LOOK_FILES)
    same = (path for path in nearby if path.name.lower() == name.lower() and files.allows(path))
    return [files.name_of(path) for path in islice(same, 3)]


def _compile(pattern: str) -> regex.Pattern[str]:
    """Compile an expression that matches the pattern as plain text or, if valid, as a regex."""
    if len(pattern) > MAX_PATTERN_LENGTH:
        raise UsageError(f"The pattern is longer than {MAX_PATTERN_LENGTH} characters.")
    literal = regex.escape(pattern)
    try:
        either = literal if _HUGE_REPEAT.search(pattern) else f"{literal}|{pattern}"
        return regex.compile(either, regex.IGNORECASE)
    except (regex.error, RecursionError):
        return regex.compile(literal, regex.IGNORECASE)


def _name_matches(name: str, pattern: str) -> bool:
    glob = pattern.removeprefix("./").replace("**/", "*")
    return pattern in name or fnmatchcase(name, glob) or fnmatchcase(name, f"*/{glob}")


def _matching_lines(
    files: ProjectFiles, path: Path, expression: regex.Pattern[str], deadline: float
) -> Iterator[str]:
    def matches(line: str) -> bool:
        return bool(expression.search(line, timeout=max(0.01, deadline - time.monotonic())))

    try:
        text = files.glance(path)
        # Hiding secrets is slow, so it is done only for a file that may match.
        lines = files.hide(path, text).split("\n") if any(map(matches, text.split("\n"))) else []
    except UsageError:  # binary or unreadable
        return
    name = files.name_of(path)
    count = 0
    for number, line in enumerate(lines, 1):
        if matches(line):
            count += 1
            if count > MAX_MATCHES_PER_FILE:
                yield f"{name}: more matches from line {number}"
                return
            yield f"{name}:{number}: {one_line(line, 160)}"
