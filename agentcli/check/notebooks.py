"""The code cells of a Jupyter notebook."""

import json
import re
from collections.abc import Collection, Iterator
from functools import partial

from agentcli.base.errors import UsageError
from agentcli.base.markdown import CodeBlock
from agentcli.base.text import with_plain_line_ends
from agentcli.check.spans import TextEdit
from agentcli.check.text_edits import EditedText

# A cell magic gives the rest of its cell to another program, except for these few.
_FOREIGN_MAGIC = re.compile(r"\s*%%(?!(?:time|timeit|capture|prun|debug)\b).*\n?")
_SOURCE_KEY = re.compile(r'[{,]\s*"source"\s*:\s*')
_CONFLICT = re.compile(r"^<{7} ", re.MULTILINE)


def code_cells(text: str, name: str) -> Iterator[CodeBlock]:
    """Yield the code of a notebook. Lines are counted through the code cells, one after another."""
    sources, language = _read(text, name)
    line = 1
    for source in filter(None, sources):
        source = with_plain_line_ends(source).removesuffix("\n") + "\n"
        magic = _FOREIGN_MAGIC.match(source)
        split = magic.end() if magic else len(source)
        for label, code in ((language, source[:split]), ("shell", source[split:])):
            if code:
                yield CodeBlock(label, code, line)
                line += code.count("\n")


def with_edits(text: str, name: str, edits: Collection[TextEdit]) -> str:
    """Make edits in the code cells. The rest of the file stays exactly as it is."""
    parts: list[str] = []
    copied, first_line = 0, 1
    for start, end, saved in _code_sources(text, name):
        source = with_plain_line_ends("".join(saved))
        code = source.removesuffix("\n") + "\n"
        lines = range(first_line, first_line := first_line + code.count("\n"))
        if own := [_shifted(edit, 1 - lines.start) for edit in edits if edit.span.line in lines]:
            new = EditedText(code, own).text
            new = new if source.endswith("\n") else new.removesuffix("\n")
            parts += text[copied:start], _as_json(new, like=text[start:end])
            copied = end
    return "".join([*parts, text[copied:]])


def _code_sources(text: str, name: str) -> Iterator[tuple[int, int, str | list[str]]]:
    """Yield where the source of each code cell that is not empty stands, and its value."""
    _read(text, name)
    keys, decoder = _SOURCE_KEY.finditer(text), json.JSONDecoder()
    values = ((key.end(), *decoder.raw_decode(text, key.end())) for key in keys)
    for cell in json.loads(text)["cells"]:
        if source := cell.get("source"):
            start, _, end = next(found for found in values if found[1] == source)
            if cell["cell_type"] == "code" and "".join(source):
                yield start, end, source


def _shifted(edit: TextEdit, lines: int) -> TextEdit:
    span = edit.span
    return TextEdit(
        span._replace(line=span.line + lines, end_line=span.end_line + lines), edit.text
    )


def _as_json(source: str, like: str) -> str:
    """Write a cell's source in the form and layout that its old source had."""
    write = partial(json.dumps, ensure_ascii="\\u" in like)
    if not like.startswith("["):
        return write(source)
    inner = like[1:-1]
    before, after = inner.removesuffix(inner.lstrip()), inner.removeprefix(inner.rstrip())
    lines = map(write, re.findall(r".*\n|.+", source))
    comma = f",{before}" if before else ", "
    return f"[{before}{comma.join(lines)}{after}]"


def _read(text: str, name: str) -> tuple[list[str], str]:
    """Return the text of each code cell, and their language."""
    try:
        notebook = json.loads(text)
        cells = [cell for cell in notebook["cells"] if cell["cell_type"] == "code"]
        kernel = notebook.get("metadata", {}).get("kernelspec", {})
        return ["".join(cell["source"]) for cell in cells], kernel.get("language", "python").lower()
    except (ValueError, KeyError, TypeError, AttributeError, RecursionError):
        if _CONFLICT.search(text):
            raise UsageError(f"{name} has a merge conflict.", "Resolve it.") from None
        cause = "is not a valid notebook" if text.strip() else "is empty"
        raise UsageError(f"{name} {cause}.", "Save it again from Jupyter.") from None
