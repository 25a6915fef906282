"""Shows documentation entries as text or JSON."""

from typing import Any

from agentcli.apis.entry import Docs, Entry, Example
from agentcli.apis.markup.inline import plain
from agentcli.frontends.ui.screen import Screen

MAX_OVERLOADS = 3


def show_docs(screen: Screen, docs: Docs, verbose: bool) -> None:
    """Show an exact match in full, and a few sentences of each other result."""
    for position, entry in enumerate(docs.entries):
        if position:
            screen.result("")
        if entry.kind == "absent":
            verdict, *quotes = entry.text.split("\n\n")
            screen.indented(0, verdict, "bold yellow")
            for quote in quotes:
                screen.indented(2, quote)
        else:
            _show_entry(screen, entry, verbose or (docs.is_exact and not position), verbose)


def _show_entry(screen: Screen, entry: Entry, is_whole: bool, verbose: bool) -> None:
    guess = ("A guess: " if entry.kind == "guess" else "", "yellow")
    screen.result(guess, (entry.name, "bold cyan"), (f"  {entry.origin or entry.location}", "dim"))
    if entry.example:
        _show_example(screen, entry.example, entry)
    if is_whole:
        _show_signatures(screen, entry.signature.splitlines(), verbose)
    else:
        owner = entry.name.rpartition(".")[0]
        screen.indented(2, entry.brief_signature().removeprefix(f"{owner}."), "bold")
    if note := plain(entry.deprecated):
        screen.indented(
            2, note if note.startswith("Deprecated") else f"Deprecated: {note}", "yellow"
        )
    if is_whole and entry.text:
        screen.result(f"\n{entry.text}\n")
    elif entry.kind != "example":
        for paragraph in (entry.excerpt or entry.summary).split("\n"):
            screen.indented(2, paragraph)
    if entry.origin:
        screen.result((f"  {entry.location}", "dim"))


def _show_example(screen: Screen, example: Example, entry: Entry) -> None:
    for line in example.code.split("\n"):  # Not indented or wrapped, it can be pasted as it is.
        screen.result(line)
    source = f" From {example.location}" if example.location != entry.location else ""
    if example.ran and example.note:
        screen.result((f"  It loads on {entry.origin}, but {example.note}.", ""), (source, "dim"))
    elif example.ran:
        screen.result((f"  ✓ It ran on {entry.origin}.", "green"), (source, "dim"))
    else:
        screen.result((f"  Not run: {example.note}.", "yellow"), (source, "dim"))


def _show_signatures(screen: Screen, signatures: list[str], verbose: bool) -> None:
    for signature in signatures if verbose else signatures[:MAX_OVERLOADS]:
        screen.indented(2, signature, "bold")
    if not verbose and (hidden := signatures[MAX_OVERLOADS:]):
        screen.indented(2, f"Further overloads: {len(hidden)}; -v shows them.", "dim")


def docs_json(entry: Entry) -> dict[str, Any]:
    texts = ("name", "text", "kind", "excerpt")
    fields = {
        name: value if name in texts else value or None for name, value in vars(entry).items()
    }
    del fields["parameters"]
    return fields | {"example": entry.example and vars(entry.example)}
