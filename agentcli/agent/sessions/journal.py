"""Records how to undo the edits that a turn wrote. It is a stored format, so only ever add fields.

Only the changed lines are kept, so the rest of a file is not copied among the saved data.
"""

import hashlib
from collections.abc import Sequence
from pathlib import Path

from msgspec import Struct

from agentcli.base.errors import UsageError
from agentcli.project.editing.diffs import LineMatcher
from agentcli.project.editing.saved import FileEdit, SavedFile


class Change(Struct):
    """One written file. Its lines are bytes, read as Latin-1."""

    path: str
    name: str
    digest: str  # of the content that was written; empty for a deletion
    hunks: list[tuple[int, int, list[str]]] | None  # the old lines for each range; `None` if new
    mode: int

    @classmethod
    def of(cls, edit: FileEdit) -> "Change":
        before = edit.before
        old, new = _lines(before.data), _lines(edit.data)
        opcodes = (opcode for opcode in LineMatcher(old, new).get_opcodes() if opcode[0] != "equal")
        hunks = [(start, stop, old[first:last]) for _, first, last, start, stop in opcodes]
        kept = None if before.data is None else hunks
        return cls(str(before.path), before.name, _digest(edit.data), kept, before.mode)

    def as_edit(self) -> FileEdit:
        """Return the edit as it was written. Raise `UsageError` if the file has changed since."""
        now = SavedFile.read(path := Path(self.path), self.name)
        if _digest(now.data) != self.digest:
            raise UsageError(f"{self.name} has changed since the edit, so it was left as it is.")
        lines = _lines(now.data)
        for start, stop, old in reversed(self.hunks or []):
            lines[start:stop] = old
        data = None if self.hunks is None else "".join(lines).encode("latin-1")
        return FileEdit(SavedFile(path, self.name, data, self.mode), now.text, not self.digest, now)


class Journal(Struct):
    changes: list[Change]
    format: int = 1

    @classmethod
    def of(cls, edits: Sequence[FileEdit]) -> "Journal":
        return cls(list(map(Change.of, edits)))


def _lines(data: bytes | None) -> list[str]:
    return [line.decode("latin-1") for line in (data or b"").splitlines(keepends=True)]


def _digest(data: bytes | None) -> str:
    return "" if data is None else hashlib.sha256(data).hexdigest()
