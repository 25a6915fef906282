"""The code cells of a Jupyter notebook."""

import json
import re
from collections.abc import Iterator

from agentcli.base.errors import UsageError
from agentcli.base.markdown import CodeBlock
from agentcli.base.text import with_plain_line_ends

# A cell magic gives the rest of its cell to another program, except for these few.
_FOREIGN_MAGIC = re.compile(r"\s*%%(?!(?:time|timeit|capture|prun|debug)\b).*\n?")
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
