"""The code in a Python file, a Markdown text or a notebook, on the lines where it stands."""

import hashlib
import re
from collections.abc import Collection, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Literal

from agentcli.base.language_names import LANGUAGES
from agentcli.base.markdown import SHELL_LANGUAGES, CodeBlock, code_blocks
from agentcli.base.text import MEGABYTE
from agentcli.check import components
from agentcli.check.notebooks import code_cells, with_edits
from agentcli.check.spans import Span, TextEdit
from agentcli.check.text_edits import EditedText

MAX_CHECKED_SIZE = 2 * MEGABYTE  # Its syntax trees take up to 500 times as much.
MAX_CHECKED_LINES = 100_000
TOO_LARGE = f"It is over {MAX_CHECKED_SIZE // MEGABYTE} MB or {MAX_CHECKED_LINES:,} lines."
Format = Literal["source", "markdown", "notebook"]
FORMATS: dict[str, Format] = {".md": "markdown", ".markdown": "markdown", ".ipynb": "notebook"}
_DEEP_FENCE = re.compile(r"^[ \t>*+\d.)-]{20,}+(?:```|~~~)", re.MULTILINE)


@dataclass(frozen=True)
class Document:
    name: str
    text: str
    format: Format
    language: str = ""  # of a source file
    path: Path | None = None  # where it is saved, if it is

    @property
    def size(self) -> int:
        """In characters. A notebook's outputs do not count."""
        if self.format == "notebook":
            return sum(len(block.code) for block in self.blocks)
        return len(self.text)

    @cached_property
    def digest(self) -> bytes:
        """Of its text, to tell whether a cached result is still its own."""
        return hashlib.sha256(self.text.encode(errors="surrogatepass")).digest()[:12]

    @property
    def is_too_large(self) -> bool:
        is_long = self.format != "notebook" and self.text.count("\n") > MAX_CHECKED_LINES
        return is_long or self.size > MAX_CHECKED_SIZE

    @property
    def is_component(self) -> bool:
        return self.path is not None and self.path.suffix.lower() in components.SUFFIXES

    @cached_property
    def blocks(self) -> list[CodeBlock]:
        """Its code, with one name for each language, and `shell` for every shell."""
        if self.format == "source":
            code = components.scripts_of(self.text) if self.is_component else self.text
            return [CodeBlock(self.language, code, 1)]
        is_page = self.format == "markdown"
        found = code_blocks(self.text) if is_page else code_cells(self.text, self.name)
        return [CodeBlock(_plain_label(block.language), block.code, block.line) for block in found]

    @cached_property
    def lines(self) -> list[str]:
        """Return the lines that spans refer to. In a notebook, they are its code cells' lines."""
        if self.format != "notebook":
            return self.text.split("\n")
        return [line for block in self.blocks for line in block.code.split("\n")[:-1]]

    @property
    def hidden_fences(self) -> list[int]:
        """Return the lines of a page's fences that lie too deep for the parser."""
        if self.format != "markdown" or not _DEEP_FENCE.search(self.text):
            return []
        spans = (range(it.line - 1, it.line + it.code.count("\n") + 1) for it in self.blocks)
        read = {number for span in spans for number in span}
        numbered = enumerate(self.lines, 1)
        return [
            number for number, line in numbered if _DEEP_FENCE.match(line) and number not in read
        ]

    def edited(self, edits: Collection[TextEdit]) -> "Document":
        """Return the document with these edits made in its `lines`."""
        if self.format == "notebook":
            return replace(self, text=with_edits(self.text, self.name, edits))
        return replace(self, text=EditedText(self.text, edits).text)

    def text_in(self, span: Span) -> str:
        lines = self.lines[span.line - 1 : span.end_line]
        lines[-1] = lines[-1][: span.end_column]
        return "\n".join(lines)[span.column :]

    def require_valid(self) -> None:
        """Raise `UsageError` for a notebook whose cells cannot be read."""
        if self.format == "notebook":
            _ = self.blocks


def changed_texts(now: Mapping[str, Document], saved: Mapping[str, Document]) -> dict[str, str]:
    return {name: it.text for name, it in now.items() if it.text != saved[name].text}


def _plain_label(label: str) -> str:
    if label in SHELL_LANGUAGES | {"pip", "npm", "cargo"}:
        return "shell"
    return LANGUAGES.get(label, label)
