"""Places that modules are read from."""

import contextlib
import os
from collections.abc import Set
from pathlib import Path
from typing import Protocol

from agentcli.base.errors import UsageError
from agentcli.base.paths import stamp_of
from agentcli.base.text import read_bytes


class Tree(Protocol):
    """Paths are relative, with `/`. A folder's path ends in one, and the root's is empty."""

    def entries(self, folder: str) -> Set[str]: ...

    def read(self, path: str) -> bytes | None:
        """`None` if it cannot be read, or is too large."""

    def location(self, path: str) -> str: ...

    def stamp(self, path: str) -> str:
        """Changes whenever the file does."""


class FolderTree:
    """`only` narrows the root to some of its entries."""

    def __init__(self, root: Path, only: Set[str] | None = None) -> None:
        self.root = root
        self._listings: dict[str, Set[str]] = {"": only} if only is not None else {}

    def entries(self, folder: str) -> Set[str]:
        if folder not in self._listings:
            self._listings[folder] = set()
            with contextlib.suppress(OSError), os.scandir(self.root / folder) as found:
                self._listings[folder] = {
                    f"{it.name}/" if it.is_dir() else it.name
                    for it in found
                    if it.is_dir() or it.is_file()
                }
        return self._listings[folder]

    def read(self, path: str) -> bytes | None:
        try:
            return read_bytes(self.root / path, path)
        except UsageError:
            return None

    def location(self, path: str) -> str:
        return str(self.root / path)

    def stamp(self, path: str) -> str:
        return stamp_of(self.location(path))
