"""Which files are documents, and how each is read."""

from collections.abc import Callable, Iterator
from pathlib import Path

from agentcli.base.text import read_text
from agentcli.sources.documents.chunks import Chunk, Paragraph, chunks_of
from agentcli.sources.documents.formats import lines
from agentcli.sources.documents.formats.html import html
from agentcli.sources.documents.formats.pdf import pdf

_SOURCE = "py pyi js mjs cjs jsx ts tsx rs go java kt scala c h cc cpp hpp cs rb php swift sh sql"
_READERS: dict[str, Callable[[str], Iterator[Paragraph]]] = {
    **dict.fromkeys(["md", "markdown", "mdx"], lines.markdown),
    **dict.fromkeys(["rst", "txt", "text"], lines.restructured),
    **dict.fromkeys(["html", "htm", "xhtml"], html),
    **dict.fromkeys(_SOURCE.split(), lines.source),
}
_BARE_NAMES = ("readme", "changelog", "changes", "news", "notes", "install", "todo", "faq")


def is_document(path: Path) -> bool:
    name = path.name.lower()
    is_known = _kind(path) in _READERS or is_paged(path) or name in _BARE_NAMES
    return is_known and not name.endswith(".min.js") and not name.startswith("._")


def is_paged(path: Path) -> bool:
    """Return whether a place in this file is a page number rather than a line number."""
    return _kind(path) == "pdf"


def read_chunks(path: Path, name: str) -> list[Chunk]:
    """Read a file and split it into chunks. An unknown kind of file is read as plain text."""
    if is_paged(path):
        return list(chunks_of(pdf(path, name), is_paged=True))
    reader = _READERS.get(_kind(path), lines.restructured)
    return list(chunks_of(reader(read_text(path, name))))


def _kind(path: Path) -> str:
    return path.suffix.lower().removeprefix(".")
