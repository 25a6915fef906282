"""Reads which files git tracks, in the format of `man gitformat-index`.

git itself is not asked, since many containers lack it, or have a checkout that it will not open.
"""

import re
from collections.abc import Iterator
from contextlib import suppress
from os import fsdecode
from pathlib import Path

_HEADER, _STATUS = 12, 40  # in bytes: the file's header, and the times and sizes of an entry
_HAS_MORE_FLAGS = 0x40


def tracked_names(root: Path) -> set[str]:
    """Return the tracked files and their folders, as paths from the repository's root."""
    own, shared = git_folders(root)
    is_sha256 = re.search(rb"(?im)^\s*objectformat\s*=\s*sha256", _content(shared / "config"))
    names: set[str] = set()
    for file in (own / "index", *own.glob("sharedindex.*")):
        with suppress(ValueError, IndexError):  # It is cut short.
            for name in map(fsdecode, _entries(_content(file), 32 if is_sha256 else 20)):
                while name and name not in names:
                    names.add(name)
                    name = name.rpartition("/")[0]
    return names


def git_folders(root: Path) -> tuple[Path, Path]:
    """Return a checkout's own git folder, and the one that all its worktrees share."""
    own = root / ".git"
    if own.is_file():
        own = root / fsdecode(_content(own)).removeprefix("gitdir:").strip()
    return own, own / fsdecode(_content(own / "commondir")).strip()


def _content(file: Path) -> bytes:
    with suppress(OSError):
        return file.read_bytes() if file.is_file() else b""
    return b""


def _entries(data: bytes, hash_size: int) -> Iterator[bytes]:
    version, count = int.from_bytes(data[4:8]), int.from_bytes(data[8:_HEADER])
    start, name = _HEADER, b""
    for _ in range(count if data.startswith(b"DIRC") else 0):
        flags = start + _STATUS + hash_size
        position, kept = flags + (4 if data[flags] & _HAS_MORE_FLAGS else 2), b""
        if version == 4:  # A name is stored as a change to the end of the one before.
            dropped, position = _number(data, position)
            kept = name[: len(name) - dropped]
        end = data.index(b"\0", position)
        yield (name := kept + data[position:end])
        start = end + (1 if version == 4 else 8 - (end - start) % 8)


def _number(data: bytes, position: int) -> tuple[int, int]:
    """Return a number of variable length, and the position after it."""
    number = -1
    for end, byte in enumerate(data[position : position + 4], position + 1):
        number = (number + 1) << 7 | byte & 0x7F
        if byte < 0x80:
            return number, end
    raise ValueError("No path is that long.")
