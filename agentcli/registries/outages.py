"""Stops asking a service that keeps failing, so that a long list does not wait for each name."""

import time
from collections.abc import Hashable, Iterator
from contextlib import contextmanager

from agentcli.base.errors import ServiceError

MAX_FAILURES = 3  # in a row
REMEMBERED_SECONDS = 60  # Then try again: a chat may last longer than an outage.


class Outages:
    """Remembers the recent failures of each service. Threads may share it."""

    def __init__(self) -> None:
        self._failures: dict[Hashable, list[tuple[float, ServiceError]]] = {}

    @contextmanager
    def watching(self, service: Hashable) -> Iterator[None]:
        """Record whether the block fails. After too many failures, raise the last one at once."""
        failures = self._failures.setdefault(service, [])
        if latest := failures[MAX_FAILURES - 1 :]:
            failed_at, last_error = latest[-1]
            if time.monotonic() - failed_at < REMEMBERED_SECONDS:
                raise type(last_error)(last_error.message, last_error.hint)
        try:
            yield
        except ServiceError as error:
            failures.append((time.monotonic(), error))
            raise
        failures.clear()
