"""Saved files, and edits of them that keep the encoding, line ends and mode."""

import io
import re
from collections import Counter
from collections.abc import Container
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

from agentcli.base.errors import UsageError
from agentcli.base.text import encoding_of, with_plain_line_ends
from agentcli.project.editing.content import NOTHING, Content, content_at
from agentcli.project.editing.diffs import LineMatcher, hunks
from agentcli.project.files.gate import real_path


@dataclass(frozen=True)
class SavedFile:
    """What a path held when it was read, or will hold once an edit is written."""

    path: Path
    name: str
    content: Content

    @classmethod
    def read(cls, path: Path, name: str) -> "SavedFile":
        """Read a regular file, which need not exist. Links are followed."""
        saved = cls.at(real_path(path), name)
        if saved.content.kind not in ("file", "nothing"):
            raise UsageError(f"{name} is not a regular file.")
        return saved

    @classmethod
    def at(cls, path: Path, name: str) -> "SavedFile":
        """Read whatever is at the path, even a link or a folder."""
        return cls(path, name, content_at(path, name))

    @property
    def data(self) -> bytes | None:
        """The bytes, if this is a regular file."""
        return self.content.data if self.content.kind == "file" else None

    def replaced(self, content: Content, origin: "SavedFile | None" = None) -> "FileEdit":
        return FileEdit(self, replace(self, content=content), origin)

    def edited(self, text: str) -> "FileEdit":
        """Return the edit that gives the file this text. Raise if it cannot be encoded."""
        return self.replaced(self.with_text(text))

    def with_text(self, text: str) -> Content:
        return Content("file", self._encode(text), self.content.mode)

    @cached_property
    def is_binary(self) -> bool:
        try:
            return not self._encoding
        except UsageError:
            return True

    @cached_property
    def text(self) -> str:
        return with_plain_line_ends(self._as_saved)

    def _encode(self, text: str) -> bytes:
        """Encode new text the way this file is encoded."""
        encoding = "utf-8" if self._encoding == "ascii" else self._encoding.lower()
        # The codecs that write a byte order mark know only this machine's order.
        forms = [("", encoding), ("\ufeff", f"{encoding}-be")]
        # A legacy encoding may be a guess, so it is not trusted for new non-ASCII characters.
        is_sure = encoding.startswith("utf") or "".join(set(text) - set(self.text)).isascii()
        for mark, codec in forms if is_sure else ():
            with suppress(UnicodeError, LookupError):
                if (mark + self._as_saved).encode(codec) == (self.data or b""):
                    return (mark + self._with_own_line_ends(text)).encode(codec)
        raise UsageError(f"{self.name} cannot be written back as {encoding}.", "Save it as UTF-8.")

    def _with_own_line_ends(self, text: str) -> str:
        """An existing line keeps its line end. An added line gets the file's most common one."""
        saved = _lines(self._as_saved)
        ends = Counter(map(_end_of, saved))
        end = max(("\n", "\r\n", "\r"), key=ends.__getitem__)
        lines = [line.replace("\n", end) for line in _lines(text)]
        if len(set(ends) - {""}) > 1:
            matcher = LineMatcher(_lines(self.text), _lines(text))
            for _, first, last, start, stop in matcher.get_opcodes():
                for old, index in zip(saved[first:last], range(start, stop), strict=False):
                    lines[index] = lines[index].replace(end, _end_of(old) or end)
        return "".join(lines)

    @cached_property
    def _as_saved(self) -> str:
        return (self.data or b"").decode(self._encoding, "replace")

    @cached_property
    def _encoding(self) -> str:
        return encoding_of(self.data or b"", self.name)


@dataclass(frozen=True)
class FileEdit:
    """New content for a path."""

    before: SavedFile
    after: SavedFile
    origin: SavedFile | None = None  # the file that it is moved from

    @property
    def name(self) -> str:
        return self.before.name

    @property
    def data(self) -> bytes | None:
        return self.after.data

    @property
    def is_deletion(self) -> bool:
        return self.after.content == NOTHING

    @cached_property
    def diff(self) -> str:
        """The change of the text as a unified diff, which is empty if it has none."""
        return unified_diff(self.before, self.after)

    @cached_property
    def hunks(self) -> list[str]:
        """The parts of the diff, each from its `@@` line on."""
        return re.split(r"(?m)^(?=@@ )", self.diff)[1:]

    def with_only(self, hunks: Container[int]) -> "FileEdit":
        """Return the edit that makes just those of its hunks."""
        lines, new = _lines(self.before.text), _lines(self.after.text)
        groups = list(LineMatcher(lines, new).get_grouped_opcodes())
        for index, (first, *rest) in reversed(list(enumerate(groups))):
            if index in hunks:
                last = [first, *rest][-1]
                lines[first[1] : last[2]] = new[first[3] : last[4]]
        return self.with_text("".join(lines))

    def with_text(self, text: str) -> "FileEdit":
        return replace(self, after=replace(self.after, content=self.after.with_text(text)))

    def require_unchanged(self) -> None:
        """Raise `UsageError` if the file has changed since it was read."""
        if content_at(self.before.path, self.name) != self.before.content:
            raise UsageError(f"{self.name} has changed since it was read, so it was left as it is.")


def unified_diff(old: SavedFile, new: SavedFile) -> str:
    if old.is_binary or new.is_binary:
        return ""
    changes = list(hunks(_lines(old.text), _lines(new.text)))
    old_name = "/dev/null" if old.data is None else f"a/{old.name}"
    new_name = "/dev/null" if new.data is None else f"b/{new.name}"
    header = [f"--- {old_name}\n", f"+++ {new_name}\n"] if changes else []
    return "".join(
        line if line.endswith("\n") else f"{line}\n\\ No newline at end of file\n"
        for line in header + changes
    )


def _end_of(line: str) -> str:
    return line[len(line.rstrip("\r\n")) :]


def _lines(text: str) -> list[str]:
    """Split text into lines with their ends. Unlike `splitlines`, ignore form feeds."""
    return io.StringIO(text, newline="").readlines()
