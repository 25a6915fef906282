"""Saved files, and edits of them that keep the encoding, line ends and mode."""

import codecs
import io
import re
import stat
from collections import Counter
from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from agentcli.base.atomic import write_users_file
from agentcli.base.errors import UsageError
from agentcli.base.text import encoding_of, read_bytes, with_plain_line_ends
from agentcli.project.editing.diffs import LineMatcher, hunks
from agentcli.project.files.gate import require_writable

_BYTE_ORDERS = {codecs.BOM_UTF32_BE: "utf-32-be", codecs.BOM_UTF16_BE: "utf-16-be"}
_LEGACY_CODING = re.compile(rb"(?i)(?:.*\n)?#.{0,80}coding[:=] *+(?!utf)")


@dataclass(frozen=True)
class SavedFile:
    """The content that a file had on disk when it was read."""

    path: Path
    name: str
    data: bytes | None  # None if there is no such file
    mode: int = 0  # its permissions

    @classmethod
    def read(cls, path: Path, name: str) -> "SavedFile":
        if path.exists() and not path.is_file():
            raise UsageError(f"{name} is not a regular file.")
        if not path.exists():
            return cls(path, name, None)
        return cls(path, name, read_bytes(path, name), stat.S_IMODE(path.stat().st_mode))

    @cached_property
    def text(self) -> str:
        return with_plain_line_ends(self._as_saved.removeprefix("\ufeff"))

    def encode(self, text: str) -> bytes:
        """Encode new text the way this file is encoded.

        An existing line keeps its line end. An added line gets the file's most common one.
        """
        saved = _lines(self._as_saved.removeprefix("\ufeff"))
        ends = Counter(map(_end_of, saved))
        end = max(("\n", "\r\n", "\r"), key=ends.__getitem__)
        lines = [line.replace("\n", end) for line in _lines(text)]
        if len(set(ends) - {""}) > 1:
            matcher = LineMatcher(_lines(self.text), _lines(text))
            for _, first, last, start, stop in matcher.get_opcodes():
                for old, index in zip(saved[first:last], range(start, stop), strict=False):
                    lines[index] = lines[index].replace(end, _end_of(old) or end)
        mark = "\ufeff" if self._as_saved.startswith("\ufeff") else ""
        try:
            if self.data and self._as_saved.encode(self._encoding) != self.data:
                raise UnicodeError
            # A legacy encoding is only a guess, so it is not trusted for new non-ASCII characters.
            is_guess = not self._encoding.lower().startswith("utf")
            if is_guess and not "".join(set(text) - set(self.text)).isascii():
                raise UnicodeError
            return (mark + "".join(lines)).encode(self._encoding)
        except UnicodeError:
            cause = f"{self.name} cannot be written back as {self._encoding}."
            raise UsageError(cause, "Save it as UTF-8.") from None

    @cached_property
    def _as_saved(self) -> str:
        return (self.data or b"").decode(self._encoding, "replace")

    @cached_property
    def _encoding(self) -> str:
        data = self.data or b""
        ordered = (name for mark, name in _BYTE_ORDERS.items() if data.startswith(mark))
        encoding = next(ordered, "") or encoding_of(data, self.name)
        is_plain_ascii = data.isascii() and b"\0" not in data and not _LEGACY_CODING.match(data)
        return "utf-8" if is_plain_ascii else encoding


@dataclass(frozen=True)
class FileEdit:
    """New text for a file. It can be shown as a diff, written and undone."""

    before: SavedFile
    text: str
    is_deletion: bool = False
    origin: SavedFile | None = None  # the file that it is moved from, whose form it keeps

    @property
    def name(self) -> str:
        return self.before.name

    @cached_property
    def data(self) -> bytes | None:
        return None if self.is_deletion else (self.origin or self.before).encode(self.text)

    @cached_property
    def diff(self) -> str:
        old_name = "/dev/null" if self.before.data is None else f"a/{self.name}"
        changes = list(hunks(_lines(self.before.text), _lines(self.text)))
        new_name = "/dev/null" if self.is_deletion else f"b/{self.name}"
        header = [f"--- {old_name}\n", f"+++ {new_name}\n"] if changes or self.is_deletion else []
        return "".join(
            line if line.endswith("\n") else f"{line}\n\\ No newline at end of file\n"
            for line in header + changes
        )

    def require_unchanged(self) -> None:
        """Raise `UsageError` if the file has changed since it was read."""
        self._require(self.before.data, "has changed since it was read")

    def require_as_written(self) -> None:
        """Raise `UsageError` if the file has changed since this edit was written."""
        self._require(self.data, "has changed since the edit")

    def write(self) -> None:
        self.require_unchanged()
        require_writable(self.before.path, self.name)
        put(self.before, self.data, self.origin.mode if self.origin else 0)

    def undo(self) -> None:
        self.require_as_written()
        put(self.before, self.before.data, self.before.mode if self.is_deletion else 0)

    def _require(self, data: bytes | None, otherwise: str) -> None:
        path = self.before.path
        if SavedFile.read(path, self.name).data != data or path.resolve() != path:
            raise UsageError(f"{self.name} {otherwise}, so it was left as it is.")


def write_together(edits: Sequence[FileEdit]) -> None:
    """Write all of the edits. If one fails, undo the others, since half a change breaks code."""
    for edit in edits:
        edit.require_unchanged()
    with ExitStack() as undoing:
        for edit in edits:
            edit.write()
            undoing.callback(edit.undo)
        undoing.pop_all()


def put(file: SavedFile, data: bytes | None, mode: int = 0) -> None:
    """Write the file, or delete it if `data` is `None`. A `mode` is for a file that is new."""
    try:
        if data is None:
            file.path.unlink()
        else:
            write_users_file(file.path, data)
            if mode:
                file.path.chmod(mode)
    except OSError as error:
        cause = f"Cannot write {file.name}: {error.strerror}."
        raise UsageError(cause, "Check the disk and its permissions.") from error


def _end_of(line: str) -> str:
    return line[len(line.rstrip("\r\n")) :]


def _lines(text: str) -> list[str]:
    """Split text into lines with their ends. Unlike `splitlines`, ignore form feeds."""
    return io.StringIO(text, newline="").readlines()
