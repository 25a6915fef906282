"""Reads the files that the gate admits, for a model."""

import os
import re
from collections.abc import Iterator
from contextlib import suppress
from functools import cached_property
from pathlib import Path

from agentcli.base.errors import UsageError
from agentcli.base.secrets import ALL, PLACEHOLDER, SECRET_FILE, Masks, Redactor, secrets_in
from agentcli.base.text import read_text
from agentcli.project.files.gate import Gate
from agentcli.project.files.secret_names import is_secret

_FILE_OF_DIFF = re.compile(r"^(?=diff --git )", re.MULTILINE)
_HUNK_HEADER = re.compile(r"^(@@ .*)", re.MULTILINE)


class ProjectFiles(Gate):
    """Read access to the project and to the `allowed` paths."""

    @cached_property
    def redactor(self) -> Redactor:
        """Hides every secret but those of the files that the user has allowed by name."""
        allowed: set[str] = set()
        for path in self.named_files:
            with suppress(UsageError):
                text = read_text(path)
                allowed |= secrets_in(text, ALL) | secrets_in(text, SECRET_FILE)
        return Redactor(allowed)

    @cached_property
    def masks(self) -> Masks:
        return Masks(self.redactor.allowed)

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
        return self.masks[path].hide(text)

    def hide_given(self, text: str, path: Path | None, name: str = "") -> str:
        """Hide the secrets in a file that the user attached as `name`, or in piped text."""
        if path and (is_secret(Path(path.name)) or is_secret(Path(Path(name).name))):
            return Redactor(self.redactor.allowed, finders=SECRET_FILE).hide(text)
        text = "".join(map(self._hide_in_diff, _FILE_OF_DIFF.split(text)))
        # A mask would take an earlier placeholder for the file's own text, and write it back.
        if path and not PLACEHOLDER.search(text):
            return self.hide(path, text)
        return self.redactor.hide(text)

    def _hide_in_diff(self, diff: str) -> str:
        """Hide the values in git's diff of one file, if that is a file of secrets."""
        name = diff.partition("\n")[0].rpartition("/")[2].rstrip('"')
        if not (diff.startswith("diff --git ") and is_secret(Path(name[:255]))):
            return diff
        parts = _HUNK_HEADER.split(diff)
        parts[2::2] = map(Redactor(self.redactor.allowed, finders=SECRET_FILE).hide, parts[2::2])
        # After its line numbers, a hunk's header quotes a line of the file.
        parts[1::2] = ("@@".join(header.split("@@")[:2]) + "@@" for header in parts[1::2])
        return "".join(parts)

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
