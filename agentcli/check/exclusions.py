"""The files that the user has left out of a check. Patterns are written as in `.gitignore`."""

import re
from collections.abc import Iterable
from pathlib import Path, PurePath

from pathspec import GitIgnoreSpec

from agentcli.base.errors import UsageError
from agentcli.base.paths import relative_name
from agentcli.base.text import one_line
from agentcli.project.files.patterns import MAX_WILDCARDS, compile_patterns, has_too_many_wildcards


class Exclusions:
    """Patterns that start at `base`. `origin` names their source in an error message.

    A path that the user names is checked in spite of them, unless `is_forced`.
    """

    def __init__(
        self, patterns: Iterable[str], base: Path, origin: str, is_forced: bool = False
    ) -> None:
        self._base = base
        self._is_forced = is_forced
        self._specs = [_compile(pattern, base, origin) for pattern in patterns if pattern.strip()]

    def remaining(self, named: Path, files: list[Path]) -> list[Path]:
        """Return the files that are not excluded. They were found at or under the path `named`."""
        specs = self._specs
        if not self._is_forced and (name := relative_name(named, self._base)) != ".":
            name += "/" if named.is_dir() else ""
            specs = [spec for spec in specs if not spec.match_file(name)]
        if not specs:
            return files
        patterns = [pattern for spec in specs for pattern in spec.patterns]
        whole = GitIgnoreSpec(patterns, backend="simple")
        return [file for file in files if not whole.match_file(relative_name(file, self._base))]


def _compile(pattern: str, base: Path, origin: str) -> GitIgnoreSpec:
    shown = f"{origin}: the pattern {one_line(pattern, 60)!r}"
    if has_too_many_wildcards(pattern):
        raise UsageError(f"{shown} has more than {MAX_WILDCARDS} wildcards.", "Simplify it.")
    try:
        return compile_patterns([_anchored(pattern.strip(), base)])
    except (ValueError, re.error):
        raise UsageError(f"{shown} is not valid.", "Write it as in .gitignore.") from None


def _anchored(pattern: str, base: Path) -> str:
    """Rewrite a path as a shell completes it, such as `./build` or `src\\old` on Windows."""
    path = PurePath(pattern)
    if path.is_relative_to(base):
        return "/" + path.relative_to(base).as_posix()
    start = "/" if pattern.startswith(("./", ".\\")) else ""
    return start + path.as_posix() + ("/" if pattern.endswith("/") else "")
