"""Chooses the reader for a text, and remembers what it has read."""

import re
import textwrap
from collections.abc import Sequence
from typing import Literal

from agentcli.apis.markup.block import Block
from agentcli.base.cache import Cache
from agentcli.base.regex import lazy_regex

Markup = Literal["markdown", "rst", "docstring", "jsdoc"]
MAX_LENGTH = 50_000  # What comes after is not read.
WIDTH = 96
_MARKDOWN_SIGN = lazy_regex(r"^ *(?:```|!!! |#{2,4} \w)|\]\(http|`\]\[", re.MULTILINE)
_SECTION = lazy_regex(r"^ *[A-Z][\w ]+:\n(?:\n*  +.*\n?)+", re.MULTILINE)
_TAG = lazy_regex(r"^@(\w+) *((?s:.*?))(?=^@\w|\Z)", re.MULTILINE)
_TAG_LEADS = {"returns": "Returns: ", "return": "Returns: ", "throws": "Throws: ", "see": "See "}
_PARAMETER = lazy_regex(r"(?:\{.*?\} +)?\[?([\w.$]+)\S* *-? *")


def blocks_of(text: str, markup: Markup) -> list[Block]:
    """Loading a parser takes longer than the rest of a look-up, so its results are cached."""
    cache, key = Cache("blocks-2"), (markup, text := text[:MAX_LENGTH])
    if not re.search(r"[`*<:>{\[\n]", text):
        return [Block(text)] if text.strip() else []
    if (blocks := cache.load(key, list[Block])) is None:
        try:
            blocks = [block for block in _parsed(text, markup) if block.text.strip()]
        except RecursionError:
            blocks = [Block(text, "text")]
        cache.store(key, blocks)
    return blocks


def as_text(blocks: Sequence[Block]) -> str:
    """Return plain text, with its code indented."""
    text = ""
    for before, block in zip([None, *blocks], blocks, strict=False):
        indent = "  " * block.depth + "    " * block.is_code
        is_close = before and not (block.is_code or before.is_code) and _is_item(block, before)
        text += "\n" if is_close else "\n\n"
        text += textwrap.indent(block.text if block.is_code else _filled(block.text), indent)
    return text.lstrip("\n")


def _is_item(block: Block, before: Block) -> bool:
    return block.depth > before.depth or block.text[:2] == before.text[:2] == "- "


def _filled(text: str) -> str:
    return textwrap.fill(text, WIDTH, break_long_words=False, break_on_hyphens=False)


def _parsed(text: str, markup: Markup) -> list[Block]:
    if markup == "docstring" and re.search(r"(?m)^@(?:brief|param) ", text):  # Doxygen's
        markup, text = "jsdoc", re.sub(r"\s*@(?:end)?code\b\S*\s*", "\n```\n", text)
    if markup == "jsdoc":
        text = _TAG.sub(_tag_as_markdown, text)
    elif markup == "docstring":
        markup = "markdown" if _MARKDOWN_SIGN.search(text) else "rst"
        text = _SECTION.sub(lambda section: _spaced(section[0], markup), text)
    if markup == "rst":
        from agentcli.apis.markup.rst import rst_blocks

        return rst_blocks(text)
    from agentcli.apis.markup.markdown import markdown_blocks

    return list(markdown_blocks(text))


def _spaced(section: str, markup: Markup) -> str:
    """Give each argument a paragraph, and keep Markdown from taking the section for code."""
    title, _, body = section.partition("\n")
    if not re.match(r" *(?:Example|Usage)", title):
        indent = len(body.lstrip("\n")) - len(body.lstrip())
        body = re.sub(rf"\n(?= {{{indent}}}\*{{0,2}}\w+(?: \(.*\))?:(?: |\n))", "\n\n", body)
        body = (
            re.sub(rf"(?<=\S)\n {{{indent + 1},}}(?=[\w`(])", " ", body)
            if "```" not in body and ">>>" not in body
            else body
        )
    return f"{title}\n\n{textwrap.dedent(body)}\n" if markup == "markdown" else f"{title}\n{body}"


def _tag_as_markdown(tag: re.Match[str]) -> str:
    name, text = tag[1], tag[2].strip()
    if name == "example":
        text = re.sub(r"<caption>.*?</caption>", "", tag[2]).rstrip().lstrip("\n")
        return f"\n{text}\n\n" if "```" in text else f"\n```js\n{text}\n```\n\n"
    if name == "param":
        return "\n" + _PARAMETER.sub(r"\1: ", text, count=1) + "\n\n"
    if name in ("brief", "note", "description", "summary", "remarks", *_TAG_LEADS):
        return f"\n{_TAG_LEADS.get(name, '')}{re.sub(r'^{[^@].*?} *', '', text)}\n\n"
    return f"\nDefault: {text}\n\n" if name.startswith("default") else ""
