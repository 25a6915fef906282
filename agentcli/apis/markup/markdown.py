"""Reads Markdown with markdown-it, and the additions of MkDocs and MyST."""

import re
from collections.abc import Iterator

from markdown_it.token import Token

from agentcli.apis.markup.block import Block
from agentcli.apis.markup.inline import plain
from agentcli.base.markdown import block_parser

MAX_NESTING = 3  # of MyST's directives
# The lines that open or close a box, name a target, or ask a tool for a module's reference.
_MARKER = re.compile(r"^ *(?:/{3,}(?: \w+\b.*)?|:{3,}.*|\([\w.-]+\)=) *$", re.MULTILINE)
_CODE_DIRECTIVES = ("code", "code-block", "sourcecode", "code-cell", "doctest", "testcode")
_OPTIONS = re.compile(r"\A(?: *:[\w-]+:.*\n)+")
_LINK = re.compile(r"\[[^\[\]]*\]\([^()]*\)")
_ALERT = re.compile(r"^\[!\w+\]|\{:? ?#[^{}]*\}$")


def markdown_blocks(text: str, nesting: int = 0) -> Iterator[Block]:
    parser = block_parser().enable(["inline", "table"])
    text = _MARKER.sub("", text)
    lead, cells = "", []
    for token in parser.parse(f"{text}\n"):
        if token.type in ("fence", "code_block"):
            yield from _fenced(token, nesting)
        elif token.type == "html_block":
            shown = " ".join(re.sub(r"(?s)<!--.*?(?:-->|\Z)|<[^<>]*>", " ", token.content).split())
            yield from [Block(shown)] if shown else ()
        elif token.type == "inline" and (line := _line(parser.parseInline(_plain(token))[0])):
            cells.append(line)
        lead = "- " if token.type == "list_item_open" else lead
        if cells and token.type in ("paragraph_close", "heading_close", "tr_close"):
            yield Block(lead + " | ".join(cells))
            lead, cells = "", []


def _fenced(token: Token, nesting: int) -> Iterator[Block]:
    directive = re.match(r"\{([\w:-]+)\} *(.*)", token.info)
    if not directive:
        yield Block(token.content.rstrip(), re.split(r"[^\w+#-]", token.info.lower().strip())[0])
    elif directive[1] in _CODE_DIRECTIVES:
        yield Block(_OPTIONS.sub("", token.content).strip("\n"), directive[2].strip())
    elif directive[1] == "eval-rst":
        from agentcli.apis.markup.rst import rst_blocks

        yield from rst_blocks(token.content)
    elif directive[1] not in ("toctree", "contents", "currentmodule") and nesting < MAX_NESTING:
        yield from markdown_blocks(_OPTIONS.sub("", token.content), nesting + 1)


def _plain(token: Token) -> str:
    """A mere link says nothing, once its address is gone."""
    return "" if _LINK.fullmatch(token.content) else _ALERT.sub("", plain(token.content))


def _line(token: Token) -> str:
    forms = {"text": "{}", "code_inline": "`{}`", "softbreak": " ", "hardbreak": " "}
    parts = (forms.get(child.type, "").format(child.content) for child in token.children or ())
    return " ".join("".join(parts).split())
