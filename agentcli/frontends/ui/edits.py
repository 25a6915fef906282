"""Shows edits: the diffs of texts, and a line for each move, mode, link, folder or binary file."""

import os
from collections.abc import Iterator, Sequence

from agentcli.base.text import listed, plural
from agentcli.frontends.ui.screen import Screen, Span
from agentcli.project.editing.content import NOTHING
from agentcli.project.editing.saved import FileEdit, SavedFile, unified_diff

MAX_NAMES = 10
_STYLES = {"+": "green", "-": "red", "@": "cyan", "\\": "dim"}


def show_edits(screen: Screen, edits: Sequence[FileEdit], is_result: bool = False) -> None:
    """Print each edit in one write. Lines are not rewrapped, since every space matters."""
    moves = _moves(edits)
    sources = set(moves.values())
    for edit in edits:
        if edit.name in sources:
            continue
        old = edit.origin if edit.origin and edit.name in moves else edit.before
        diff = unified_diff(old, edit.after)
        lines = diff.removesuffix("\n").split("\n") if diff else []
        spans: list[Span] = [(f"\n{note}", "bold") for note in _notes(old, edit.after, bool(diff))]
        spans += (
            (f"\n{line}", "bold" if index < 2 else _STYLES.get(line[:1], ""))
            for index, line in enumerate(lines)
        )
        screen.verbatim(spans, is_result)


def show_hunk(screen: Screen, name: str, hunk: str) -> None:
    lines = ((f"\n{line}", _STYLES.get(line[:1], "")) for line in hunk.rstrip("\n").split("\n"))
    screen.verbatim([(f"\n{name}", "bold"), *lines], is_result=False)


def in_words(edits: Sequence[FileEdit], is_done: bool = False) -> str:
    """Sum the edits up, as in "Write 2 files and delete a.txt"."""
    moves = _moves(edits)
    moved = {*moves, *moves.values()}
    rest = [edit for edit in edits if edit.name not in moved]
    rest = [edit for edit in rest if not _is_folder(edit)] or ([] if moves else rest)
    groups = {
        ("write", "wrote"): [edit.name for edit in rest if not edit.is_deletion],
        ("move", "moved"): list(moves.values()),
        ("delete", "deleted"): [edit.name for edit in rest if edit.is_deletion],
    }
    text = " and ".join(
        f"{verbs[is_done]} {plural(len(names), 'file') if names[1:] else names[0]}"
        for verbs, names in groups.items()
        if names
    )
    return text[0].upper() + text[1:]


def show_undone(screen: Screen, edits: Sequence[FileEdit]) -> None:
    """Say what these edits, which took a change back, have done."""
    files = [edit for edit in edits if not _is_folder(edit)] or edits
    for verb, is_deletion in (("Restored", False), ("Removed", True)):
        if names := [edit.name for edit in files if edit.is_deletion == is_deletion]:
            screen.detail(f"{verb} {listed(names, MAX_NAMES)}.")


def _moves(edits: Sequence[FileEdit]) -> dict[str, str]:
    """Return the old name of each file that is moved to a free place, by its new name."""
    deleted = {edit.name for edit in edits if edit.is_deletion}
    return {
        edit.name: edit.origin.name
        for edit in edits
        if edit.origin and edit.origin.name in deleted and edit.before.content == NOTHING
    }


def _is_folder(edit: FileEdit) -> bool:
    return {edit.before.content.kind, edit.after.content.kind} <= {"folder", "nothing"}


def _notes(old: SavedFile, new: SavedFile, has_diff: bool) -> Iterator[str]:
    """Yield what a diff cannot show."""
    before, after = old.content, new.content
    if old.name != new.name:
        yield f"Move {old.name} to {new.name}"
    is_all_shown = has_diff and {before.kind, after.kind} <= {"file", "nothing"}
    if not (is_all_shown or before.matches(after)):
        is_same_text = before.kind == after.kind == "file" and not (old.is_binary or new.is_binary)
        change = "its encoding or line ends" if is_same_text else f"{_what(old)} → {_what(new)}"
        yield f"Change {new.name}: {change}"
    if before.mode is not None and after.mode not in (None, before.mode):
        yield f"Change the mode of {new.name}: {before.mode:o} → {after.mode:o}"
    elif before == NOTHING and after.kind == "file" and (after.mode or 0) & 0o111:
        yield f"Make {new.name} executable"


def _what(file: SavedFile) -> str:
    content = file.content
    return {
        "nothing": "nothing",
        "folder": "a folder",
        "link": f"a link to {os.fsdecode(content.data) if content.kind == 'link' else ''}",
        "file": f"a file of {plural(len(content.data), 'byte')}",
    }[content.kind]
