"""Decides which files may be read and written. Every path from a model or a project passes here."""

import os
import re
import stat
from collections.abc import Iterable
from pathlib import Path

from agentcli.base.errors import UsageError
from agentcli.base.paths import PROJECT_SETTINGS, expanded, holds_home, project_root
from agentcli.project.files.secret_names import is_secret, plain_parts

_WIDEN = "To allow it, list it under `allow` in [files], in your own settings."
_NEVER_WRITTEN = frozenset({PROJECT_SETTINGS, ".hg", ".svn", ".jj"})
_SHORT_NAME = re.compile(r".*~\d.*")  # On Windows, GIT~1 is .git.
_STREAM = re.compile(r"/dev/stdin|/dev/stdout|/dev/stderr|/(?:dev|proc/[\w-]+)/fd/\d+")


class Gate:
    """Admits the project's files and the `allowed` paths, by where their links really lead."""

    def __init__(self, root: Path, allowed: Iterable[str] = (), folder: Path | None = None) -> None:
        self.root = real_path(root)
        self.folder = folder or self.root  # where the user works
        self.allowed = [real_path(self.root / expanded(name)) for name in allowed]

    def resolve(self, name: str) -> Path:
        """Return the real path of a name, or raise `UsageError` if it may not be read."""
        self.check(path := self.locate(name), name)
        return real_path(path)

    def locate(self, name: str) -> Path:
        """Return the path of a name, with no link followed. It starts at the folder or the root."""
        if "\0" in name or name.startswith(("\\\\", "//")):  # On Windows that is a network call.
            raise UsageError(f"{name} is not a path in the project.")
        given = expanded(name)
        return (self.folder if os.path.lexists(self.folder / given) else self.root) / given

    def check(self, path: Path, name: str) -> None:
        """Raise `UsageError` if the path is outside the project or may hold secrets."""
        real = real_path(path)
        if real in self.allowed:
            return
        if not any(map(real.is_relative_to, (self.root, *self.allowed))):
            raise UsageError(f"{name} is outside the project.", _WIDEN)
        if is_secret(real) or is_secret(real_path(path.parent) / path.name):
            raise UsageError(f"{name} may hold secrets, so it is not read.", _WIDEN)

    @property
    def named_files(self) -> list[Path]:
        """The files that the user has allowed one by one. Their secrets are not hidden."""
        return [path for path in self.allowed if os.path.isfile(path)]  # noqa: PTH113 - never raises

    def allows(self, path: Path) -> bool:
        try:
            self.check(path, "")
        except UsageError:
            return False
        return True

    def check_link(self, path: Path, name: str) -> None:
        """Check a path that the user chose. It may be anywhere, but a link must not divert it."""
        written, gate = self._as_written(path), self.around(path)
        if is_stream(written):  # It is a link, but no project made it.
            return
        steps = (written, *written.parents)
        has_link = any(
            step.is_symlink() and real_path(step.parent).is_relative_to(gate.root) for step in steps
        )
        if has_link and not gate.allows(real_path(self.folder / path)):
            target = (
                "may hold secrets" if is_secret(real_path(written)) else "is outside the project"
            )
            raise UsageError(f"{name} is a link to a file that {target}.", _WIDEN)

    def around(self, path: Path) -> "Gate":
        """Return the gate of the project that holds a file which the user chose."""
        written = self._as_written(path)
        is_inside = any(real_path(parent).is_relative_to(self.root) for parent in written.parents)
        own_root = project_root(written.parent)
        is_own_clone = (own_root / ".git").exists() and not (self.root / ".git").exists()
        if is_inside and not holds_home(self.root) and not is_own_clone:
            return self
        return Gate(own_root, map(str, self.allowed), self.folder)

    def check_write(self, path: Path, name: str) -> None:
        """Raise `UsageError` unless a model may write the file at this real path."""
        if not path.is_relative_to(self.root):
            raise UsageError(f"{name} is outside the project, so it is not written.")
        parts = plain_parts(path.relative_to(self.root))
        if is_secret(path) or any(
            part in _NEVER_WRITTEN or _SHORT_NAME.fullmatch(part) for part in parts
        ):
            raise UsageError(f"{name} holds settings, history or secrets, so it is not written.")
        require_writable(path, name)

    def name_of(self, path: Path) -> str:
        """Return the path as it is shown: relative to the root, if it is inside the project."""
        return (path.relative_to(self.root) if path.is_relative_to(self.root) else path).as_posix()

    def _as_written(self, path: Path) -> Path:
        return Path(os.path.normpath(self.folder / path))


def is_stream(path: Path) -> bool:
    """Return whether this is a shell's name for an open file, such as /dev/stdin."""
    return bool(_STREAM.fullmatch(path.as_posix()))


def require_writable(path: Path, name: str) -> None:
    if path.exists() and not path.stat().st_mode & stat.S_IWUSR:
        raise UsageError(f"{name} is read-only, so it is not written.")


def real_path(path: Path) -> Path:
    return Path(os.path.realpath(path))  # Unlike Path.resolve, this survives a loop of links.
