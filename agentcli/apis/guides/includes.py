"""Puts the files that a guide includes into its text."""

import posixpath
import re
import textwrap
from collections.abc import Mapping

from agentcli.apis.guides.roles import is_markdown

MAX_INCLUDES = 200  # in one page
MAX_LENGTH = 20_000  # of one included file
_RST = re.compile(r"^( *)\.\. (?:literal)?include:: *(\S+)(?:\n\1 +:.*)*", re.MULTILINE)
_MARKDOWN = re.compile(
    r"""^( *)(?:\{[*!]>? ?([^\s!*]+).*[*!]\}"""  # FastAPI's macro, and markdown-include
    r"""|--8<-- ["']([^"':\n]+).*"""  # PyMdown's snippets
    r"""|```\{(?:literal)?include\} *(\S+)(?:\n *[:\w-].*){0,9}\n *```) *$""",  # MyST
    re.MULTILINE,
)


def with_includes(path: str, files: Mapping[str, str]) -> str:
    """Only the release's own files are included, and what they include is left out."""
    text = files[path]

    def included(found: re.Match[str]) -> str:
        name = found[found.lastindex or 0]
        content = _find(name, path, files)
        if name.endswith((".md", ".rst", ".txt")):
            content = content if is_markdown(name) == is_markdown(path) else ""
        elif content and not is_markdown(path):
            content = f".. code:: {name.rpartition('.')[2]}\n\n{textwrap.indent(content, '   ')}"
        elif content and not text[found.end() : found.end() + 20].lstrip(" \n").startswith("```\n"):
            content = f"```{name.rpartition('.')[2]}\n{content}\n```"
        return textwrap.indent(content, found[1])

    return (_MARKDOWN if is_markdown(path) else _RST).sub(included, text, MAX_INCLUDES)


def _find(name: str, page: str, files: Mapping[str, str]) -> str:
    """Tools differ in which folder a path starts from, so each one above the page is tried."""
    folders = page.split("/")[:-1]
    for depth in range(len(folders), -1, -1):
        path = posixpath.normpath("/".join([*folders[:depth], name.lstrip("/")]))
        if path in files:
            return files[path].strip("\n") if len(files[path]) <= MAX_LENGTH else ""
    return ""
