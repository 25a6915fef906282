"""Takes what the user types while the agent works: lines to steer it, and Escape to stop it."""

import codecs
import re
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress

from agentcli.base.threads import Task, interrupt_main
from agentcli.frontends.ui import terminal

POLL_SECONDS = 0.05
TYPING_SECONDS = 2.0
_PASTE_START, _PASTE_END = "\x1b[200~", "\x1b[201~"
_KEY = re.compile(r"\x1b\[[0-?]*[ -/]*[@-~]|\x1bO.|\x1b[^\x1b]|\r\n|.", re.DOTALL)


class Keyboard:
    def __init__(self) -> None:
        self._typed = ""
        self._entered: list[str] = []
        self._is_pasting = False
        self._last_press = 0.0
        self._lock = threading.RLock()

    @property
    def waiting(self) -> list[str]:
        """The lines that nobody has taken yet, and last the one that is being typed."""
        return [*self._entered, *filter(None, [self._typed])]

    @contextmanager
    def listening(self) -> Iterator[None]:
        if not terminal.is_ours():
            yield
            return
        has_ended = threading.Event()
        with terminal.key_mode(by_key=True):
            Task(lambda: self._listen(has_ended))
            try:
                yield
            finally:
                with self._lock:
                    has_ended.set()

    @contextmanager
    def paused(self) -> Iterator[None]:
        """Leave the terminal to a question. No key that was meant for a line may answer it."""
        while self._typed and time.monotonic() - self._last_press < TYPING_SECONDS:
            time.sleep(POLL_SECONDS)
        with self._lock, terminal.key_mode(by_key=False):
            yield

    def take_first_line(self) -> str:
        """A shell command is left to be entered again, since not every terminal marks a paste."""
        may_run = self._entered and not any(it.lstrip().startswith("!") for it in self._entered)
        return self._entered.pop(0) if may_run else ""

    def take_lines(self, is_wanted: Callable[[str], bool]) -> list[str]:
        with self._lock:
            taken = list(filter(is_wanted, self._entered))
            self._entered = [line for line in self._entered if not is_wanted(line)]
        return taken

    def take_all(self) -> str:
        with self._lock:
            text, self._entered, self._typed = "\n".join(self.waiting), [], ""
        return text

    def _listen(self, has_ended: threading.Event) -> None:
        decoder = codecs.getincrementaldecoder("utf-8")("replace")
        with suppress(OSError):  # The terminal has closed.
            while not has_ended.is_set():
                if terminal.has_keys(POLL_SECONDS):
                    with self._lock:
                        if not has_ended.is_set() and terminal.has_keys(0):
                            self._press(_KEY.findall(decoder.decode(terminal.read_keys())))

    def _press(self, keys: list[str]) -> None:
        self._last_press = time.monotonic()
        for key in keys:
            if key in (_PASTE_START, _PASTE_END):
                self._is_pasting = key == _PASTE_START
            elif key in ("\r", "\n", "\r\n") and self._is_pasting:
                self._typed += "\n"
            elif key in ("\r", "\n", "\r\n"):
                self._entered += filter(str.strip, [self._typed])
                self._typed = ""
            elif key in ("\x7f", "\b"):
                self._typed = self._typed[:-1]
            elif key in ("\x15", "\x17"):  # Ctrl-U and Ctrl-W
                self._typed = re.sub(r"\S*\s*\Z", "", self._typed, count=1) if key == "\x17" else ""
            elif key == "\x04" and not self._typed:
                self._entered.append("/exit")
            elif key.isprintable() or key == "\t":
                self._typed += key
        if "\x1b" in keys:
            interrupt_main()
