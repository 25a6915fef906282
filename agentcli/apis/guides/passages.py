"""Cuts a page into passages, each under its headings. Their markup is parsed only when shown."""

import re
from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

from agentcli.apis.guides.roles import is_markdown
from agentcli.apis.markup.inline import plain
from agentcli.base.regex import lazy_regex

USUAL_LENGTH = 1200  # A passage ends at the first good place after so many characters.
MAX_LENGTH = 8000
_UNDERLINE = lazy_regex(r"""([=\-~^"'`#*+.:_])\1{2,} *""")
_DESCRIBED = lazy_regex(  # by Sphinx's directives
    r" *\.\. (?:py:)?(?:class|(?:class|static)?method|function|attribute|data|exception|decorator"
    r"|confval|option|envvar|describe):: +([\w.-]+)"
)
_FRONT_MATTER = lazy_regex(r"\A---\n(?:.*\n){0,30}?---\n")
_ANCHOR = lazy_regex(r"\s*\{:? ?#.*\}$|<[^>]*>|(?<=`)__?(?!\w)")


class Passage(NamedTuple):
    headings: tuple[str, ...]  # the outermost first
    line: int
    text: str


class _Start(NamedTuple):
    """Where a block starts. A heading has a title and a level, and its text starts at `body`."""

    line: int
    body: int
    title: str = ""
    level: int = 0


def passages(path: str, text: str) -> Iterator[Passage]:
    text = _FRONT_MATTER.sub(_as_heading, text) if is_markdown(path) else text
    lines = text.split("\n")
    starts = _markdown_starts(text) if is_markdown(path) else _rst_starts(lines)
    headings: dict[int, str] = {}
    first, length, last = _Start(0, 0), 0, 0
    for start in [*starts, _Start(len(lines), len(lines), level=1)]:
        length, last = length + sum(map(len, lines[last : start.line])), start.line
        if not start.level and length < USUAL_LENGTH:
            continue
        if (body := "\n".join(lines[first.body : start.line]).strip("\n")).strip():
            yield Passage(tuple(headings.values()), first.line + 1, body[:MAX_LENGTH])
        if start.level:
            headings = {level: title for level, title in headings.items() if level < start.level}
            headings[start.level] = _title(start.title)
        first, length = start, 0


def _as_heading(front_matter: re.Match[str]) -> str:
    """Keep its title, and its number of lines."""
    title = re.search(r"""(?m)^title: *["']?([^"'\n]*)""", front_matter[0])
    return (f"# {title[1]}" if title else "") + "\n" * front_matter[0].count("\n")


def _title(heading: str) -> str:
    text = re.sub(r"!?\[([^\[\]]*)\](?:\([^()]*\)|\[[^\[\]]*\])", r"\1", heading[:300])
    return _ANCHOR.sub("", plain(text)).replace("`", "").replace("**", "").strip()


def _markdown_starts(text: str) -> Iterator[_Start]:
    from agentcli.base.markdown import block_parser, parse_blocks

    tokens = parse_blocks(block_parser(), text, "heading_open", "paragraph_open", "inline")
    for token, inline in pairwise(tokens):
        if token.map and token.type == "heading_open":
            yield _Start(token.map[0], token.map[1], inline.content, int(token.tag[1]))
        elif token.map and token.type == "paragraph_open" and not token.level:
            yield _Start(token.map[0], token.map[0])


def _rst_starts(lines: list[str]) -> Iterator[_Start]:
    """docutils would take a minute over a manual like Django's, and titles are easy to see."""
    styles: list[tuple[str, bool]] = []
    for number, line in enumerate(lines[:-1]):
        before, after = lines[number - 1] if number else "", lines[number + 1]
        has_overline = before == after
        is_underlined = len(after) >= len(line.strip()) > 0 and _UNDERLINE.fullmatch(after)
        if is_underlined and (has_overline or not (before.strip() or line[0] == " ")):
            if (style := (after[0], has_overline)) not in styles:
                styles.append(style)
            yield _Start(number - has_overline, number + 2, line, styles.index(style) + 1)
        elif before.strip():
            continue
        elif described := _DESCRIBED.match(line):
            yield _Start(number, number, described[1], 99)
        elif line[:1].isupper():
            yield _Start(number, number)
