"""Writes a file so that a failure leaves the old content, and never a part of the new."""

import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

_TEMPORARY = ".agent-{}.tmp"


def write_atomically(path: Path, data: bytes, is_durable: bool = False) -> None:
    """Write one of our own files, readable only by its owner."""
    with _written_beside(path, data, 0o600, is_durable) as temporary:
        temporary.replace(path)


def write_users_file(path: Path, data: bytes, mode: int | None = None) -> None:
    """Write a user's file. It keeps its owner, mode, extended attributes and links.

    A file that is new is never more open than `mode`.
    """
    if path.exists() and not path.is_file():  # a pipe or a device, such as /dev/stdout
        path.write_bytes(data)
        return
    path = Path(os.path.realpath(path))
    if not path.exists():
        with _written_beside(path, data, 0o666 if mode is None else mode, True) as temporary:
            temporary.replace(path)
        return
    path.open("r+b").close()  # A rename would get past the file's own permissions.
    if os.access(path.parent, os.W_OK):
        with _written_beside(path, data, 0o600, is_durable=True) as temporary:
            if _copy_identity(path, temporary):
                temporary.replace(path)
                return
    _overwrite(path, data)


def remove_temporary_files(folder: Path) -> None:
    """Remove what a killed write has left in a folder."""
    for path in folder.glob(_TEMPORARY.format("[0-9a-f]" * 12)):
        path.unlink()


@contextmanager
def _written_beside(path: Path, data: bytes, mode: int, is_durable: bool = False) -> Iterator[Path]:
    """Yield a temporary file that holds `data`. It is removed unless it has been moved."""
    path.parent.mkdir(parents=True, exist_ok=True)
    temporary = path.with_name(_TEMPORARY.format(os.urandom(6).hex()))
    try:
        with open(temporary, "xb", opener=lambda name, flags: os.open(name, flags, mode)) as file:
            file.write(data)
            if is_durable:
                file.flush()
                os.fsync(file.fileno())
        yield temporary
    finally:
        temporary.unlink(missing_ok=True)


def _copy_identity(old: Path, new: Path) -> bool:
    """Give `new` all that `old` has besides its content. Return whether that was possible."""
    status = old.stat()
    # Only on Linux can Python copy extended attributes and access lists.
    if status.st_nlink > 1 or not hasattr(os, "listxattr"):
        return False
    try:
        shutil.chown(new, status.st_uid, status.st_gid)
        shutil.copystat(old, new)
        os.utime(new)
        return set(os.listxattr(old)) == set(os.listxattr(new))
    except OSError:
        return False


def _overwrite(path: Path, data: bytes) -> None:
    """Write into the file itself, and put the old content back if that fails."""
    old = path.read_bytes()
    try:
        _write_in_place(path, data)
    except BaseException:
        _write_in_place(path, old)
        raise


def _write_in_place(path: Path, data: bytes) -> None:
    with path.open("r+b") as file:  # Emptying it first would give up its space on a full disk.
        file.write(data)
        file.truncate()
        os.fsync(file.fileno())
