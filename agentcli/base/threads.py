"""Background work that never holds up Ctrl-C or the end of the process."""

import contextlib
import signal
import sys
import threading
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from typing import Generic, TypeVar

T = TypeVar("T")


class Task(Generic[T]):
    """Runs a function on a daemon thread. An executor's threads would be joined at exit."""

    def __init__(self, work: Callable[[], T], *, start: bool = True) -> None:
        self._work = work
        self._done = threading.Event()
        self._error: BaseException | None = None
        if start:
            threading.Thread(target=self.run, daemon=True).start()

    def run(self) -> None:
        try:
            self._value = self._work()
        except BaseException as error:
            self._error = error
        self._done.set()

    def wait(self, seconds: float | None) -> bool:
        """Wait up to `seconds` for the function to end, and return whether it did."""
        return self._done.wait(seconds)

    def result(self, seconds: float | None = None) -> T:
        """Wait for the function's value. Raise what it raised, or `TimeoutError`."""
        if not self.wait(seconds):
            raise TimeoutError
        if self._error:
            raise self._error
        return self._value


def in_parallel(jobs: Sequence[Callable[[], T]], at_once: int) -> Iterator[T]:
    """Run the jobs, `at_once` at a time. Yield the results in order, each as soon as possible."""
    tasks = [Task(job, start=False) for job in jobs]
    waiting = deque(tasks)

    def work() -> None:
        with contextlib.suppress(IndexError):
            while True:
                waiting.popleft().run()

    for _ in range(min(at_once, len(tasks))):
        Task(work)
    try:
        yield from (task.result() for task in tasks)
    finally:
        waiting.clear()


def interrupt_main() -> None:
    """Do what Ctrl-C does. Only a signal to that very thread ends its wait for a server."""
    if sys.platform == "win32":
        signal.raise_signal(signal.SIGINT)
    else:
        signal.pthread_kill(threading.main_thread().ident or 0, signal.SIGINT)
