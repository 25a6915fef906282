"""The review of a model's edits, as in `git add -p`: by file, by hunk, by hand or by a comment."""

from collections.abc import Iterator, Sequence

from agentcli.base.errors import UsageError
from agentcli.base.text import listed
from agentcli.frontends.ui.approval import Approval
from agentcli.frontends.ui.editor import edited
from agentcli.frontends.ui.edits import in_words, show_edits, show_hunk
from agentcli.project.editing.patches import merged
from agentcli.project.editing.saved import FileEdit

_OF_ALL = {
    "yes": "Write all of it",
    "no": "Discard all of it",
    "pick": "Take or leave each file and hunk",
    "edit": "Change the files in your editor first",
    "comment": "Tell the model what to change. It goes on from these drafts",
}
_OF_PART = {
    "yes": "Take this",
    "no": "Leave this",
    "all": "Take this, and the rest of the file",
    "done": "Leave this, and the rest of the file",
    "edit": "Change the file in your editor, with this and its later hunks, and take that",
    "quit": "Leave this and all the rest. What you have taken is written",
}


class Review(Approval):
    """What the user has changed in the same files meanwhile is merged."""

    altered: Sequence[str] = ()  # the files that the user has left out, taken in part or changed
    _has_quit = False

    def _fitted(self, edits: Sequence[FileEdit]) -> Sequence[FileEdit]:
        fitted = list(map(merged, edits))
        if names := [new.name for old, new in zip(edits, fitted, strict=True) if new is not old]:
            self._screen.notice(f"Your own changes of {listed(names, 3)} are merged, untested.")
        return fitted

    def _ask(self, edits: Sequence[FileEdit], question: str) -> Sequence[FileEdit]:
        chosen = list(edits)
        while (choice := self._screen.choose(question, _OF_ALL)) not in ("yes", "no", "pick"):
            if choice == "edit":
                show_edits(self._screen, chosen := list(map(self._by_hand, chosen)))
            elif comment := self._screen.read_line("Comment:"):
                self.comment = comment
                return ()
        if choice == "pick":
            self._has_quit = False
            chosen = [edit for group in _groups(chosen) for edit in self._picked(group)]
        chosen = [edit for edit in chosen if edit.before != edit.after and choice != "no"]
        self.altered = [edit.name for edit in edits if chosen and edit not in chosen]
        return chosen

    def _picked(self, group: list[FileEdit]) -> list[FileEdit]:
        edit, taken = group[0], list[int]()
        if self._has_quit:
            return []
        if group[1:] or not edit.hunks[1:]:
            show_edits(self._screen, group)
            choice = self._choose(f"{in_words(group)}?")
            kept = group if choice in ("yes", "all", "edit") else []
            return list(map(self._by_hand, kept)) if choice == "edit" else kept
        for index, hunk in enumerate(edit.hunks):
            show_hunk(self._screen, edit.name, hunk)
            choice = self._choose(f"({index + 1}/{len(edit.hunks)}) Take this hunk?")
            taken += [index] * (choice == "yes")
            taken += range(index, len(edit.hunks)) if choice in ("all", "edit") else ()
            if choice == "edit":
                return [self._by_hand(edit.with_only(taken))]
            if choice not in ("yes", "no"):
                break
        return [edit.with_only(taken)] if taken else []

    def _choose(self, question: str) -> str:
        choice = self._screen.choose(question, _OF_PART)
        self._has_quit = choice == "quit"
        return choice

    def _by_hand(self, edit: FileEdit) -> FileEdit:
        if edit.data is None or edit.after.is_binary:
            return edit
        try:
            return edit.with_text(edited(edit.after.text, edit.after.path.name))
        except UsageError as error:
            self._screen.notice(str(error))
            return edit


def _groups(edits: Sequence[FileEdit]) -> Iterator[list[FileEdit]]:
    """Yield each edit alone, but the two ends of a move together."""
    deleted = {edit.name: edit for edit in edits if edit.is_deletion}
    moved = {edit.origin.name for edit in edits if edit.origin}
    for edit in edits:
        if edit.origin and edit.origin.name in deleted:
            yield [edit, deleted.pop(edit.origin.name)]
        elif not (edit.is_deletion and edit.name in moved):
            yield [edit]
