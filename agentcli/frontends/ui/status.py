"""A status line with a spinner. It shows what is in progress, and is erased afterwards."""

import time
from collections.abc import Callable

from rich.console import Console
from rich.live import Live
from rich.text import Text

_FRAMES = "⠋⠙⠹⠸⠼⠴⠦⠧⠇⠏"
_REFRESHES_PER_SECOND = 4  # Drawing takes the CPU that a local model needs.
_BAR_WIDTH = 20
_BAR_DELAY_SECONDS = 0.5  # A short run shows no bar.


class StatusLine:
    def __init__(self, console: Console, below: Callable[[], list[tuple[str, str]]] = list) -> None:
        """`below` gives further lines, each with its style."""
        self._below = below
        self._step = self._amount = ""
        self._fraction: float | None = None
        self._opened = self._started = time.monotonic()
        is_unicode = console.encoding.startswith("utf")
        self._frames = _FRAMES if is_unicode else "|/-\\"
        self._done_mark, self._left_mark = ("━", "─") if is_unicode else ("#", "-")
        self._live = Live(
            console=console,
            get_renderable=self._render,
            refresh_per_second=_REFRESHES_PER_SECOND,
            transient=True,
            redirect_stdout=False,
            redirect_stderr=False,
        )
        self._live.start()

    def update(self, text: str, amount: str, fraction: float | None = None) -> None:
        if text != self._step:
            self._step, self._started = text, time.monotonic()
        self._amount, self._fraction = amount, fraction

    def close(self) -> None:
        self._live.stop()

    def _render(self) -> Text:
        seconds = time.monotonic() - self._started
        frame = self._frames[int(seconds * _REFRESHES_PER_SECOND) % len(self._frames)]
        line = Text.assemble((f"{frame} ", "cyan"), self._step, no_wrap=True, overflow="ellipsis")
        is_long = time.monotonic() - self._opened >= _BAR_DELAY_SECONDS
        if is_long and (fraction := self._fraction) is not None:
            done = int(fraction * _BAR_WIDTH)
            line.append("  " + self._done_mark * done, "cyan")
            line.append(self._left_mark * (_BAR_WIDTH - done), "dim")
        if self._amount:
            line.append(f"  {self._amount}")
        if seconds >= 2:
            line.append(f"  {seconds:.0f} s", "dim")
        for text, style in self._below():
            line.append(f"\n{text}", style)
        return line
