"""Lets one process at a time do a slow job, such as a download."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from agentcli.base.errors import ServiceError
from agentcli.base.feedback import Feedback
from agentcli.base.text import duration

MAX_WAIT_SECONDS = 3600


@contextmanager
def exclusively(path: Path, job: str, feedback: Feedback) -> Iterator[None]:
    """Hold the lock file at `path`. `job` says what its holder does, as in "starting Ollama"."""
    from filelock import FileLock, Timeout

    path.parent.mkdir(parents=True, exist_ok=True)
    lock = FileLock(path)
    try:
        try:
            lock.acquire(timeout=0)
        except Timeout:
            feedback.status(f"Waiting for another run that is {job}")
            lock.acquire(timeout=MAX_WAIT_SECONDS)
    except Timeout:
        cause = f"Another run has been {job} for {duration(MAX_WAIT_SECONDS)}."
        raise ServiceError(cause, "Let it finish or stop it, then run again.") from None
    try:
        yield
    finally:
        lock.release()
