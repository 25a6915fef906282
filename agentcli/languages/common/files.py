"""Reads the files of a library, and makes search entries of its README."""

from collections.abc import Iterator
from pathlib import Path

from agentcli.apis.entry import Entry
from agentcli.base.errors import UsageError
from agentcli.base.text import read_utf8


def source_text(file: Path) -> str:
    """Return "" if the file is unreadable or too large."""
    try:
        return read_utf8(file)
    except UsageError:
        return ""


def readme_in(folder: Path) -> Path | None:
    files = sorted(folder.glob("[Rr][Ee][Aa][Dd][Mm][Ee].[Mm]*"))
    return next((file for file in files if not file.is_symlink()), None)


def sections_of(markdown: str, package: str, version: str, place: str) -> Iterator[Entry]:
    from markdown_it import MarkdownIt

    lines = markdown.split("\n")
    tokens = MarkdownIt("commonmark").disable("inline").parse(markdown.rstrip())
    headings = [
        (tokens[position + 1].content, token.map[0], token.map[1])
        for position, token in enumerate(tokens)
        if token.type == "heading_open" and token.map
    ]
    ends = [*(start for _, start, _ in headings), len(lines)]
    for (title, start, first), end in zip([("", 0, 0), *headings], ends, strict=True):
        if body := "\n".join(lines[first:end]).strip():
            location = f"{place}:{start + 1}"
            yield Entry(title or package, package, version, "", body, location, "readme")
