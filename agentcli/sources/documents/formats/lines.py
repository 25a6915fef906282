"""Documents that are plain lines: Markdown, reStructuredText, text and source code."""

import re
from collections.abc import Iterator
from itertools import groupby

from agentcli.base.markdown import parse_blocks
from agentcli.sources.documents.chunks import Paragraph

MAX_MARKDOWN_LINES = 100_000  # The parser is slow.
_UNDERLINE = re.compile(r"""([=\-~^"'`#*+_:.])\1{2,}+\s*""")
_DESCRIBED_OBJECT = re.compile(
    r"( {0,24})\.\. (?:\w+:)?\w*"
    r"(?:function|method|class|exception|attribute|data|type|option):: (.+)"
)
_BELOW_ALL_TITLES = 20
_DEFINITION = re.compile(
    r"([ \t]{0,4})(?:(?:export|default|pub|public|private|static|abstract|final|async) ){0,4}"
    r"(?:def|class|fn|func|function|impl|struct|enum|trait|interface) (?:\([^)]{0,80}\) )?(\w+)"
)


def markdown(text: str) -> Iterator[Paragraph]:
    """Split Markdown into headings and paragraphs."""
    from markdown_it import MarkdownIt

    lines, headings = text.split("\n"), []
    has_front_matter = lines[0] == "---" and "---" in lines[1:100]
    skipped = lines.index("---", 1) + 1 if has_front_matter else 0
    body = "\n" * skipped + "\n".join(lines[skipped:MAX_MARKDOWN_LINES])
    tokens = parse_blocks(
        MarkdownIt("commonmark").disable("inline"), body, "heading_open", "inline"
    )
    for index, token in enumerate(tokens):
        if token.type == "heading_open" and token.map:
            first, end = token.map
            headings.append(Paragraph(tokens[index + 1].content, first + 1, int(token.tag[1])))
            lines[first:end] = [""] * (end - first)
    return _merged(headings, lines)


def restructured(text: str) -> Iterator[Paragraph]:
    """Split reStructuredText or plain text into headings and paragraphs. Both underline titles."""
    lines, headings = text.split("\n"), []
    levels: dict[tuple[str, bool], int] = {}  # A style's level is its order of appearance.
    for index, line in enumerate(lines):
        below = lines[index + 1].rstrip() if index + 1 < len(lines) else ""
        above = lines[index - 1].rstrip() if index else ""
        is_underlined = _UNDERLINE.fullmatch(below) and len(below) >= len(line.strip()) > 0
        if is_underlined and above in ("", below) and not _UNDERLINE.fullmatch(line):
            level = levels.setdefault((below[0], bool(above)), len(levels) + 1)
            headings.append(Paragraph(line, index + 1, level))
            first = index - bool(above)
            lines[first : index + 2] = [""] * (index + 2 - first)
        elif described := _DESCRIBED_OBJECT.match(line):
            level = _BELOW_ALL_TITLES + len(described[1])
            headings.append(Paragraph(described[2].partition("(")[0], index + 1, level))
            lines[index] = described[1] + described[2]
    return _merged(headings, lines)


def source(text: str) -> Iterator[Paragraph]:
    """Split source code into paragraphs, with the name of a definition as a heading.

    The heading goes before the whole paragraph, so a comment stays with its definition.
    """
    for paragraph in _paragraphs(text.split("\n")):
        found = next(filter(None, map(_DEFINITION.match, paragraph.text.split("\n"))), None)
        if found:
            yield Paragraph(found[2], paragraph.place, 1 + len(found[1]))
        yield paragraph


def _merged(headings: list[Paragraph], lines: list[str]) -> Iterator[Paragraph]:
    return iter(sorted([*headings, *_paragraphs(lines)], key=lambda paragraph: paragraph.place))


def _paragraphs(lines: list[str]) -> Iterator[Paragraph]:
    for is_text, group in groupby(enumerate(lines, 1), key=lambda pair: bool(pair[1].strip())):
        if is_text:
            numbers, texts = zip(*group, strict=True)
            yield Paragraph("\n".join(texts), numbers[0])
