"""Draws Markdown as it arrives.

Finished blocks are printed once. Only a short tail of the open block is redrawn, because
whatever scrolls off the screen cannot be erased and would pile up in the scrollback.
"""

import re
import time

from rich.console import Console, OverflowMethod, RenderableType
from rich.live import Live
from rich.segment import Segment, SegmentLines
from rich.text import Text

# Drawing takes CPU from a local model, so the slower a redraw is, the later the next one comes.
MAX_CPU_SHARE = 0.01
MIN_REDRAW_SECONDS, MAX_REDRAW_SECONDS = 0.1, 0.4
MAX_TAIL_LINES = 12
# An answer of one plain paragraph need not wait for the parser to load.
_PLAIN = re.compile(r"(?:[A-Za-z][A-Za-z0-9 ,.;:?!'\"()/%-]*)?")


class MarkdownStream:
    """Draws Markdown that arrives in pieces.

    With `holds_code`, the first code block and all that follows it are printed only at the end,
    since the code may still be repaired.
    """

    def __init__(self, console: Console, holds_code: bool) -> None:
        self._console = console
        self._holds_code = holds_code
        self._printed = ""
        self._pending = ""
        self._has_printed = False
        self._redraw_at = 0.0
        self._lines_parsed = 0
        self._live: Live | None = None

    def feed(self, text: str) -> None:
        """Add text, and redraw if enough time has passed."""
        self._pending += text
        if time.monotonic() >= self._redraw_at:
            cpu_before = time.thread_time()
            self._draw()
            delay = (time.thread_time() - cpu_before) / MAX_CPU_SHARE
            delay = min(max(delay, MIN_REDRAW_SECONDS), MAX_REDRAW_SECONDS)
            self._redraw_at = time.monotonic() + delay

    def revise(self, text: str) -> None:
        """Replace all the text so far with `text`. What is already printed stays on the screen."""
        self._pending = text.lstrip("\n").removeprefix(self._printed.lstrip("\n"))

    def pause(self) -> None:
        """Erase the unfinished tail, so that something else can be shown."""
        if self._live:
            self._live.update("")
            self._live.stop()
            self._live = None

    def close(self, keep: bool = True) -> bool:
        """Print the remaining text, or drop it. Return whether anything stays on the screen."""
        self.pause()
        if keep:
            self._print(self._pending)
        return self._has_printed

    def _finished_lines(self, lines: list[str]) -> int:
        """Return how many lines at the start belong to finished blocks, and so can be printed."""
        if len(lines) == 1:
            return 0
        from agentcli.frontends.ui.markdown import PARSER

        # A long block is parsed again only when it has grown by an eighth, to keep this linear.
        if self._lines_parsed <= len(lines) <= self._lines_parsed * 9 // 8:
            return 0
        # The last line may yet change its meaning, so only whole lines can start a block.
        start = 0
        for token in PARSER.parse("\n".join(lines[:-1])):
            start = token.map[0] if token.level == 0 and token.map else start
            if self._holds_code and token.type in ("fence", "code_block"):
                break
        self._lines_parsed = len(lines) - start
        return start

    def _draw(self) -> None:
        if self._live is None:
            self._live = Live(
                console=self._console,
                auto_refresh=False,
                transient=True,
                redirect_stdout=False,
                redirect_stderr=False,
            )
            self._live.start()
        lines = self._pending.split("\n")
        count = self._finished_lines(lines)
        finished, lines = "".join(f"{line}\n" for line in lines[:count]), lines[count:]
        self._printed, self._pending = self._printed + finished, "\n".join(lines)
        self._live.update("")
        self._print(finished)
        height = max(1, min(MAX_TAIL_LINES, self._console.height - 3))
        fences = [line for line in lines[: -2 * height] if line.lstrip().startswith("```")]
        visible = [*fences[len(fences) // 2 * 2 :], *lines[-2 * height :]]
        tail = self._render("\n".join(visible), overflow="fold")[-height:]
        for line in tail[:-1]:
            line.append(Segment.line())
        self._live.update(SegmentLines(tail), refresh=True)

    def _print(self, source: str) -> None:
        if source.strip():
            lines = SegmentLines(self._render(source, overflow=None), new_lines=True)
            self._console.print(lines, end="", crop=False)
            self._has_printed = True

    def _render(self, source: str, overflow: OverflowMethod | None) -> list[list[Segment]]:
        """Render Markdown into lines. The tail is folded, since erasing it needs its height."""
        options = self._console.options.update(overflow=overflow)
        lines = list(Segment.split_lines(self._console.render(_renderable(source), options)))
        while lines and not any(segment.text.strip() for segment in lines[0]):
            del lines[0]
        return [[], *lines] if self._has_printed else lines


def _renderable(source: str) -> RenderableType:
    if _PLAIN.fullmatch(source):
        return Text(source.rstrip())
    from agentcli.frontends.ui.markdown import PlainMarkdown

    return PlainMarkdown(source)
