"""The command in a real pseudo-terminal, and what a person would see there."""

import os
import signal
import sys
import time
from contextlib import suppress

import pexpect
import pyte


def spawn(*arguments, rows=15, columns=60):
    return pexpect.spawn(
        sys.executable,
        ["-m", "agentcli", *arguments],
        dimensions=(rows, columns),
        env={"TERM": "xterm"} | {k: v for k, v in os.environ.items() if k not in ("TERM", "CI")},
        timeout=20,
        # A background job inherits an ignored SIGINT.
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    )


def scrollback(output, rows=15, columns=60):
    screen = pyte.HistoryScreen(columns, rows, history=10_000)
    pyte.ByteStream(screen).feed(output)
    return lines_of(screen)


def lines_of(screen):
    above = ["".join(line[x].data for x in range(screen.columns)) for line in screen.history.top]
    return [line.rstrip() for line in above + screen.display]


class Terminal:
    """Someone at the REPL. The screen answers the program's queries, as a real one does."""

    def __init__(self, *arguments, rows=24, columns=80):
        self.process = spawn(*arguments, rows=rows, columns=columns)
        self.process.delaybeforesend = None
        self._screen = pyte.HistoryScreen(columns, rows, history=10_000)
        self._screen.write_process_input = self.process.send
        self._stream = pyte.ByteStream(self._screen)

    @property
    def text(self):
        return "\n".join(lines_of(self._screen))

    @property
    def status(self):
        return self._screen.display[-1].strip()

    def type(self, keys, until):
        """Waits until the screen shows one more `until` than it does now."""
        before = self.text.count(until)
        self.process.send(keys)
        self.wait(lambda: self.text.count(until) > before)

    def enter(self, keys, until):
        self.type(f"{keys}\r", until)
        self.wait_for_prompt()

    def wait_for_prompt(self):
        screen = self._screen
        self.wait(lambda: screen.display[screen.cursor.y].strip() == ">" and "% of" in self.status)

    def wait(self, condition):
        deadline = time.monotonic() + 30
        while not condition():
            assert time.monotonic() < deadline, self.text
            with suppress(pexpect.TIMEOUT):
                self._stream.feed(self.process.read_nonblocking(65536, timeout=0.05))

    def leave(self):
        self.process.sendeof()
        self._stream.feed(self.process.read())
        return self.process.wait()
