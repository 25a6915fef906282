"""The text of a PDF, by page. Its bookmarks say which lines are headings."""

import logging
import time
from collections.abc import Iterator
from itertools import groupby
from pathlib import Path
from typing import Any

from agentcli.base.errors import UsageError
from agentcli.base.extras import MissingExtraError
from agentcli.base.text import MEGABYTE
from agentcli.sources.documents.chunks import Paragraph

MAX_BYTES = 200 * MEGABYTE
MAX_SECONDS = 300


def pdf(path: Path, name: str) -> Iterator[Paragraph]:
    """Yield the headings and paragraphs of a PDF. Raise if it has no text."""
    pages, levels = _extract(path, name)
    if not any(text.strip() for text in pages):
        raise UsageError(f"{name} has no text; it may be a scan.", "Run it through OCR first.")
    for number, text in enumerate(pages, 1):
        for level, lines in groupby(text.split("\n"), key=lambda line: levels.get(_key(line), 0)):
            yield Paragraph("\n".join(lines), number, level)


def _extract(path: Path, name: str) -> tuple[list[str], dict[str, int]]:
    """Return the text of each page, and the heading level of each bookmark's title."""
    try:
        import pypdf
    except ImportError:
        raise MissingExtraError("The PDF reader", "documents") from None
    if path.stat().st_size > MAX_BYTES:
        raise UsageError(f"{name} is larger than {MAX_BYTES // MEGABYTE} MB.", "Split it.")
    logging.getLogger("pypdf").setLevel(logging.CRITICAL)  # It reports each flaw that it mends.
    deadline, pages = time.monotonic() + MAX_SECONDS, []
    try:
        reader = pypdf.PdfReader(path)
        for page in reader.pages:
            pages.append(page.extract_text())
            if time.monotonic() > deadline:
                raise TimeoutError(f"it took more than {MAX_SECONDS} s")
        return pages, dict(_bookmarks(reader.outline, 1))
    except pypdf.errors.FileNotDecryptedError:
        raise UsageError(f"{name} needs a password.", "Save a copy without one.") from None
    except Exception as error:  # A damaged file makes pypdf raise errors of every kind.
        raise UsageError(f"{name} cannot be read as a PDF: {error}.", "Export it again.") from error


def _bookmarks(outline: list[Any], level: int) -> Iterator[tuple[str, int]]:
    for entry in outline:
        if isinstance(entry, list):
            yield from _bookmarks(entry, level + 1)
        elif key := _key(entry.title or ""):
            yield key, level


def _key(title: str) -> str:
    """Reduce a title for comparison. Drop its number, which a bookmark often lacks."""
    return "".join(title.lower().split()).lstrip("0123456789.")
