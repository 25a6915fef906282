"""Reads single keys from the terminal, on each system."""

import os
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager

_LOCAL_MODES, _CHARACTERS = 3, 6  # in the list that tcgetattr returns
_SEQUENCE_SECONDS = 0.03  # An arrow key is Escape, with more bytes at once.

if sys.platform == "win32":
    import msvcrt

    def is_ours() -> bool:
        return bool(sys.stdin and sys.stdin.isatty())

    @contextmanager
    def key_mode(by_key: bool) -> Iterator[None]:
        """The console shows no keys until a line is read."""
        yield

    def has_keys(seconds: float) -> bool:
        time.sleep(0 if msvcrt.kbhit() else seconds)
        return msvcrt.kbhit()

    def read_keys() -> bytes:
        key = msvcrt.getwch()
        is_special = key in "\x00\xe0" and msvcrt.kbhit() and msvcrt.getwch()
        return b"" if is_special else key.encode(errors="replace")

else:
    import select
    import termios

    def is_ours() -> bool:
        """A job in the background would be stopped for touching the terminal."""
        try:
            return bool(sys.stdin) and os.tcgetpgrp(sys.stdin.fileno()) == os.getpgrp()
        except (OSError, ValueError):
            return False

    @contextmanager
    def key_mode(by_key: bool) -> Iterator[None]:
        """Give each key at once and unseen, or else whole lines, without what was typed before."""
        if not is_ours():
            yield
            return
        original, changed = termios.tcgetattr(sys.stdin), termios.tcgetattr(sys.stdin)
        if by_key:
            changed[_LOCAL_MODES] &= ~(termios.ECHO | termios.ICANON)
            changed[_CHARACTERS][termios.VMIN], changed[_CHARACTERS][termios.VTIME] = 1, 0
        else:
            changed[_LOCAL_MODES] |= termios.ECHO | termios.ICANON
        try:
            termios.tcsetattr(sys.stdin, termios.TCSANOW if by_key else termios.TCSAFLUSH, changed)
            _mark_pastes(by_key)
            yield
        finally:
            if is_ours():
                _mark_pastes(not original[_LOCAL_MODES] & termios.ICANON)
                termios.tcsetattr(sys.stdin, termios.TCSANOW, original)

    def _mark_pastes(is_on: bool) -> None:
        if sys.stderr.isatty() and os.environ.get("TERM") != "dumb":
            print("\x1b[?2004" + ("h" if is_on else "l"), end="", file=sys.stderr, flush=True)

    def has_keys(seconds: float) -> bool:
        if not is_ours():
            time.sleep(seconds)
            return False
        return bool(select.select([sys.stdin], [], [], seconds)[0])

    def read_keys() -> bytes:
        keys = os.read(sys.stdin.fileno(), 65_536)
        return (
            keys + read_keys() if keys.endswith(b"\x1b") and has_keys(_SEQUENCE_SECONDS) else keys
        )
