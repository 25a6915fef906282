"""Finds the modules that a page defines in its own code blocks."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from agentcli.base.markdown import CodeBlock
from agentcli.base.regex import lazy_regex
from agentcli.check.documents import Document

MAX_CAPTION_LENGTH = 500
_PATH = r"(?<![\w./-])([\w./-]{1,200})\.py\b"
_TITLE = lazy_regex(
    rf"[ \t]*(?:%%(?:write)?file +(?:-a +)?|#[ #=*-]*(?:(?:file|path)(?: ?name)?:? *|in +)?)"
    rf"{_PATH}(?:[ #=*:-]*| +\(.*\)| +- .*)",
    re.IGNORECASE,
)
_FENCE = lazy_regex(r"```|~~~")


class Listing(NamedTuple):
    """Some code, and the path, without `.py`, of the file that it is said to be."""

    path: str
    code: str


def modules_defined_in(document: Document) -> set[str]:
    """Return the names of the modules and packages that a page or a notebook lists as files."""
    if document.format == "source":
        return set()
    names = set()
    for block in document.blocks:
        for path, code in (*_titled(block), *_captioned(block, document)):
            *folders, module = path.split("/")
            # No file imports itself, so such a title only mentions the module.
            if not re.search(rf"^[ \t>]*(?:from|import) +{re.escape(module)}\b", code, re.M):
                names |= {*folders, module}
    return names


def _titled(block: CodeBlock) -> Iterator[Listing]:
    """Yield each part of a block that starts with a line such as `# utils.py`."""
    lines = block.code.split("\n")
    titles = {
        number: title[1]
        for number, line in enumerate(lines)
        if ".py" in line and (title := _TITLE.fullmatch(line[:MAX_CAPTION_LENGTH]))
    }
    for start, end in zip(titles, [*titles, len(lines)][1:], strict=True):
        yield Listing(titles[start], "\n".join(lines[start:end]))


def _captioned(block: CodeBlock, document: Document) -> Iterator[Listing]:
    """Yield a Python block under each file name in its fence or in the paragraph before it."""
    if document.format != "markdown" or block.language not in ("python", ""):
        return
    *before, opening = document.lines[max(block.line - 8, 0) : block.line - 1] or [""]
    prose = _FENCE.split("\n".join(before))[-1]
    paragraph = re.split(r"\n[ \t>]*\n", prose.strip())[-1]
    caption = f"{paragraph} {opening}"
    for path in re.findall(_PATH, caption[-MAX_CAPTION_LENGTH:]):
        yield Listing(path, block.code)
