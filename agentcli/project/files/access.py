"""Reads the files that the gate admits, for a model."""

import os
from collections.abc import Iterator
from pathlib import Path

from agentcli.base.errors import UsageError
from agentcli.base.secrets import hide_secrets
from agentcli.base.text import read_text
from agentcli.project.files.gate import Gate


class ProjectFiles(Gate):
    """Read access to the project and to the `allowed` paths."""

    def exists(self, path: Path) -> bool:
        return path.exists()

    def unsaved_in(self, folder: Path) -> list[Path]:
        """Return the files of a folder that exist only as drafts."""
        return []

    def listing(self) -> Iterator[Path]:
        """Yield the project's files that git does not ignore."""
        from agentcli.project.files.walk import walk

        return walk(self.root)

    def start_of(self, path: Path, size: int) -> bytes:
        """Return the first bytes of a listed file, for a quick search. They must not be shown."""
        with path.open("rb") as file:
            return file.read(min(size, os.fstat(file.fileno()).st_size))

    def read(self, path: Path) -> str:
        """Return a file's text with its secrets hidden. `Drafts` remembers this version."""
        return self.hide(path, self.glance(path))

    def hide(self, path: Path, text: str) -> str:
        """Hide the secrets in the text of this file."""
        return hide_secrets(text)

    def glance(self, path: Path) -> str:
        """Return a file's text as it is, secrets included. It is not for the model to see."""
        self.check(path, name := self.name_of(path))
        if not path.is_file():  # Opening a pipe or a device could block for ever.
            raise UsageError(f"{name} is not a regular file.")
        return read_text(path, name)

    def text_or_empty(self, name: str) -> str:
        """Return what `glance` does, or "" if the file is missing or may not be read."""
        try:
            return self.glance(self.resolve(name))
        except UsageError:
            return ""
