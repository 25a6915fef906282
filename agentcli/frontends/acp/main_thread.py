"""Does the agent's work on the main thread, where a signal can stop it as Ctrl-C does."""

import signal
from collections.abc import Callable
from concurrent.futures import Future
from functools import partial
from queue import SimpleQueue
from typing import Any, TypeVar

from agentcli.base.threads import interrupt_main

T = TypeVar("T")


class Cancelled(KeyboardInterrupt):
    """The editor has stopped a job."""


class MainThread:
    """Runs jobs one after another. One that is stopped gives `None`."""

    def __init__(self) -> None:
        self._jobs: SimpleQueue[tuple[Callable[[], Any], Future[Any]] | None] = SimpleQueue()
        self._running: Future[Any] | None = None
        self._stopped: set[Future[Any]] = set()
        self._expects_signal = False

    def submit(self, work: Callable[[], T]) -> Future[T | None]:
        self._jobs.put((work, future := Future[T | None]()))
        return future

    def stop(self, job: Future[Any]) -> None:
        if job not in self._stopped and not job.done():
            self._stopped.add(job)
            if job is self._running:
                self._expects_signal = True
                interrupt_main()

    def close(self) -> None:
        self._jobs.put(None)

    def serve(self) -> None:
        signal.signal(signal.SIGINT, self._interrupted)
        for work, future in iter(self._jobs.get, None):
            try:
                try:
                    self._running = future
                    value = None if future in self._stopped else work()
                finally:
                    self._running = None
                settle = partial(future.set_result, value)
            except Cancelled:
                settle = partial(future.set_result, None)
            except Exception as error:
                settle = partial(future.set_exception, error)
            self._running = None
            settle()
            self._stopped.discard(future)

    def _interrupted(self, *_: object) -> None:
        """Our own signal may come after its job has ended. Any other ends the process."""
        is_ours, self._expects_signal = self._expects_signal, False
        if not is_ours:
            raise KeyboardInterrupt
        if self._running in self._stopped:
            raise Cancelled
