"""Places in a document, and edits of them."""

from typing import NamedTuple


class Span(NamedTuple):
    """A part of a document. Lines count from 1, and columns count characters from 0."""

    line: int
    column: int
    end_line: int
    end_column: int


class TextEdit(NamedTuple):
    """Puts `text` in place of a span of the document."""

    span: Span
    text: str
