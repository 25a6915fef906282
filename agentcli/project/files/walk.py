"""Lists a project's files the way git sees them."""

import contextlib
import os
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING

from agentcli.base.errors import UsageError
from agentcli.base.text import read_unicode

if TYPE_CHECKING:
    from pathspec import GitIgnoreSpec

_ALWAYS_SKIPPED = frozenset({".git", ".hg", "node_modules", "__pycache__"})
_Rules = list[tuple[Path, "GitIgnoreSpec"]]


def walk(root: Path, unreadable: list[Path] | None = None) -> Iterator[Path]:
    """Yield the files that git does not ignore, shallow ones first. Skip links to folders.

    Folders that cannot be listed are added to `unreadable`.
    """
    folders: list[tuple[Path, _Rules]] = [(root, _rules_above(root))]
    for folder, inherited in folders:
        rules = inherited + _rules_in(folder, ".gitignore")
        try:
            entries = sorted(os.scandir(folder), key=lambda entry: entry.name)
        except OSError:
            if unreadable is not None:
                unreadable.append(folder)
            continue
        for entry in entries:
            path = Path(entry.path)
            if entry.is_dir(follow_symlinks=False):
                if not _is_ignored(path, "/", rules) and not _is_generated(path):
                    folders.append((path, rules))
            elif os.path.isfile(path) and not _is_ignored(path, "", rules):  # noqa: PTH113
                yield path


def _rules_above(folder: Path) -> _Rules:
    """Return the ignore rules inherited from the repository, unless they ignore `folder` itself."""
    chain = [folder, *folder.parents]
    top = next((index for index, path in enumerate(chain) if (path / ".git").exists()), 0)
    rules = _rules_in(chain[top], ".git/info/exclude")
    for parent in chain[top:0:-1]:
        rules += _rules_in(parent, ".gitignore")
    return [] if top and _is_ignored(folder, "/", rules) else rules


def _is_generated(folder: Path) -> bool:
    return folder.name in _ALWAYS_SKIPPED or os.path.lexists(folder / "pyvenv.cfg")


def _rules_in(folder: Path, name: str) -> _Rules:
    with contextlib.suppress(UsageError, OSError):
        if (folder / name).is_file():
            from agentcli.project.files.patterns import compile_valid_patterns

            spec = compile_valid_patterns(read_unicode(folder / name).splitlines())
            return (
                [(folder, spec)] if any(each.include is not None for each in spec.patterns) else []
            )
    return []


def _is_ignored(path: Path, suffix: str, rules: _Rules) -> bool:
    for folder, spec in reversed(rules):
        verdict = spec.check_file(path.relative_to(folder).as_posix() + suffix).include
        if verdict is not None:
            return verdict
    return False
