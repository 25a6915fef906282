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
from agentcli.project.files.secret_diffs import values_in_diffs
from agentcli.project.files.secret_names import is_secret

_ONLY_VARIABLES = re.compile(r"(?:\s*+(?:#|(?:export )?[A-Z][A-Z\d_]*+=).*+)++\s*")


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
        return Redactor(allowed, finders=(*ALL, values_in_diffs))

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
        is_named = path and (is_secret(Path(path.name)) or is_secret(Path(Path(name).name)))
        if is_named or (not path and _ONLY_VARIABLES.fullmatch(text)):  # as from `cat .env`
            return Redactor(self.redactor.allowed, finders=SECRET_FILE).hide(text)
        text = Redactor(self.redactor.allowed, finders=(values_in_diffs,)).hide(text)
        # A mask would take an earlier placeholder for the file's own text, and write it back.
        if path and not PLACEHOLDER.search(text):
            return self.hide(path, text)
        return self.redactor.hide(text)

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
