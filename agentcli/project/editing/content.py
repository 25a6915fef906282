"""What one path holds, and the one function that changes it."""

import errno
import os
import stat
from pathlib import Path
from typing import Literal

from msgspec import Struct

from agentcli.base.atomic import write_users_file
from agentcli.base.errors import UsageError
from agentcli.base.text import read_bytes
from agentcli.project.files.gate import real_path

Kind = Literal["nothing", "file", "link", "folder"]


class Content(Struct, frozen=True):
    """A file with its bytes, a link with its target, a folder without its files, or nothing."""

    kind: Kind
    data: bytes = b""
    mode: int | None = None  # the permissions; `None` leaves them to the system

    def matches(self, other: "Content") -> bool:
        """Compare all but the modes, which some file systems do not keep."""
        return (self.kind, self.data) == (other.kind, other.data)


NOTHING = Content("nothing")


def content_at(path: Path, name: str) -> Content:
    """Read what is at the path itself. No link is followed, so nothing is behind one."""
    if real_path(path.parent) != path.parent or not os.path.lexists(path):
        return NOTHING
    mode = path.lstat().st_mode
    if stat.S_ISLNK(mode):
        return Content("link", os.fsencode(os.readlink(path)))  # noqa: PTH115 - it keeps `./`
    if stat.S_ISDIR(mode):
        return Content("folder", mode=stat.S_IMODE(mode))
    if not stat.S_ISREG(mode):
        raise UsageError(f"{name} is not a regular file.")
    return Content("file", read_bytes(path, name), stat.S_IMODE(mode))


def remove(path: Path) -> None:
    """Remove a file, a link or an empty folder. A folder that holds anything stays."""
    if path.is_symlink() or not path.is_dir():
        path.unlink(missing_ok=True)
    elif not any(path.iterdir()):
        path.rmdir()


def put(path: Path, content: Content) -> None:
    """Write a file, link or folder. Anything of another kind must have been removed before."""
    if real_path(path.parent) != path.parent:
        raise OSError(errno.ELOOP, "One of its folders is now a link", str(path))
    if content.kind == "link":
        path.unlink(missing_ok=True)
        path.symlink_to(os.fsdecode(content.data))
        return
    if content.kind == "folder":
        path.mkdir(exist_ok=True)
    elif not path.exists():
        write_users_file(path, content.data, content.mode)
    elif path.read_bytes() != content.data:
        mode = _mode_of(path)
        _set_mode(path, mode | stat.S_IWUSR)  # The edit that is taken back made it read-only.
        write_users_file(path, content.data)
        _set_mode(path, mode)
    if content.mode is not None:
        _set_mode(path, content.mode)


def _mode_of(path: Path) -> int:
    return stat.S_IMODE(path.stat().st_mode)


def _set_mode(path: Path, mode: int) -> None:
    if _mode_of(path) != mode:  # Only its owner may call chmod.
        path.chmod(mode)
