"""A status line with a spinner. It shows what is in progress, and is erased afterwards."""

import time

from rich.console import Console
from rich.live import Live
from rich.text import Text

_FRAMES = "⠋⠙⠹⠸⠼⠴⠦⠧⠇⠏"
_REFRESHES_PER_SECOND = 4  # Drawing takes the CPU that a local model needs.


class StatusLine:
    def __init__(self, console: Console) -> None:
        self._step = self._text = ""
        self._started = time.monotonic()
        self._frames = _FRAMES if console.encoding.startswith("utf") else "|/-\\"
        self._live = Live(
            console=console,
            get_renderable=self._render,
            refresh_per_second=_REFRESHES_PER_SECOND,
            transient=True,
            redirect_stdout=False,
            redirect_stderr=False,
        )
        self._live.start()

    def update(self, text: str, amount: str) -> None:
        if text != self._step:
            self._step, self._started = text, time.monotonic()
        self._text = f"{text}  {amount}".rstrip()

    def close(self) -> None:
        self._live.stop()

    def _render(self) -> Text:
        seconds = time.monotonic() - self._started
        frame = self._frames[int(seconds * _REFRESHES_PER_SECOND) % len(self._frames)]
        clock = f"  {seconds:.0f} s" if seconds >= 2 else ""
        return Text.assemble(
            (f"{frame} ", "cyan"), self._text, (clock, "dim"), no_wrap=True, overflow="ellipsis"
        )
