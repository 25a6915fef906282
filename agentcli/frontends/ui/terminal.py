"""Keeping keys that are typed during an answer out of its drawing, and out of our questions."""

import sys
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager

_LOCAL_MODES = 3  # its place in termios's list


def muted_keyboard() -> AbstractContextManager[None]:
    """The keys still reach the next prompt. A Windows console shows none until they are read."""
    return _keyboard(is_listening=False)


def listening_keyboard() -> AbstractContextManager[None]:
    """What was typed before is dropped, since it cannot be an answer to what is asked now."""
    return _keyboard(is_listening=True)


@contextmanager
def _keyboard(is_listening: bool) -> Iterator[None]:
    if sys.platform == "win32" or not (sys.stdin and sys.stdin.isatty()):
        yield
        return
    import termios

    usual, wanted = termios.tcgetattr(sys.stdin), termios.tcgetattr(sys.stdin)
    if is_listening:
        wanted[_LOCAL_MODES] |= termios.ECHO
    else:
        wanted[_LOCAL_MODES] &= ~termios.ECHO
    try:
        termios.tcsetattr(sys.stdin, termios.TCSAFLUSH if is_listening else termios.TCSANOW, wanted)
        yield
    finally:
        termios.tcsetattr(sys.stdin, termios.TCSANOW, usual)
