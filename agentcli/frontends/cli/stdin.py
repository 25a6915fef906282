"""Reads piped input, without hanging on a pipe that a parent process merely left open."""

import os
import sys

from agentcli.base.feedback import Feedback
from agentcli.base.text import MEGABYTE, check_size, decode
from agentcli.base.threads import Task

NAME = "standard input"
NOTICE_SECONDS = 1.0
FIRST_BYTE_SECONDS = 5.0
SILENCE_SECONDS = 30.0


def read_stdin(feedback: Feedback, *, wait: bool) -> str:
    """Return the text on standard input.

    With `wait`, read to the end however long that takes. Otherwise stop if the input stays silent.
    """
    if sys.stdin is None or (sys.stdin.isatty() and not wait):
        return ""
    descriptor = sys.stdin.fileno()
    data = bytearray()
    while True:
        read = Task(lambda: os.read(descriptor, MEGABYTE))
        if not wait and not _arrives(read, feedback, is_first=not data):
            break
        if not (chunk := read.result()):
            break
        data += chunk
        check_size(len(data), NAME)
    return decode(bytes(data), NAME) if data else ""


def _arrives(read: Task[bytes], feedback: Feedback, is_first: bool) -> bool:
    """Wait for a read, and return whether it finished in time."""
    if read.wait(NOTICE_SECONDS):
        return True
    seconds = FIRST_BYTE_SECONDS if is_first else SILENCE_SECONDS
    if is_first:
        feedback.notice("Waiting for piped input. If there is none, add </dev/null.")
    if read.wait(seconds - NOTICE_SECONDS):
        return True
    feedback.notice(f"Piped input was silent for {seconds:g} s; going on. `-f -` waits for it all.")
    return False
