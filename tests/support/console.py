"""Types a `console` block of the manual into a real terminal."""

import os
import re
import time

import pexpect
import pyte

from tests.support.terminal import lines_of

ROWS, COLUMNS = 50, 300  # so wide that no word is broken
_COMMAND = re.compile(r"^\$ (.*)\n((?:(?!\$ ).*\n)*)", re.MULTILINE)
_OF_TEST_RUN = ("CI", "COLUMNS", "LINES")
_KEYS = r"\[[\w/,?]+\]"
# What a person types: a line at the REPL's prompt, or a key after a list of keys.
_TYPED = re.compile(rf"^(?:(>) (.+)|.*({_KEYS}) (\w))$", re.MULTILINE)


def commands_in(block):
    """Return each command, with the output that the block shows for it."""
    return _COMMAND.findall(f"{block.rstrip()}\n")


def run(command, shown, seconds):
    """Answer each prompt as `shown` does, and return what the screen holds in the end."""
    variables = {name: value for name, value in os.environ.items() if name not in _OF_TEST_RUN}
    process = pexpect.spawn(
        "sh", ["-c", command], dimensions=(ROWS, COLUMNS), env=variables | {"TERM": "xterm"}
    )
    screen = pyte.HistoryScreen(COLUMNS, ROWS, history=10_000)
    screen.write_process_input = process.send
    stream, deadline = pyte.ByteStream(screen), time.monotonic() + seconds
    inputs = [(it[0] or it[2], it[1] or it[3]) for it in _TYPED.findall(shown)]
    with process:
        while time.monotonic() < deadline:
            try:
                stream.feed(process.read_nonblocking(65536, timeout=0.3))
            except pexpect.TIMEOUT:
                line = screen.display[screen.cursor.y].rstrip()
                if inputs and line.endswith(inputs[0][0]):
                    process.send(f"{inputs.pop(0)[1]}\r")
                elif re.search(rf"\? {_KEYS}$", line):
                    break  # The manual does not show this question.
            except pexpect.EOF:
                break
    return "\n".join(lines_of(screen)).strip("\n") + "\n"
