"""Turns the echo of typed keys off and on, so that typing does not disturb an answer."""

import sys
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager

_LOCAL_MODES = 3  # the index of lflag in the list that tcgetattr returns


def muted_keyboard() -> AbstractContextManager[None]:
    """Hide typed keys within the block. They still reach the next prompt.

    Windows needs no change: its console shows no keys until they are read.
    """
    return _keyboard(is_listening=False)


def listening_keyboard() -> AbstractContextManager[None]:
    """Show typed keys within the block. Drop earlier ones, which cannot answer a new question."""
    return _keyboard(is_listening=True)


@contextmanager
def _keyboard(is_listening: bool) -> Iterator[None]:
    if sys.platform == "win32" or not (sys.stdin and sys.stdin.isatty()):
        yield
        return
    import termios

    original, changed = termios.tcgetattr(sys.stdin), termios.tcgetattr(sys.stdin)
    if is_listening:
        changed[_LOCAL_MODES] |= termios.ECHO
    else:
        changed[_LOCAL_MODES] &= ~termios.ECHO
    when = termios.TCSAFLUSH if is_listening else termios.TCSANOW
    try:
        termios.tcsetattr(sys.stdin, when, changed)
        yield
    finally:
        termios.tcsetattr(sys.stdin, termios.TCSANOW, original)
