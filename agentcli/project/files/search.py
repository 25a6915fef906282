"""Finds files by name or by content."""

import time
from collections.abc import Iterator
from dataclasses import dataclass, field
from fnmatch import fnmatchcase
from itertools import islice
from pathlib import Path
from typing import NamedTuple

import regex

from agentcli.base.errors import UsageError
from agentcli.base.text import MEGABYTE, one_line
from agentcli.project.files.access import ProjectFiles
from agentcli.project.files.walk import walk

MAX_SECONDS = 10
MAX_SEARCHED_BYTES = MEGABYTE
MAX_PATTERN_LENGTH = 500
MAX_QUICK_LOOK_FILES = 5000
_HUGE_REPEAT = regex.compile(r"\{\d{3,}|\}\)+\{")  # Compiling these takes unbounded memory.


class Limits(NamedTuple):
    total: int
    per_file: int


FEW, MANY = Limits(40, 5), Limits(2000, 2000)


@dataclass
class Matches:
    names: list[str] = field(default_factory=list)
    lines: list[str] = field(default_factory=list)
    gaps: list[str] = field(default_factory=list)  # why there may be more


def search(files: ProjectFiles, pattern: str, place: str = "", limits: Limits = FEW) -> Matches:
    """Search file names and contents. The pattern is tried as text, glob and regex."""
    expression = _compile(pattern)
    deadline = time.monotonic() + MAX_SECONDS
    found = Matches()
    try:
        for path in files_under(files, place):
            name = files.name_of(path)
            if _name_matches(name.lower(), pattern.lower()):
                found.names.append(name)
            if path.exists() and path.stat().st_size > MAX_SEARCHED_BYTES:
                found.gaps = ["Files over 1 MB were not searched."]
            elif len(found.lines) < limits.total:
                found.lines += _matching_lines(files, path, expression, deadline, limits.per_file)
            if time.monotonic() > deadline:
                raise TimeoutError
    except TimeoutError:
        found.gaps.append(f"The search stopped after {MAX_SECONDS} s.")
    if max(len(found.names), len(found.lines)) >= limits.total:
        found.gaps.append("There may be more; use a narrower pattern.")
    del found.names[limits.total :]
    return found


def files_under(files: ProjectFiles, place: str) -> Iterator[Path]:
    """Yield the readable files in a folder, or those that match a glob. "" is the whole project."""
    if set(place) & set("*?"):
        listed = (path for path in files.listing() if _matches_glob(files.name_of(path), place))
    else:
        top = files.resolve(place) if place else files.root
        if not (files.exists(top) or any(path.is_relative_to(top) for path in files.listing())):
            raise UsageError(f"There is no file or folder {place}.")
        listed = (path for path in files.listing() if path.is_relative_to(top))
    return filter(files.allows, listed)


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
    return pattern in name or _matches_glob(name, pattern)


def _matches_glob(name: str, pattern: str) -> bool:
    glob = pattern.removeprefix("./").replace("**/", "*")
    return fnmatchcase(name, glob) or fnmatchcase(name, f"*/{glob}")


def _matching_lines(
    files: ProjectFiles, path: Path, expression: regex.Pattern[str], deadline: float, limit: int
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
            if count > limit:
                yield f"{name}: more matches from line {number}"
                return
            yield f"{name}:{number}: {one_line(line, 160)}"
