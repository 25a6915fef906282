"""Writes to standard output and standard error.

All outside text goes through here, so that it is never treated as markup or as an escape code.
"""

from __future__ import annotations

import json
import sys
from collections import deque
from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import TYPE_CHECKING, Any, Self, TextIO

from agentcli.base.errors import AgentError, DeclinedError
from agentcli.base.text import printable, redact
from agentcli.frontends.ui.ci_log import json_without_commands, without_commands
from agentcli.frontends.ui.keyboard import Keyboard

if TYPE_CHECKING:
    from rich.console import Console

    from agentcli.frontends.ui.status import StatusLine

Span = str | tuple[str, str]  # text, or text and its style
PIPE_WIDTH = 160
MAX_TAIL_LINES = 5


class Screen:
    """Prints results, messages and progress, and asks the user questions.

    rich is imported only for a terminal, so a script never waits for it.
    """

    def __init__(self, *, quiet: bool = False, yes: bool = False, offline: bool = False) -> None:
        self.quiet = quiet
        self.keyboard = Keyboard()
        self._output: deque[str] = deque(maxlen=MAX_TAIL_LINES)
        self._yes = yes
        self._offline = offline
        self._status_line: StatusLine | None = None
        self._last_progress = ("", 0)
        self._noticed: set[str] = set()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.clear_status()

    @cached_property
    def out(self) -> Console:
        return _console(sys.stdout)

    @cached_property
    def _err(self) -> Console:
        return _console(sys.stderr)

    @property
    def width(self) -> int:
        """Columns for a line on standard error."""
        return self._err.width if sys.stderr.isatty() else PIPE_WIDTH

    @property
    def is_terminal(self) -> bool:
        """Whether results go to a terminal, and not to a pipe or a file."""
        return sys.stdout.isatty()

    @property
    def result_width(self) -> int:
        """Columns for a line on standard output."""
        return self.out.width if self.is_terminal else PIPE_WIDTH

    @property
    def can_ask(self) -> bool:
        """Whether there is a terminal in which to ask the user."""
        return bool(sys.stdin and sys.stdin.isatty() and sys.stderr.isatty())

    @property
    def would_ask(self) -> bool:
        """Whether `confirms` would ask the user: there is a terminal, and no --yes."""
        return self.can_ask and not self._yes

    def result(self, *spans: Span) -> None:
        """Print a line on standard output."""
        self._write(sys.stdout, spans)

    def verbatim(self, spans: list[Span], is_result: bool) -> None:
        """Print text without wrapping it, even with -q. A result goes to standard output."""
        self._write(sys.stdout if is_result else sys.stderr, spans, may_wrap=False)

    def indented(self, indent: int, text: str, style: str = "") -> None:
        """Print an indented part of the result. It wraps in a terminal, but a URL stays whole."""
        for line in self._wrapped(text, indent):
            self.result(" " * indent, (line, style))

    def table(self, rows: dict[str, str]) -> None:
        """Print two columns: each name, and its text beside it."""
        indent = max(map(len, rows), default=0) + 2
        for name, text in rows.items():
            for position, line in enumerate(self._wrapped(text, indent)):
                self.result((("" if position else name).ljust(indent), "cyan"), line)

    def markdown(self, text: str) -> None:
        """Print Markdown: rendered in a terminal, and otherwise unchanged."""
        if not sys.stdout.isatty():
            self.result(text)
            return
        from agentcli.frontends.ui.markdown_stream import MarkdownStream

        self.clear_status()
        stream = MarkdownStream(self.out, holds_code=False)
        stream.revise(text)
        stream.close()

    def json(self, document: Any, indent: int | None = 2) -> None:
        self.clear_status()
        print(json_without_commands(json.dumps(document, indent=indent)), flush=True)

    def detail(self, *spans: Span) -> None:
        """Print a line on standard error, unless -q is given."""
        if not self.quiet:
            self._write(sys.stderr, spans)

    def alert(self, *spans: Span) -> None:
        """Print a line on standard error, even with -q."""
        self._write(sys.stderr, spans)

    def notice(self, text: str, once: bool = False) -> None:
        """Print a warning, even with -q. With `once`, skip it if it was already shown."""
        if once and text in self._noticed:
            return
        self._noticed.add(text)
        self._write(sys.stderr, [("! ", "bold yellow"), (text, "yellow")])

    def error(self, error: AgentError) -> None:
        self._write(sys.stderr, [("Error: ", "bold red"), redact(error.message)])
        if error.hint:
            self._write(sys.stderr, [redact(error.hint)])

    def status(self, text: str, done: int = 0, total: int = 0) -> None:
        """Show what is in progress. `done` and `total` are in bytes."""
        amount = f"{done * 100 // total}% of {total / 1e6:,.0f} MB" if total > 1_000_000 else ""
        self._progress(text, amount, done * 10 // total if total > 50_000_000 else None)

    def count(self, text: str, done: int, total: int) -> None:
        """Show progress as a number of items out of a total."""
        tenths = done * 10 // total if total > 2000 else None
        self._progress(text, f"{done:,} of {total:,}", tenths, done / total if total else None)

    def tally(self, text: str, so_far: str) -> None:
        """Show the progress of work whose total is not known."""
        self._progress(text, so_far, None)

    def clear_status(self) -> None:
        self._output.clear()
        if self._status_line:
            self._status_line.close()
            self._status_line = None

    def require_consent(self, action: str, hint: str) -> None:
        """Raise `DeclinedError` unless the user agrees to a download, or --yes is given."""
        if self._offline:
            raise DeclinedError(f"{action} Not with --offline.", f"Run once without it. {hint}")
        if self._yes:
            self.detail(f"{action} Yes (--yes).")
            return
        if not self.can_ask:
            raise DeclinedError(f"{action} There is no terminal to ask.", f"Add --yes. {hint}")
        if not self.confirms(action):
            raise DeclinedError("Nothing was downloaded.", hint)

    def confirms(self, question: str) -> bool:
        """Ask a yes/no question. --yes answers it without asking."""
        return self._yes or self.ask_user(question)

    def ask_user(self, question: str) -> bool:
        """Ask a yes/no question that --yes cannot answer. Return False if there is no terminal."""
        while self.can_ask:
            reply = (self.read_line(f"{question} [y/N]") or "n").lower()
            if reply in ("y", "yes", "n", "no"):
                return reply.startswith("y")
        return False

    def choose(self, question: str, choices: Mapping[str, str]) -> str:
        """Ask until one of the words, or its first letter, is given. At the input's end it is "no".

        `choices` says what each word does.
        """
        words = {word[0]: word for word in choices} | {word: word for word in choices}
        keys = ",".join(word[0] for word in choices)
        while (reply := self.read_line(f"{question} [{keys},?]")) is not None:
            if word := words.get(reply.lower()):
                return word
            for word, meaning in choices.items():
                self.alert((f"  {word[0]}", "cyan"), f"  {meaning}")
        return "no"

    def read_line(self, question: str) -> str | None:
        """Return `None` if the input has ended."""
        self.clear_status()
        with self.keyboard.paused():
            print(f"{printable(question)} ", end="", file=sys.stderr, flush=True)
            line = sys.stdin.readline()
        return printable(line).strip() if line else None

    def show_output(self, text: str) -> None:
        """Show the last lines of a running command under the status line."""
        self._output.extend(filter(str.strip, text.split("\n")))

    def _under_status(self) -> list[tuple[str, str]]:
        output = [(f"  {printable(line)}", "dim") for line in list(self._output)]
        typed = [line for text in self.keyboard.waiting for line in text.split("\n")]
        return [*output, *((f"> {line}", "cyan") for line in typed[-MAX_TAIL_LINES:])]

    def _progress(
        self, text: str, amount: str, tenths: int | None, fraction: float | None = None
    ) -> None:
        """Update the status line. With no terminal, print a line whenever `tenths` changes."""
        if self.quiet:
            return
        if sys.stderr.isatty():
            from agentcli.frontends.ui.status import StatusLine

            self._status_line = self._status_line or StatusLine(self._err, self._under_status)
            self._status_line.update(printable(text), amount, fraction)
        elif tenths is not None and (text, tenths) != self._last_progress:
            self._last_progress = (text, tenths)
            self.detail(f"{text}: {tenths * 10}%")

    def _wrapped(self, text: str, indent: int) -> list[str]:
        if not sys.stdout.isatty():
            return [text] if text else []
        import textwrap

        width = max(self.out.width - indent, 20)
        return textwrap.wrap(text, width, break_long_words=False, break_on_hyphens=False)

    def _write(self, stream: TextIO, spans: Sequence[Span], may_wrap: bool = True) -> None:
        self.clear_status()
        pairs = [(span, "") if isinstance(span, str) else span for span in spans]
        clean = [(printable(text), style) for text, style in pairs]
        if stream.isatty():
            from rich.text import Text

            console = self.out if stream is sys.stdout else self._err
            line = Text.assemble(*clean)
            # Messages wrap between words. A result or a long URL stays on one line, for copying.
            wraps = stream is sys.stderr and all(
                len(word) < console.width for word in line.plain.split()
            )
            console.print(line, soft_wrap=not (wraps and may_wrap))
        else:
            plain = "".join(text for text, _ in clean)
            print(
                without_commands(plain) if stream is sys.stderr else plain, file=stream, flush=True
            )


def _console(stream: TextIO) -> Console:
    from rich.console import Console

    return Console(file=stream, markup=False, emoji=False, highlight=False)
