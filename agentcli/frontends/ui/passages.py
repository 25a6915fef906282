"""Shows passages of the user's own documents as text or JSON."""

import textwrap
from collections.abc import Sequence
from typing import Any

from agentcli.apis.entry import Entry
from agentcli.base.text import one_line
from agentcli.frontends.ui.docs import docs_json
from agentcli.frontends.ui.screen import Screen
from agentcli.sources.documents.search import Passage
from agentcli.sources.documents.words import stems

PREVIEW_CHARACTERS = 240


def show_passages(screen: Screen, passages: Sequence[Passage], query: str, verbose: bool) -> None:
    """Show the best passage in full, and the most relevant part of each other one."""
    for position, passage in enumerate(passages):
        if position:
            screen.result("")
        screen.result((passage.location, "bold cyan"))
        screen.indented(2, passage.heading, "bold")
        if verbose or not position:
            for line in textwrap.dedent(passage.text).expandtabs(4).split("\n"):
                if text := line.lstrip():
                    screen.indented(2 + len(line) - len(text), text)
                else:
                    screen.result("")
        else:
            screen.indented(2, _preview(passage.text, stems(query)), "dim")


def passage_json(passage: Passage) -> dict[str, Any]:
    name = passage.heading or passage.file
    return docs_json(Entry(name, text=passage.text, location=passage.location, kind="local"))


def _preview(text: str, query_stems: set[str]) -> str:
    """Return one line of the text, starting at the paragraph that best matches the query."""
    paragraphs = text.split("\n\n")
    best = max(paragraphs, key=lambda paragraph: len(query_stems & stems(paragraph)))
    return one_line(" ".join(paragraphs[paragraphs.index(best) :]), PREVIEW_CHARACTERS)
