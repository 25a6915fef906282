"""Lists a project's files the way git sees them."""

from __future__ import annotations

import contextlib
import os
from collections.abc import Iterator
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from agentcli.base.errors import UsageError
from agentcli.base.text import read_text
from agentcli.project.files.git_index import git_folders, tracked_names

if TYPE_CHECKING:
    from agentcli.project.files.patterns import IgnoreFile

_ALWAYS_SKIPPED = frozenset({".git", ".hg", "node_modules", "__pycache__"})
_Rules = list[tuple[Path, "IgnoreFile"]]


def walk(
    root: Path, unreadable: list[Path] | None = None, irregular: list[Path] | None = None
) -> Iterator[Path]:
    """Yield the files that git tracks or does not ignore, shallow ones first.

    Folders that cannot be listed are added to `unreadable`. Links to folders, broken links and
    pipes are added to `irregular`.
    """
    folders = [_start_at(root)]
    for folder in folders:
        try:
            entries = sorted(os.scandir(folder.path), key=lambda entry: entry.name)
        except OSError:
            if unreadable is not None:
                unreadable.append(folder.path)
            continue
        for entry in entries:
            path, is_folder = Path(entry.path), entry.is_dir(follow_symlinks=False)
            is_file = not is_folder and os.path.isfile(path)  # noqa: PTH113
            if not is_file and _is_generated(path):
                continue
            is_ignored = folder.ignores(path, is_folder)
            if is_ignored and not folder.repository.tracks(path):
                continue
            if is_folder:
                folders.append(folder.enter(path, is_ignored))
            elif is_file:
                yield path
            elif irregular is not None:
                irregular.append(path)


class IgnoreRules:
    """Says of single paths whether `walk` would leave them out. They need not exist."""

    def __init__(self, root: Path) -> None:
        self._root = root
        self._folders = {root: _start_at(root)}

    def ignores(self, path: Path, is_folder: bool) -> bool:
        if path.parent != self._root and self.ignores(path.parent, is_folder=True):
            return True
        if is_folder and _is_generated(path):
            return True
        folder = self._folder(path.parent)
        return folder.ignores(path, is_folder) and not folder.repository.tracks(path)

    def _folder(self, path: Path) -> _Folder:
        if path not in self._folders:
            parent = self._folder(path.parent)
            self._folders[path] = parent.enter(path, parent.ignores(path, is_folder=True))
        return self._folders[path]


class _Repository:
    def __init__(self, root: Path) -> None:
        self._root = root

    def tracks(self, path: Path) -> bool:
        """Return whether git tracks this file, or one in this folder."""
        return path.relative_to(self._root).as_posix() in self._tracked

    @cached_property
    def _tracked(self) -> set[str]:
        return tracked_names(self._root)


class _Folder(NamedTuple):
    path: Path
    repository: _Repository
    rules: _Rules
    is_ignored: bool = False  # Then only its tracked files count, whatever a later rule says.

    @classmethod
    def top(cls, path: Path) -> _Folder:
        files = git_folders(path)[1] / "info/exclude", path / ".gitignore"
        return cls(path, _Repository(path), [rule for it in files for rule in _rules(path, it)])

    def enter(self, path: Path, is_ignored: bool) -> _Folder:
        if os.path.lexists(path / ".git"):
            return _Folder.top(path)
        rules = self.rules + _rules(path, path / ".gitignore")
        return _Folder(path, self.repository, rules, is_ignored)

    def ignores(self, path: Path, is_folder: bool) -> bool:
        verdicts = (
            file.ignores(path.relative_to(start).as_posix(), is_folder)
            for start, file in reversed(self.rules)
        )
        return self.is_ignored or next((each for each in verdicts if each is not None), False)


def _start_at(start: Path) -> _Folder:
    """Return the folder with the rules that it inherits, unless they ignore the folder itself."""
    chain = [start, *start.parents]
    top = next((index for index, path in enumerate(chain) if (path / ".git").exists()), 0)
    folder = _Folder.top(chain[top])
    for path in reversed(chain[:top]):
        folder = folder.enter(path, folder.ignores(path, is_folder=True))
    return (
        _Folder(start, folder.repository, []).enter(start, False) if folder.is_ignored else folder
    )


def _is_generated(folder: Path) -> bool:
    return folder.name in _ALWAYS_SKIPPED or os.path.lexists(folder / "pyvenv.cfg")


def _rules(folder: Path, file: Path) -> _Rules:
    with contextlib.suppress(UsageError, OSError):
        if file.is_file():
            from agentcli.project.files.patterns import IgnoreFile

            rules = IgnoreFile(read_text(file))
            return [(folder, rules)] if rules else []
    return []
