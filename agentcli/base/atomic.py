"""Writes a file so that a failure leaves the old content, and never a part of the new."""

import os
import shutil
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from importlib import import_module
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
            if path.stat().st_nlink == 1 and _replace_alike(path, temporary):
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


def _replace_alike(old: Path, new: Path) -> bool:
    """Put `new` in the place of `old`, unless it cannot have all that `old` has but its content."""
    if sys.platform == "win32":
        import ctypes

        if ctypes.windll.kernel32.ReplaceFileW(str(old), str(new), None, 0, None, None):
            return True
        if old.exists():  # One of its failures leaves no old file.
            return False
    elif not _copy_identity(old, new):
        return False
    new.replace(old)
    return True


def _copy_identity(old: Path, new: Path) -> bool:
    status = old.stat()
    try:
        shutil.chown(new, status.st_uid, status.st_gid)
        if hasattr(os, "listxattr"):  # Only on Linux does Python copy attributes and access lists.
            shutil.copystat(old, new)
            os.utime(new)
            return set(os.listxattr(old)) == set(os.listxattr(new))
        shutil.copymode(old, new)
        if sys.platform == "darwin":
            posix = import_module("posix")
            with old.open("rb") as source, new.open("r+b") as target:
                flags = posix._COPYFILE_ACL | posix._COPYFILE_XATTR
                posix._fcopyfile(source.fileno(), target.fileno(), flags)
        return True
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
