"""Finds the comments that tell the check to ignore a line."""

import re
from collections.abc import Iterator

from agentcli.base.markdown import CodeBlock

_IGNORE = re.compile(
    r"(?:#|//)\s*agent:\s*ignore(?:\s*\[(?P<kinds>[^\[\]]*)\]|(?![\w-]|\s*\[))", re.IGNORECASE
)
# The one finding that ruff and flake8 report too, so a project need not excuse it twice.
_NOQA_UNDEFINED = re.compile(r"#\s*noqa\b(?!:)|#\s*noqa:[\w, ]{0,200}F821", re.IGNORECASE)


def may_have_ignore_comment(code: str) -> bool:
    """Search the plain text, which is much quicker than `ignore_comments`."""
    return bool(_IGNORE.search(code) or _NOQA_UNDEFINED.search(code))


def ignore_comments(block: CodeBlock) -> Iterator[tuple[int, list[str] | None]]:
    """Yield the line of each ignore comment, with its kinds. `None` stands for every kind."""
    for line, comment in _comments(block):
        if _NOQA_UNDEFINED.search(comment):
            yield line, ["undefined-name"]
        for found in _IGNORE.finditer(comment):
            kinds = found["kinds"]
            yield line, None if kinds is None else kinds.lower().replace(",", " ").split()


def _comments(block: CodeBlock) -> Iterator[tuple[int, str]]:
    """Yield each comment that runs to the end of its line. A lexer tells them from strings."""
    from pygments.lexers import get_lexer_by_name
    from pygments.token import Comment

    line = block.line
    for kind, text in get_lexer_by_name(block.language, stripnl=False).get_tokens(block.code):
        if kind is Comment.Single:
            yield line, text
        line += text.count("\n")
