"""Packing a document's paragraphs into pieces that are small enough to embed."""

import textwrap
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace

from agentcli.base.text import one_line, printable

MAX_CHARACTERS = 800  # about the 256 tokens that small embedding models are trained on
MAX_HEADING_CHARACTERS = 80


@dataclass(frozen=True)
class Paragraph:
    text: str
    place: int  # a line, or a page of a PDF
    level: int = 0  # from 1, if it is a heading


@dataclass(frozen=True)
class Chunk:
    """A piece of a document that is indexed and found as one unit."""

    heading: str  # with its parent headings, as "A > B"
    text: str
    place: int


def chunks_of(paragraphs: Iterable[Paragraph], is_paged: bool = False) -> Iterator[Chunk]:
    """Pack paragraphs into chunks. No chunk runs past a heading or the end of a page."""
    open_chunk: Chunk | None = None
    for piece, follows_heading in _pieces(paragraphs, is_paged):
        if (
            open_chunk
            and not follows_heading
            and len(open_chunk.text) + len(piece.text) <= MAX_CHARACTERS - 2
            and not (is_paged and piece.place != open_chunk.place)
        ):
            open_chunk = replace(open_chunk, text=f"{open_chunk.text}\n\n{piece.text}")
        else:
            if open_chunk:
                yield open_chunk
            open_chunk = piece
    if open_chunk:
        yield open_chunk


def _pieces(paragraphs: Iterable[Paragraph], is_paged: bool) -> Iterator[tuple[Chunk, bool]]:
    """Yield each small piece of text, and whether it is the first under its heading."""
    above: list[Paragraph] = []
    empty_heading: Chunk | None = None  # a heading that has no text under it so far
    for paragraph in paragraphs:
        if paragraph.level:
            if empty_heading and paragraph.level <= above[-1].level:
                yield empty_heading, True
            title = one_line(printable(paragraph.text), MAX_HEADING_CHARACTERS)
            above = [heading for heading in above if heading.level < paragraph.level]
            above.append(replace(paragraph, text=title))
            empty_heading = Chunk(_heading_path(above), title, paragraph.place) if title else None
            continue
        for offset, text in _parts(printable(paragraph.text)):
            yield (
                Chunk(_heading_path(above), text, paragraph.place + (0 if is_paged else offset)),
                bool(empty_heading),
            )
            empty_heading = None
    if empty_heading:
        yield empty_heading, True


def _heading_path(headings: list[Paragraph]) -> str:
    return " > ".join(heading.text for heading in headings[-4:] if heading.text)


def _parts(text: str) -> Iterator[tuple[int, str]]:
    """Yield the parts of a paragraph that fit in a chunk, each after its line offset.

    A long paragraph is cut between lines, and a long line between words.
    """
    first, part = 0, ""
    for offset, line in enumerate(text.split("\n")):
        for piece in _wrapped(line) if len(line) > MAX_CHARACTERS else [line.rstrip()]:
            if part and len(part) + len(piece) >= MAX_CHARACTERS:
                yield first, part.rstrip()
                part = ""
            first, part = (first, f"{part}\n{piece}") if part else (offset, piece)
    if part:
        yield first, part.rstrip()


def _wrapped(line: str) -> Iterator[str]:
    step = 100 * MAX_CHARACTERS  # textwrap takes quadratic time over an endless word.
    for start in range(0, len(line), step):
        yield from textwrap.wrap(line[start : start + step], MAX_CHARACTERS, break_on_hyphens=False)
