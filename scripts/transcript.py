"""Runs a command of `agent` in a terminal, and draws what it showed as docs/transcript.svg.

Usage: .venv/bin/python scripts/transcript.py ask "QUESTION"
"""

import io
import re
import sys
from pathlib import Path

import pyte
from rich.console import Console
from rich.style import Style
from rich.terminal_theme import MONOKAI
from rich.text import Text

from tests.support.terminal import spawn

PICTURE = Path(__file__).resolve().parent.parent / "docs" / "transcript.svg"
COLUMNS, ROWS = 110, 100


def screen_after(arguments):
    screen = pyte.Screen(COLUMNS, ROWS)
    process = spawn(*arguments, rows=ROWS, columns=COLUMNS)
    process.timeout = 900
    pyte.ByteStream(screen).feed(process.read())
    return screen


def as_text(row):
    line = Text()
    for cell in (row[column] for column in range(COLUMNS)):
        colour = cell.fg.replace("brown", "yellow").replace("bright", "bright_")  # pyte's names
        line.append(cell.data, Style(color=colour, bold=cell.bold))
    line.rstrip()
    return line


def main(arguments):
    screen = screen_after(arguments)
    console = Console(record=True, width=COLUMNS, file=io.StringIO())
    typed = " ".join(f'"{word}"' if " " in word else word for word in arguments)
    console.print(Text(f"$ agent {typed}", "bold"))
    for number in range(screen.cursor.y):
        console.print(as_text(screen.buffer[number]))
    svg = console.export_svg(title="agent", theme=MONOKAI)
    PICTURE.write_text(re.sub(r"@font-face \{.*?\}", "", svg, flags=re.DOTALL), encoding="utf-8")


if __name__ == "__main__":
    main(sys.argv[1:])
