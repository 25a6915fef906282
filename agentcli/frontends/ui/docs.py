"""Shows documentation entries as text or JSON."""

from typing import Any

from agentcli.apis.entry import Docs, Entry, plain
from agentcli.frontends.ui.screen import Screen

MAX_OVERLOADS = 3


def show_docs(screen: Screen, docs: Docs, verbose: bool) -> None:
    """Show an exact match in full, and a few lines of each other result."""
    for position, entry in enumerate(docs.entries):
        if position:
            screen.result("")
        if entry.kind == "absent":
            verdict, _, quote = entry.text.partition("\n\n")
            screen.indented(0, verdict, "bold yellow")
            screen.indented(2, quote)
        elif verbose or (docs.is_exact and not position):
            _show_whole(screen, entry, verbose)
        else:
            _show_briefly(screen, entry)


def _show_whole(screen: Screen, entry: Entry, verbose: bool) -> None:
    screen.result((entry.name, "bold cyan"), (f"  {entry.origin}", "dim"))
    signatures = entry.signature.splitlines()
    for signature in signatures if verbose else signatures[:MAX_OVERLOADS]:
        screen.indented(2, signature, "bold")
    if not verbose and (hidden := signatures[MAX_OVERLOADS:]):
        screen.indented(2, f"Further overloads: {len(hidden)}; -v shows them.", "dim")
    _show_deprecation(screen, entry)
    if entry.text:
        screen.result(f"\n{plain(entry.text)}\n")
    screen.result((entry.location, "dim"))


def _show_briefly(screen: Screen, entry: Entry) -> None:
    guess = ("A guess: " if entry.kind == "guess" else "", "yellow")
    screen.result(guess, (entry.name, "bold cyan"), (f"  {entry.origin or entry.location}", "dim"))
    screen.indented(2, entry.brief_signature().removeprefix(entry.name.rpartition(".")[0] + "."))
    _show_deprecation(screen, entry)
    screen.indented(2, entry.summary, "dim")


def _show_deprecation(screen: Screen, entry: Entry) -> None:
    if note := plain(entry.deprecated):
        screen.indented(
            2, note if note.startswith("Deprecated") else f"Deprecated: {note}", "yellow"
        )


def docs_json(entry: Entry) -> dict[str, Any]:
    optional = ("package", "version", "signature", "location", "deprecated", "replacement")
    return {
        name: value or (None if name in optional else "") for name, value in vars(entry).items()
    }
