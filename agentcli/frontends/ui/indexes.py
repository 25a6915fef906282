"""Shows what a document index holds, and what an update has changed."""

from collections.abc import Sequence

from agentcli.base.text import plural
from agentcli.frontends.ui.screen import Screen
from agentcli.sources.documents.indexer import Changes
from agentcli.sources.documents.store import IndexSummary


def show_update(screen: Screen, summary: IndexSummary, changes: Changes) -> None:
    counts = vars(changes) | {"skipped": len(changes.skipped)}
    done = ", ".join(f"{count:,} {change}" for change, count in counts.items() if count)
    screen.indented(0, f"Files: {done}.")
    screen.indented(0, f"The index holds {_contents(summary)}.")


def show_indexes(screen: Screen, summaries: Sequence[IndexSummary]) -> None:
    for summary in summaries:
        screen.result((summary.project, "bold cyan"))
        screen.indented(2, _contents(summary))
        for path in summary.paths:
            screen.indented(2, path, "dim")
    if not summaries:
        screen.detail("There is no index. `agent index PATH` makes one.")


def _contents(summary: IndexSummary) -> str:
    search = f"searched by meaning with {summary.model}" if summary.embedded else "keywords only"
    if 0 < summary.embedded < summary.chunks:
        search += f", {summary.chunks - summary.embedded:,} yet to embed"
    amount = f"{plural(summary.chunks, 'passage')} of {plural(summary.files, 'file')}"
    return f"{amount} in {summary.size / 1e6:.1f} MB, {search}"
