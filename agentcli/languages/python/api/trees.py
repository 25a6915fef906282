"""File trees that modules are read from."""

import contextlib
import hashlib
import os
from collections.abc import Callable, Mapping, Set
from functools import lru_cache
from pathlib import Path
from typing import Protocol

from agentcli.base.errors import UsageError
from agentcli.base.paths import file_stamp
from agentcli.base.text import read_bytes


class Tree(Protocol):
    """A read-only tree of files, such as a folder or a wheel.

    Paths are relative and use `/`. A folder's path ends in `/`, and the root's path is empty.
    """

    def entries(self, folder: str) -> Set[str]:
        """Return the names in a folder. The name of a subfolder ends in `/`."""

    def read(self, path: str) -> bytes | None:
        """Return the file's bytes, or `None` if it cannot be read or is too large."""

    def location(self, path: str) -> str:
        """Return the path to show to the user."""

    def stamp(self, path: str) -> str:
        """Return a string that changes whenever the file changes."""


class FolderTree:
    """A tree on disk. If `only` is given, the root shows just those entries.

    The paths in `hidden` are left out of their folders, and so are links that `admits` refuses.
    The `unsaved` contents take the place of their files'.
    """

    def __init__(
        self,
        root: Path,
        only: Set[str] | None = None,
        hidden: Set[str] = frozenset(),
        admits: Callable[[Path], bool] = lambda _: True,
        unsaved: Mapping[Path, bytes] | None = None,
    ) -> None:
        self._unsaved = unsaved or {}
        self.root = root
        self.admits = admits
        self._hidden = hidden
        self._listings: dict[str, Set[str]] = {"": only} if only is not None else {}

    def entries(self, folder: str) -> Set[str]:
        if folder not in self._listings:
            self._listings[folder] = set()
            with contextlib.suppress(OSError), os.scandir(self.root / folder) as listing:
                names = (
                    f"{entry.name}/" if entry.is_dir() else entry.name
                    for entry in listing
                    if entry.is_dir() or entry.is_file()
                    if not entry.is_symlink() or self.admits(Path(entry.path))
                )
                self._listings[folder] = {
                    name for name in names if folder + name not in self._hidden
                }
        return self._listings[folder]

    def read(self, path: str) -> bytes | None:
        if self._unsaved and self.root / path in self._unsaved:
            return self._unsaved[self.root / path]
        try:
            return read_bytes(self.root / path, path)
        except UsageError:
            return None

    def location(self, path: str) -> str:
        return _joined(self.root, path)

    def stamp(self, path: str) -> str:
        if self._unsaved and self.root / path in self._unsaved:
            return hashlib.sha256(self._unsaved[self.root / path]).hexdigest()
        return file_stamp(self.location(path))


@lru_cache(maxsize=4096)  # Each name in a file asks again, and pathlib is slow.
def _joined(root: Path, path: str) -> str:
    return str(root / path)
