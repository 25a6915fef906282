"""Keeping keys that are typed during an answer out of its drawing."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager

_LOCAL_MODES = 3  # its place in termios's list


@contextmanager
def muted_keyboard() -> Iterator[None]:
    """The keys still reach the next prompt. A Windows console shows none until they are read."""
    if sys.platform == "win32" or not (sys.stdin and sys.stdin.isatty()):
        yield
        return
    import termios

    usual, muted = termios.tcgetattr(sys.stdin), termios.tcgetattr(sys.stdin)
    muted[_LOCAL_MODES] &= ~termios.ECHO
    try:
        termios.tcsetattr(sys.stdin, termios.TCSANOW, muted)
        yield
    finally:
        termios.tcsetattr(sys.stdin, termios.TCSANOW, usual)
