"""A disk cache with one file for each value, so that concurrent runs need no lock."""

import contextlib
import hashlib
from pathlib import Path
from typing import TypeVar

import msgspec

from agentcli.base.atomic import write_atomically
from agentcli.base.paths import cache_dir

T = TypeVar("T")


class Cache:
    """A folder of cached values.

    `name` ends in a format number. Increase it when the shape or meaning of the values changes.
    """

    def __init__(self, name: str) -> None:
        self._folder = cache_dir() / name

    def path(self, key: object) -> Path:
        return self._folder / hashlib.sha256(repr(key).encode()).hexdigest()[:40]

    def load(self, key: object, shape: type[T]) -> T | None:
        """Return the stored value, or None if it is absent or damaged, so that it is rebuilt."""
        try:
            return msgspec.msgpack.decode(self.path(key).read_bytes(), type=shape)
        except (OSError, ValueError):
            return None

    def store(self, key: object, value: object) -> None:
        with contextlib.suppress(OSError, UnicodeError):  # A full disk only costs speed.
            write_atomically(self.path(key), msgspec.msgpack.encode(value))
