"""Splits Python into tokens as 3.12 and later do, where an f-string's fields hold any code.

It works on UTF-8 with plain line ends, since `ast` counts columns in bytes.
"""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import NamedTuple

_TOKEN = re.compile(
    rb"""(?P<skipped>\#.*|\\\n)
    |(?P<newline>\n)
    |(?P<formatted>(?i:[ft]r?|r[ft])(?P<quote>'{3}|"{3}|'|"))
    |(?P<string>(?i:[bru]|br|rb)?(?:
        '{3}[^'\\]*(?:(?:\\[\s\S]|'(?!''))[^'\\]*)*'{3} | '[^'\\\n]*(?:\\[\s\S][^'\\\n]*)*'
        |"{3}[^"\\]*(?:(?:\\[\s\S]|"(?!""))[^"\\]*)*"{3} | "[^"\\\n]*(?:\\[\s\S][^"\\\n]*)*"))
    |(?P<name>[\w\x80-\xff]+)
    |(?P<group>[(\[{])
    |(?P<operator>\*\*|[=!<>]=|\S)""",
    re.VERBOSE,
)
_TEXT_MARK = re.compile(rb"""\\N\{[^{}'"\n]*\}|\\[^{}]|[{}'"\n]""")
_RAW_TEXT_MARK = re.compile(rb"""\\[^{}]|[{}'"\n]""")
_CLOSERS = {b"(": b")", b"[": b"]", b"{": b"}"}
_FIELD_MARKS = (b"=", b"!", b":", b"}")


class Token(NamedTuple):
    """A token. A `group` is a pair of brackets, and a `formatted` is an f-string or a t-string.

    The text of those two is only how they open.
    """

    kind: str  # name, operator, newline, string, group or formatted
    text: bytes
    start: int
    end: int
    inside: Sequence[Token] = ()  # of a group
    parts: Sequence[bytes | Field] = ()  # of a formatted string


class Field(NamedTuple):
    """A formatted string's `{expression=!conversion:format}`."""

    start: int
    end: int
    expression: Sequence[Token]
    label: bytes  # what `=` prints before the value
    conversion: bytes
    format: Sequence[bytes | Field] | None


class _InvalidError(Exception):
    """The text is not Python of any version."""


def tokens_of(source: bytes) -> list[Token]:
    """Return the tokens, as far as the first string or bracket that is not closed properly."""
    tokens: list[Token] = []
    with suppress(_InvalidError):
        for token in _Lexer(source).tokens():
            tokens.append(token)
    return tokens


class _Lexer:
    def __init__(self, source: bytes) -> None:
        self._source = source
        self._position = 0

    def tokens(self) -> Iterator[Token]:
        while match := _TOKEN.search(self._source, self._position):
            kind, text, self._position = str(match.lastgroup), match[0], match.end()
            if kind == "group":
                inside, _ = self._until(_CLOSERS[text])
                yield Token(kind, text, match.start(), self._position, inside)
            elif kind == "formatted":
                parts = self._parts(match["quote"], is_raw=b"r" in text.lower(), is_format=False)
                yield Token(kind, text, match.start(), self._position, parts=parts)
            elif text in (b"'", b'"'):
                raise _InvalidError
            elif kind != "skipped":
                yield Token(kind, text, match.start(), self._position)

    def _until(self, *ends: bytes) -> tuple[list[Token], Token]:
        """Return the tokens before one of `ends`, without line ends, and then that token."""
        found: list[Token] = []
        for token in self.tokens():
            if token.text in ends:
                return found, token
            if token.text in _CLOSERS.values():
                break
            if token.kind != "newline":
                found.append(token)
        raise _InvalidError

    def _parts(self, quote: bytes, is_raw: bool, is_format: bool) -> list[bytes | Field]:
        """Read text and fields up to the closing quote, or to the `}` that ends a format."""
        parts: list[bytes | Field] = []
        source, start = self._source, self._position
        while match := (_RAW_TEXT_MARK if is_raw else _TEXT_MARK).search(source, self._position):
            mark, text, self._position = match[0], source[start : match.start()], match.end()
            if is_format and mark == b"}":
                return [*parts, text]
            if not is_format and source.startswith(quote, match.start()):
                self._position = match.start() + len(quote)
                return [*parts, text]
            if not is_format and source.startswith((b"{{", b"}}"), match.start()):
                parts.append(text + mark)
                start = self._position = match.end() + 1
            elif mark == b"{":
                parts += [text, self._field(quote, is_raw)]
                start = self._position
            elif mark in (b"}", quote) or (mark == b"\n" and len(quote) == 1 and not is_format):
                break
        raise _InvalidError

    def _field(self, quote: bytes, is_raw: bool) -> Field:
        start, label, conversion = self._position - 1, b"", b""
        expression, mark = self._until(*_FIELD_MARKS)
        if mark.text == b"=":
            extra, mark = self._until(*_FIELD_MARKS)
            label = self._source[start + 1 : mark.start]
            if extra or mark.text == b"=":
                raise _InvalidError
        if mark.text == b"!":
            letters, mark = self._until(b":", b"}")
            conversion = b" ".join(letter.text for letter in letters)
            if conversion not in (b"a", b"r", b"s"):
                raise _InvalidError
        if not expression:
            raise _InvalidError
        format = self._parts(quote, is_raw, is_format=True) if mark.text == b":" else None
        return Field(start, self._position, expression, label, conversion, format)
