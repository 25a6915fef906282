"""Reads the files that the gate admits, for a model."""

from pathlib import Path

from agentcli.base.errors import UsageError
from agentcli.base.secrets import hide_secrets
from agentcli.base.text import read_text
from agentcli.project.files.gate import Gate


class ProjectFiles(Gate):
    """Read access to the project and to the `allowed` paths."""

    def exists(self, path: Path) -> bool:
        return path.exists()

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
