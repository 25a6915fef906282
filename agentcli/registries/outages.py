"""Giving up on a service that does not answer, so that a long list does not wait name by name."""

import time
from collections.abc import Hashable, Iterator
from contextlib import contextmanager

from agentcli.base.errors import ServiceError

MAX_FAILURES = 3  # in a row
REMEMBERED_SECONDS = 60  # A chat outlasts an outage.


class Outages:
    """Threads may share it."""

    def __init__(self) -> None:
        self._failures: dict[Hashable, list[tuple[float, ServiceError]]] = {}

    @contextmanager
    def watching(self, service: Hashable) -> Iterator[None]:
        failures = self._failures.setdefault(service, [])
        if latest := failures[MAX_FAILURES - 1 :]:
            when, last = latest[-1]
            if time.monotonic() - when < REMEMBERED_SECONDS:
                raise type(last)(last.message, last.hint)
        try:
            yield
        except ServiceError as error:
            failures.append((time.monotonic(), error))
            raise
        failures.clear()
