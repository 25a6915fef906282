"""Keeps the outcomes of trying fixes, so that a plain check pays for them only after a change."""

import hashlib
from collections.abc import Callable
from pathlib import Path
from typing import TypeVar

from agentcli.base.cache import Cache
from agentcli.base.paths import file_stamp

T = TypeVar("T")


class TrialCache:
    """With no `root`, it keeps nothing."""

    def __init__(self, root: Path | None, name: str = "fix-trials-1") -> None:
        self._root = root
        self._cache = Cache(name)

    def get(self, key: object, inputs: object, shape: type[T], work: Callable[[], T]) -> T:
        """Return the outcome of `work`. Each key keeps that of its latest inputs."""
        if not self._root:
            return work()
        described = repr((file_stamp(__file__), inputs))  # A new release may fix differently.
        digest, key = hashlib.sha256(described.encode()).hexdigest(), (self._root, key)
        saved = self._cache.load(key, tuple[str, shape])  # type: ignore[valid-type]
        if not saved or saved[0] != digest:
            self._cache.store(key, saved := (digest, work()))
        return saved[1]
