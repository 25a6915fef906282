"""Patterns as in `.gitignore`, matched in a time that a hostile pattern cannot blow up."""

import re
from collections.abc import Iterable
from contextlib import suppress
from typing import Any

from pathspec import GitIgnoreSpec

MAX_WILDCARDS = 6


def compile_patterns(lines: Iterable[str]) -> GitIgnoreSpec:
    """Compile the patterns. Raise `ValueError` or `re.error` if one is malformed."""
    spec = GitIgnoreSpec.from_lines(lines, backend="simple")
    pattern: Any
    for pattern in spec.patterns:
        # `re` takes hours for `*a*a*a*a*a*b`, while `regex` remembers what has failed.
        if pattern.regex and pattern.pattern.count("*") > 2:
            import regex

            pattern.regex = regex.compile(pattern.regex.pattern)
    return spec


def compile_valid_patterns(lines: Iterable[str]) -> GitIgnoreSpec:
    """Leave out a malformed pattern, as git does, and one with too many wildcards."""
    valid = []
    for line in (line for line in lines if not has_too_many_wildcards(line)):
        with suppress(ValueError, re.error):
            GitIgnoreSpec.from_lines([line])
            valid.append(line)
    return compile_patterns(valid)


def has_too_many_wildcards(line: str) -> bool:
    return len(re.findall(r"\*+", line)) > MAX_WILDCARDS
