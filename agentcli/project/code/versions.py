"""The project before and after the drafted edits, for judging them as a whole."""

import re
from collections.abc import Callable, Collection, Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import cache, cached_property
from pathlib import Path

from agentcli.base.errors import UsageError
from agentcli.base.text import MAX_FILE_BYTES
from agentcli.project.editing.drafts import Drafts
from agentcli.project.editing.saved import SavedFile


@dataclass(frozen=True, eq=False)
class Version:
    """The files that git does not ignore, and those that are edited."""

    files: frozenset[Path]
    text: Callable[[Path], str]  # "" for a file that is missing, binary or not to be read

    @cached_property
    def folders(self) -> set[Path]:
        return {folder for file in self.files for folder in file.parents}


class Versions:
    def __init__(self, drafts: Drafts) -> None:
        self.root = drafts.root
        self.name_of = drafts.name_of
        self._drafts = drafts
        self._edits = {edit.before.path: edit for edit in drafts.edits}
        links = (path for path, edit in self._edits.items() if edit.after.content.kind == "link")
        files = frozenset([*drafts.listing(), *links])
        saved = (path for path in self._edits if path.is_file())
        self.after = Version(files, cache(self._new_text))
        self.before = Version(files.difference(self._edits).union(saved), cache(self._old_text))

    @property
    def changed(self) -> Collection[Path]:
        return self._edits

    def origin(self, path: Path) -> Path:
        """Return where a file was before the edits."""
        edit = self._edits.get(path)
        return edit.origin.path if edit and edit.origin else path

    def holding(self, words: Collection[str], is_wanted: Callable[[Path], bool]) -> Iterator[Path]:
        """Yield the wanted files that are edited, or that have one of the words."""
        encoded = [word.encode(errors="replace") for word in words]
        whole = re.compile(rb"(?<!\w)(?:%b)(?!\w)" % b"|".join(map(re.escape, encoded)))
        for path in sorted(filter(is_wanted, self.after.files)):
            with suppress(OSError):
                start = self._drafts.start_of(path, MAX_FILE_BYTES) if encoded else b""
                data = start.replace(b"\0", b"")  # UTF-16 has a zero for each letter.
                is_likely = any(word in data for word in encoded)  # much quicker than a pattern
                if path in self._edits or (is_likely and whole.search(data)):
                    yield path

    def _new_text(self, path: Path) -> str:
        return _text_of(self._edits[path].after) if path in self._edits else self.before.text(path)

    def _old_text(self, path: Path) -> str:
        if path in self._edits:
            return _text_of(self._edits[path].before)
        return self._drafts.text_or_empty(str(path))


def _text_of(file: SavedFile) -> str:
    try:
        return file.text
    except UsageError:
        return ""
