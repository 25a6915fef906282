"""The code in a Python file, a Markdown text or a notebook, on the lines where it stands."""

import json
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Literal

from agentcli.base.errors import UsageError
from agentcli.base.language_names import LANGUAGES
from agentcli.base.markdown import SHELL_LANGUAGES, CodeBlock, code_blocks
from agentcli.base.text import MEGABYTE

MAX_CHECKED_SIZE = 2 * MEGABYTE  # Its syntax trees take up to 500 times as much.
MAX_CHECKED_LINES = 100_000
TOO_LARGE = f"It is over {MAX_CHECKED_SIZE // MEGABYTE} MB or {MAX_CHECKED_LINES:,} lines."
Format = Literal["source", "markdown", "notebook"]
FORMATS: dict[str, Format] = {".md": "markdown", ".markdown": "markdown", ".ipynb": "notebook"}


@dataclass(frozen=True)
class Document:
    name: str
    text: str
    format: Format
    language: str = ""  # of a source file
    folder: Path | None = None  # where it is saved, if it is

    @property
    def size(self) -> int:
        """In characters. A notebook's outputs do not count."""
        if self.format == "notebook":
            return sum(len(block.code) for block in self.blocks)
        return len(self.text)

    @property
    def is_too_large(self) -> bool:
        is_long = self.format != "notebook" and self.text.count("\n") > MAX_CHECKED_LINES
        return is_long or self.size > MAX_CHECKED_SIZE

    @cached_property
    def blocks(self) -> list[CodeBlock]:
        """Its code, with one name for each language, and `shell` for every shell."""
        if self.format == "source":
            return [CodeBlock(self.language, self.text, 1)]
        found = code_blocks(self.text) if self.format == "markdown" else self._cells()
        return [CodeBlock(_plain_label(block.language), block.code, block.line) for block in found]

    def _cells(self) -> Iterator[CodeBlock]:
        """Their lines are counted through the code cells, one after another."""
        try:
            notebook = json.loads(self.text)
            texts = ["".join(it["source"]) for it in notebook["cells"] if it["cell_type"] == "code"]
            kernel = notebook.get("metadata", {}).get("kernelspec", {})
            language = kernel.get("language", "python").lower()
        except (ValueError, KeyError, TypeError, AttributeError, RecursionError):
            raise UsageError(f"{self.name} is not a valid notebook.", "Save it again.") from None
        line = 1
        for text in texts:
            is_foreign = text.startswith("%%") and not text.startswith(("%%time", "%%capture"))
            yield CodeBlock("shell" if is_foreign else language, text, line)
            line += len(text.splitlines())


def _plain_label(label: str) -> str:
    if label in SHELL_LANGUAGES | {"pip", "npm", "cargo"}:
        return "shell"
    return LANGUAGES.get(label, label)
