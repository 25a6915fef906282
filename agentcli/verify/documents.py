"""The code in a Python file, a Markdown text or a notebook, on the lines where it stands."""

import ast
import json
import re
import textwrap
import warnings
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Literal

from agentcli.errors import UsageError
from agentcli.languages import LANGUAGES
from agentcli.markdown import SHELL_LANGUAGES, CodeBlock, code_blocks
from agentcli.text import MEGABYTE, check_size, with_plain_line_ends

MAX_CHECKED_SIZE = 2 * MEGABYTE  # Its syntax trees take up to 500 times as much.
MAX_CHECKED_LINES = 100_000
TOO_LARGE = f"It is over {MAX_CHECKED_SIZE // MEGABYTE} MB or {MAX_CHECKED_LINES:,} lines."
Format = Literal["python", "markdown", "notebook"]
FORMATS: dict[str, Format] = {
    ".py": "python",
    ".pyw": "python",
    ".md": "markdown",
    ".markdown": "markdown",
    ".ipynb": "notebook",
}
_PROMPT = re.compile(r"\s*(?:>>>|\.\.\.|In \[\d*\]:)(?: |$)")
_MAGIC = re.compile(
    r"^( *)(?:(\w+ = )?[!%][%\w./](?:.*\\\n)*.*|(?:\$ )?pip3? install .*|\?+[\w.]+|[\w.]+\?+)$",
    re.MULTILINE,
)
_BINDING_MAGIC = re.compile(r"^( *)(?:%time +(?=\S)|%%capture (?:-\S+ )*(\w+)$)", re.MULTILINE)
_LOOKS_LIKE_PYTHON = re.compile(r"^[ \t]*(?:>>> |import \w|from [\w.]+ import |def \w+\()", re.M)


@dataclass(frozen=True)
class Document:
    name: str
    text: str
    format: Format
    folder: Path = field(default_factory=Path.cwd)

    @classmethod
    def of_text(cls, name: str, text: str) -> "Document":
        """For text that comes from no file."""
        check_size(len(text), name)
        text = with_plain_line_ends(text.removeprefix("\ufeff"))
        return cls(name, text, format_of(text))

    @property
    def size(self) -> int:
        """In characters. A notebook's outputs do not count."""
        if self.format == "notebook":
            return sum(len(block.code) for block in self.blocks())
        return len(self.text)

    @property
    def is_too_large(self) -> bool:
        is_long = self.format != "notebook" and self.text.count("\n") > MAX_CHECKED_LINES
        return is_long or self.size > MAX_CHECKED_SIZE

    def blocks(self) -> list[CodeBlock]:
        """With one name for each language, and `shell` for every shell."""
        return self._blocks

    @cached_property
    def _blocks(self) -> list[CodeBlock]:
        if self.format == "python":
            return [CodeBlock("python", self.text, 1)]
        found = code_blocks(self.text) if self.format == "markdown" else self._cells()
        return [CodeBlock(_language(block), block.code, block.line) for block in found]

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


def format_of(text: str) -> Format:
    if text.lstrip().startswith("{") and '"cell_type"' in text:
        return "notebook"
    if len(text) > MAX_CHECKED_SIZE:  # It is not worth parsing.
        return "python"
    has_fence = re.search(r"^[ \t]*(?:```|~~~)", text, re.MULTILINE)
    return "markdown" if has_fence and isinstance(parse(text), SyntaxError) else "python"


def python_lines(block: CodeBlock, is_fragment: bool) -> list[str]:
    """A line for each of the block's. Prompts, their output and shell escapes are gone."""
    lines = block.code.removesuffix("\n").split("\n")
    if not is_fragment:
        return lines
    if any(line.lstrip().startswith((">>> ", "In [")) for line in lines):
        lines = [line[it.end() :] if (it := _PROMPT.match(line)) else "" for line in lines]
    if isinstance(parse(code := textwrap.dedent("\n".join(lines))), SyntaxError):
        code = _without_magics(code)
    return code.split("\n")


def _without_magics(code: str) -> str:
    """IPython's own syntax becomes Python that binds the same names, on the same lines."""
    code = _BINDING_MAGIC.sub(lambda it: it[1] + (f"{it[2]} = eval('')" if it[2] else ""), code)
    return _MAGIC.sub(lambda it: it.expand(r"\1\2eval('')") + "\n" * it[0].count("\n"), code)


def parse(code: str) -> ast.Module | SyntaxError:
    try:
        with warnings.catch_warnings(action="ignore"):
            return ast.parse(code)
    except SyntaxError as error:
        return error
    except (ValueError, RecursionError, MemoryError):
        return SyntaxError("it is nested too deeply, or is not text")


def _language(block: CodeBlock) -> str:
    if block.language in ("pycon", "ipython", "python-repl"):
        return "python"
    if block.language in SHELL_LANGUAGES | {"pip", "npm", "cargo"}:
        return "shell"
    if block.language:
        return LANGUAGES.get(block.language, block.language)
    tree = parse("\n".join(python_lines(block, is_fragment=True)))
    if isinstance(tree, SyntaxError):
        is_script = re.search(r"""from ['"]|require\(['"]""", block.code)
        return (
            "javascript" if is_script else "python" if _LOOKS_LIKE_PYTHON.search(block.code) else ""
        )
    return "python" if any(isinstance(it, ast.Call | ast.alias) for it in ast.walk(tree)) else ""
