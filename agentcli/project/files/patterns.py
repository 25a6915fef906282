"""Patterns as in `.gitignore`, matched in a time that a hostile pattern cannot blow up."""

import re
from collections.abc import Iterable
from contextlib import suppress
from typing import Any

from pathspec import GitIgnoreSpec

MAX_WILDCARDS = 6
_END = "\0"  # No name has it, so a pattern that ends in it cannot stop at a folder on the way.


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


class IgnoreFile:
    """One `.gitignore`. As in git, a pattern is matched with a path itself, not with its folders.

    A malformed pattern is left out, as git does, and so is one with too many wildcards.
    """

    def __init__(self, text: str) -> None:
        self._patterns: list[tuple[Any, bool]] = []  # each with whether it is only for folders
        for line in reversed(text.split("\n")):
            bare = line.rstrip(" ")
            line = bare + " " if bare.endswith("\\") and bare != line else bare
            if line.strip("!/") and not (line.startswith("#") or has_too_many_wildcards(line)):
                whole = re.sub(r"/\*\*$", "/**/*", line.removesuffix("/")) + _END
                with suppress(ValueError, re.error):
                    [pattern] = compile_patterns([whole]).patterns
                    self._patterns.append((pattern, line.endswith("/")))

    def __bool__(self) -> bool:
        return bool(self._patterns)

    def ignores(self, name: str, is_folder: bool) -> bool | None:
        """Return what the last pattern that matches says, or `None` if none does."""
        name += _END
        for pattern, is_for_folders in self._patterns:
            if pattern.regex and (is_folder or not is_for_folders) and pattern.regex.search(name):
                return bool(pattern.include)
        return None


def has_too_many_wildcards(line: str) -> bool:
    return len(re.findall(r"\*+", line)) > MAX_WILDCARDS
