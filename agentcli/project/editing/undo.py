"""Writes edits so that they can be undone, and undoes them.

Each change leaves a record. It keeps only the changed lines, so that the rest of a file is not
copied among our data.
"""

import hashlib
import json
import os
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from pathlib import Path

import msgspec
from msgspec import Struct

from agentcli.base.errors import UsageError
from agentcli.base.feedback import Feedback
from agentcli.base.paths import project_key, undo_dir
from agentcli.project.editing.content import NOTHING, Content, Kind
from agentcli.project.editing.diffs import changed_ranges
from agentcli.project.editing.patches import lines_of
from agentcli.project.editing.saved import FileEdit, SavedFile
from agentcli.project.editing.transaction import commit
from agentcli.project.files.gate import require_writable

FORMAT_VERSION = 2
MAX_RECORDS = 200  # of one project


class _Change(Struct):
    """One changed path. It is a stored format, so only ever add fields."""

    path: str
    name: str
    digest: str  # of the content that was written; empty for a deletion
    # The old lines for each range, as bytes that are read as Latin-1. `None` if the path is new.
    hunks: list[tuple[int, int, list[str]]] | None
    mode: int | None
    # Format 1 has only files, and no change of a mode.
    kind: Kind = "file"
    new_kind: Kind = "file"
    changes_mode: bool = False
    old_digest: str | None = None
    origin: str = ""  # the path that it was moved from

    @classmethod
    def of(cls, edit: FileEdit) -> "_Change":
        before, after = edit.before.content, edit.after.content
        old, new = lines_of(before.data), lines_of(after.data)
        hunks = [
            (start, stop, old[first:last]) for first, last, start, stop in changed_ranges(old, new)
        ]
        return cls(
            str(edit.before.path),
            edit.name,
            _digest(after),
            None if before == NOTHING else hunks,
            before.mode,
            before.kind,
            after.kind,
            before.mode != after.mode,
            _digest(before),
            str(edit.origin.path) if edit.origin else "",
        )

    def reverse(self, now: SavedFile) -> FileEdit:
        """Return the edit that takes this change back. Raise if the file has changed since."""
        content = now.content
        if _digest(content) == self.old_digest != self.digest:  # The user has put it back.
            return now.replaced(content)
        is_as_written = _digest(content) == self.digest and content.kind in (
            "nothing",
            self.new_kind,
        )
        # A folder that is not empty is never removed.
        if not (is_as_written or self.kind == content.kind == "folder"):
            cause = f"{self.name} has changed since the edit, so nothing was undone."
            raise UsageError(cause, "To restore other files, name them: `agent undo FILE`.")
        lines = lines_of(content.data)
        for start, stop, old in reversed(self.hunks or []):
            lines[start:stop] = old
        mode = self.mode if self.changes_mode or content == NOTHING else content.mode
        restored = Content(self.kind, "".join(lines).encode("latin-1"), mode)
        return now.replaced(NOTHING if self.hunks is None else restored)


class _Stored(Struct):
    changes: list[_Change]
    format: int = FORMAT_VERSION


class UndoRecord(Struct, frozen=True):
    """The file that says how to undo one change. It exists as long as that change stands."""

    root: Path
    file: Path

    @classmethod
    def named(cls, root: Path, name: str = "") -> "UndoRecord":
        """A name starts with the time, as a turn's id does, so the names sort by age."""
        name = name or f"{time.time_ns():020}-{os.urandom(2).hex()}"
        return cls(root, undo_dir() / project_key(root) / f"{name}.json")

    def write(self, edits: Sequence[FileEdit], feedback: Feedback) -> None:
        """Make all of the edits or, raising `UsageError`, none."""
        for edit in edits:
            if edit.before.content.kind == "file":
                require_writable(edit.before.path, edit.name)
        edits = [*edits, *_missing_folders(edits)]
        commit(self.root, edits, self.file, _encoded(list(map(_Change.of, edits))), feedback)
        for old in records_of(self.root)[MAX_RECORDS:]:
            with suppress(OSError):
                old.file.unlink()

    def undo(self, edits: Sequence[FileEdit], feedback: Feedback) -> None:
        """Make these `reverse_edits` and take them off the record, or raise and do nothing."""
        undone = {edit.before.path for edit in edits}
        rest = [change for change in self._changes() if Path(change.path) not in undone]
        data = _encoded(rest) if rest else None
        commit(self.root, [*edits, *_missing_folders(edits)], self.file, data, feedback)

    def reverse_edits(
        self, under: Sequence[Path] = (), unsaved: Mapping[Path, SavedFile] | None = None
    ) -> list[FileEdit]:
        """Return the edits that undo the change, or its part `under` some paths.

        Both ends of a move belong to that part. `unsaved` files take the place of those on disk.
        """
        changes = self._changes()
        ends = [{Path(end) for end in (it.path, it.origin) if end} for it in changes]
        named = (
            it for it in ends if not under or any(any(map(end.is_relative_to, under)) for end in it)
        )
        wanted = set[Path]().union(*named)
        return [
            change.reverse((unsaved or {}).get(path) or SavedFile.at(path, change.name))
            for change in changes
            if (path := Path(change.path)) in wanted
        ]

    def _changes(self) -> list[_Change]:
        try:
            stored = json.loads(self.file.read_bytes())
            if stored["format"] > FORMAT_VERSION:
                raise UsageError("A later release made that change.", "Upgrade agentcli.")
            return msgspec.convert(stored, _Stored).changes
        except (ValueError, KeyError, TypeError) as error:
            cause = f"That change cannot be undone, since {self.file} is damaged."
            raise UsageError(cause, "Delete that file to reach the changes before it.") from error


def records_of(root: Path) -> list[UndoRecord]:
    """Return the records of a project, the latest first."""
    files = (undo_dir() / project_key(root)).glob("*.json")
    return [UndoRecord(root, file) for file in sorted(files, reverse=True)]


def _missing_folders(edits: Sequence[FileEdit]) -> Iterator[FileEdit]:
    """Yield the creation of each folder that the edits need, so that an undo removes it too."""
    written = [edit.before.path for edit in edits if not edit.is_deletion]
    needed = {folder for path in written for folder in path.parents} - set(written)
    for folder in sorted(needed):
        if not folder.exists():
            yield SavedFile(folder, folder.name, NOTHING).replaced(Content("folder"))


def _encoded(changes: list[_Change]) -> bytes:
    return json.dumps(msgspec.to_builtins(_Stored(changes))).encode()  # It allows any file name.


def _digest(content: Content) -> str:
    return "" if content == NOTHING else hashlib.sha256(content.data).hexdigest()
