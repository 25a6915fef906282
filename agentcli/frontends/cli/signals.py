"""Cleans up before the process ends by SIGTERM, or because its terminal has closed."""

import os
import signal
import threading
from collections.abc import Iterator
from contextlib import contextmanager

CLEAN_UP_SECONDS = 5


class _Terminated(BaseException):
    """Unwinds the stack, so that copies, drafts and child processes are removed."""


@contextmanager
def cleaning_up_on_signals() -> Iterator[None]:
    """Turn those signals into an exception. When it has passed, end by the same signal."""
    received: list[int] = []

    def unwind(number: int, _frame: object) -> None:
        received.append(number)
        signal.signal(number, signal.SIG_DFL)
        last_resort = threading.Timer(CLEAN_UP_SECONDS, os.kill, (os.getpid(), number))
        last_resort.daemon = True
        last_resort.start()
        raise _Terminated

    for name in ("SIGTERM", "SIGHUP"):
        number = getattr(signal, name, None)
        if number and signal.getsignal(number) == signal.SIG_DFL:  # `nohup` ignores SIGHUP.
            signal.signal(number, unwind)
    try:
        yield
    finally:
        if received:
            signal.raise_signal(received[0])
