"""Remembers the results of a slow function between runs."""

import atexit
import hashlib
import zlib
from collections.abc import Callable

from agentcli.base.cache import Cache

MAX_RESULTS = 20_000


class Memo:
    """A function from bytes to a short text. Its newest results are saved, in one file, on exit."""

    def __init__(self, name: str, function: Callable[[bytes], str]) -> None:
        self._function = function
        self._cache = Cache(name)
        checksum, results = self._cache.load("", tuple[int, dict[bytes, str]]) or (0, {})
        self._results = results if checksum == _checksum(results) else {}
        self._saved_count = len(self._results)
        atexit.register(self._save)

    def __call__(self, data: bytes) -> str:
        digest = hashlib.sha256(data).digest()[:12]
        if digest not in self._results:
            self._results[digest] = self._function(data)
        return self._results[digest]

    def _save(self) -> None:
        if len(self._results) > self._saved_count:
            newest = dict(list(self._results.items())[-MAX_RESULTS:])
            self._cache.store("", (_checksum(newest), newest))


def _checksum(results: dict[bytes, str]) -> int:
    """A damaged text would still be read as one."""
    return zlib.crc32("\n".join(results.values()).encode())
