"""Decides which files a model may read, and reads them."""

import os
from collections.abc import Iterable
from pathlib import Path

from agentcli.base.errors import UsageError
from agentcli.base.paths import expanded
from agentcli.base.text import read_text
from agentcli.project.files.secrets import is_secret

_WIDEN = "The user can attach it with -f, or list it under `allow` in [files]."


class ProjectFiles:
    """Read access to the project and to the `allowed` paths. It refuses secret files."""

    def __init__(self, root: Path, allowed: Iterable[str] = (), folder: Path | None = None) -> None:
        self.root = _real(root)
        self.folder = folder or self.root  # where the user works
        self._allowed = [_real(self.root / expanded(name)) for name in allowed]

    def resolve(self, name: str) -> Path:
        """Return the real path of a name, or raise `UsageError` if it may not be read.

        The name may be relative to the user's folder or to the root.
        """
        if "\0" in name or name.startswith(("\\\\", "//")):  # On Windows that is a network call.
            raise UsageError(f"{name} is not a path in the project.")
        given = expanded(name)
        path = (self.folder if os.path.lexists(self.folder / given) else self.root) / given
        self.check(path, name)
        return _real(path)

    def check(self, path: Path, name: str) -> None:
        """Raise `UsageError` if the path is outside the project or may hold secrets."""
        real = _real(path)
        if real in self._allowed:
            return
        homes = [home for home in (self.root, *self._allowed) if real.is_relative_to(home)]
        if not homes:
            raise UsageError(f"{name} is outside the project.", _WIDEN)
        if is_secret(real) or is_secret(Path(path.name)):
            raise UsageError(f"{name} may hold secrets, so it is not read.", _WIDEN)

    def allows(self, path: Path) -> bool:
        try:
            self.check(path, "")
        except UsageError:
            return False
        return True

    def exists(self, path: Path) -> bool:
        return path.exists()

    def read(self, path: Path) -> str:
        """Return the text of a file that the model will see. `Drafts` remembers this version."""
        return self.glance(path)

    def glance(self, path: Path) -> str:
        """Return the text of a file, without recording that the model has seen it."""
        if not path.is_file():  # Opening a pipe or a device could block for ever.
            raise UsageError(f"{self.name_of(path)} is not a regular file.")
        return read_text(path, self.name_of(path))

    def text_or_empty(self, name: str) -> str:
        """Return the text of a file, or "" if it is missing or may not be read."""
        try:
            return self.glance(self.resolve(name))
        except UsageError:
            return ""

    def name_of(self, path: Path) -> str:
        """Return the path as it is shown: relative to the root, if it is inside the project."""
        return (path.relative_to(self.root) if path.is_relative_to(self.root) else path).as_posix()


def _real(path: Path) -> Path:
    return Path(os.path.realpath(path))  # Unlike Path.resolve, this survives a loop of links.
