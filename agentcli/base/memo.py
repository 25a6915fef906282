"""Remembers the results of a slow function between runs."""

import atexit
import hashlib
from collections.abc import Callable

from agentcli.base.cache import Cache

MAX_RESULTS = 20_000


class Memo:
    """A function from bytes to a short text. Its newest results are saved, in one file, on exit."""

    def __init__(self, name: str, function: Callable[[bytes], str]) -> None:
        self._function = function
        self._cache = Cache(name)
        self._results = self._cache.load("", dict[bytes, str]) or {}
        self._saved_count = len(self._results)
        atexit.register(self._save)

    def __call__(self, data: bytes) -> str:
        digest = hashlib.sha256(data).digest()[:12]
        if digest not in self._results:
            self._results[digest] = self._function(data)
        return self._results[digest]

    def _save(self) -> None:
        if len(self._results) > self._saved_count:
            self._cache.store("", dict(list(self._results.items())[-MAX_RESULTS:]))
