"""An edit in a form that can be stored, and made on a file that has changed elsewhere since."""

import hashlib
from collections.abc import Iterable

from msgspec import Struct

from agentcli.base.errors import UsageError
from agentcli.project.editing.content import Content, Kind
from agentcli.project.editing.diffs import Alignment, changed_ranges
from agentcli.project.editing.saved import FileEdit, SavedFile


class ConflictError(UsageError):
    def __init__(self, name: str) -> None:
        cause = f"{name} has changed since it was read, in the same lines as the edit."
        super().__init__(cause, "Have the model make that edit again.")


class Patch(Struct, frozen=True):
    """It is a stored format, so only ever add fields.

    Of the old content it holds only hashes, since that may have secrets.
    """

    name: str
    source: str  # the name of the file that it starts from, which differs for a move
    old_kind: Kind
    old_lines: list[str]
    kind: Kind
    hunks: list[tuple[int, int, list[str]]]  # the new lines for each range of old ones
    mode: int | None  # if it is not that of the source

    @classmethod
    def of(cls, edit: FileEdit) -> "Patch":
        source, after = edit.origin or edit.before, edit.after.content
        before = source.content
        old, new = lines_of(before.data), lines_of(after.data)
        hunks = [
            (first, last, new[start:stop]) for first, last, start, stop in changed_ranges(old, new)
        ]
        mode = None if after.mode == before.mode else after.mode
        return cls(edit.name, source.name, before.kind, hashes_of(old), after.kind, hunks, mode)

    def applied_to(self, source: SavedFile) -> Content:
        """Raise `ConflictError` if the source has changed in or beside the lines of a hunk."""
        content, lines = source.content, lines_of(source.content.data)
        hashes = hashes_of(lines)
        is_same = hashes == self.old_lines
        may_merge = content.kind == self.kind == "file" and not (is_same or source.is_binary)
        if content.kind != self.old_kind or not (is_same or may_merge):
            raise ConflictError(self.name)
        alignment = Alignment(self.old_lines, hashes)
        for first, last, new in reversed(self.hunks):
            if (start := alignment.place_with_neighbours(first, last)) is None:
                raise ConflictError(self.name)
            lines[start : start + last - first] = new
        mode = content.mode if self.mode is None and self.kind == content.kind else self.mode
        return Content(self.kind, "".join(lines).encode("latin-1"), mode)


def merged(edit: FileEdit) -> FileEdit:
    """Return the edit with what others have changed in its file since that was read."""
    now = SavedFile.at(edit.before.path, edit.name)
    if now.content == edit.before.content:
        return edit
    if edit.origin:
        raise ConflictError(edit.name)
    is_made = now.content.matches(edit.after.content)
    return now.replaced(now.content if is_made else Patch.of(edit).applied_to(now))


def lines_of(data: bytes) -> list[str]:
    """Latin-1 keeps every byte, whatever the real encoding is."""
    return [line.decode("latin-1") for line in data.splitlines(keepends=True)]


def hashes_of(lines: Iterable[str]) -> list[str]:
    return [hashlib.blake2s(line.encode(), digest_size=6).hexdigest() for line in lines]
