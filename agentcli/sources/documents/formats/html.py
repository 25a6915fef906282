"""The readable text of an HTML page, on the lines where it stands."""

import contextlib
import re
from collections.abc import Iterator

from agentcli.base.html import BoundedHTMLParser, EndlessTagError
from agentcli.sources.documents.chunks import Paragraph

_BLOCKS = frozenset(
    """address article blockquote body br caption dd div dl dt figcaption h1 h2 h3 h4 h5 h6 hr li
    main ol p pre section table title tr ul""".split()
)
_NOT_CONTENT = frozenset("script style nav footer template svg noscript title".split())
_NOT_CONTENT_ROLES = ("navigation", "search", "banner", "contentinfo")
_NEVER_CLOSED = frozenset("area br hr img input link meta".split())
_HEADING = re.compile(r"h([1-6])")
_ODD_SECTION = re.compile(r"<!\[(?!CDATA\[)")  # a comment to a browser; HTMLParser may raise
_TERM_LEVEL = 7


def html(text: str) -> Iterator[Paragraph]:
    """Return the paragraphs and headings of a page, without scripts and navigation."""
    reader = _Reader()
    # What is still open at the end is dropped, as in a browser. `close` takes quadratic time.
    with contextlib.suppress(EndlessTagError):
        reader.feed(_ODD_SECTION.sub("<!?", text) + "\n")
    reader.end_paragraph()
    return iter(reader.paragraphs)


class _Reader(BoundedHTMLParser):
    def __init__(self) -> None:
        super().__init__()
        self.paragraphs: list[Paragraph] = []
        self._parts: list[str] = []
        self._line = self._level = 0
        self._is_preformatted = False
        self._hidden_tag, self._hidden_depth = "", 0

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        attributes = dict(attrs)
        if self._hidden_depth:
            self._hidden_depth += tag == self._hidden_tag
        elif tag in _NOT_CONTENT or attributes.get("role") in _NOT_CONTENT_ROLES:
            self._hidden_tag, self._hidden_depth = tag, int(tag not in _NEVER_CLOSED)
        elif tag in _BLOCKS and not self._is_preformatted:
            self.end_paragraph()
            self._is_preformatted = tag == "pre"
            if heading := _HEADING.fullmatch(tag):
                self._level = int(heading[1])
            elif tag == "dt" and attributes.get("id"):  # Reference pages name their entries so.
                self._level = _TERM_LEVEL
        elif tag in ("td", "th", "br") and self._parts:
            self._parts.append("\n" if tag == "br" else " | ")

    def handle_endtag(self, tag: str) -> None:
        if self._hidden_depth:
            self._hidden_depth -= tag == self._hidden_tag
        elif tag == "pre" or (tag in _BLOCKS and not self._is_preformatted):
            self.end_paragraph()

    def handle_data(self, data: str) -> None:
        if self._hidden_depth or data == "¶" or not (self._parts or data.strip()):
            return
        if not self._parts:
            self._line = self.getpos()[0] + data.count("\n", 0, len(data) - len(data.lstrip()))
        self._parts.append(data)

    def end_paragraph(self) -> None:
        text = "".join(self._parts)
        text = text.strip("\n") if self._is_preformatted else " ".join(text.split())
        if text and self._level == _TERM_LEVEL:
            self.paragraphs.append(Paragraph(text.partition("(")[0], self._line, self._level))
            self._level = 0
        if text:
            self.paragraphs.append(Paragraph(text, self._line, self._level))
        self._parts, self._level, self._is_preformatted = [], 0, False
