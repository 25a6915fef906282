"""The project with a model's edits laid over it. Nothing here writes to disk."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from pathlib import Path

from agentcli.base.errors import UsageError
from agentcli.base.paths import own_folders
from agentcli.base.secrets import Mask
from agentcli.base.text import check_size
from agentcli.project.editing.saved import FileEdit, SavedFile
from agentcli.project.files.access import ProjectFiles

MAX_FILES = 50
_TOO_MANY = f"One answer may change at most {MAX_FILES} files."
_TEST = re.compile(r"(?:^|/)(?:tests?/|test_|conftest\.py$)|[_.](?:test|spec)\.\w+$")


class Drafts(ProjectFiles):
    """Project files that include unsaved edits.

    `settings` is the user's settings file. It is never edited, wherever it is.
    """

    def __init__(self, root: Path, allowed: Iterable[str], folder: Path, settings: Path) -> None:
        super().__init__(root, allowed, folder)
        self.seen: dict[Path, SavedFile] = {}  # each file as it was first read
        self.revision = 0  # the number of edits so far
        self._edits: dict[Path, FileEdit] = {}
        self._masks: defaultdict[Path, Mask] = defaultdict(Mask)
        self._protected = [settings.resolve(), *own_folders()]

    @property
    def edits(self) -> tuple[FileEdit, ...]:
        return tuple(self._edits.values())

    def contents(self) -> dict[Path, bytes | None]:
        """Return the content of each drafted file, which is `None` for a deleted one."""
        return {path: edit.data for path, edit in self._edits.items()}

    def exists(self, path: Path) -> bool:
        return not self._edits[path].is_deletion if path in self._edits else path.exists()

    def unsaved_in(self, folder: Path) -> list[Path]:
        return [path for path in self._edits if path.parent == folder and self.exists(path)]

    def listing(self) -> Iterator[Path]:
        yield from (path for path, edit in self._edits.items() if not edit.is_deletion)
        yield from (path for path in super().listing() if path not in self._edits)

    def start_of(self, path: Path, size: int) -> bytes:
        edit = self._edits.get(path)
        return (edit.data or b"")[:size] if edit else super().start_of(path, size)

    def read(self, path: Path) -> str:
        real = path.resolve()
        return self.hide(real, (self._edits.get(real) or self._saved(real)).text)

    def hide(self, path: Path, text: str) -> str:
        return self._masks[path].hide(text)

    def glance(self, path: Path) -> str:
        return self._edits[path].text if path in self._edits else super().glance(path)

    def writable(self, name: str) -> Path:
        """Return the real path of a name, or raise `UsageError` if a model may not edit it."""
        path = self.resolve(name)
        self.check_write(path, name)
        if any(map(path.is_relative_to, self._protected)):
            raise UsageError(f"{name} holds settings, history or secrets, so it is not written.")
        if any(parent.is_file() or parent in self._edits for parent in path.parents):
            raise UsageError(f"{name} lies under a file.")
        return path

    def removable(self, name: str) -> Path:
        """Return the path of a file that a model may delete. A link would lead to another."""
        path = self.writable(name)
        if any((base / name).is_symlink() for base in (self.folder, self.root)):
            raise UsageError(f"{name} is a link, so it is left as it is.")
        if not self.exists(path):
            raise UsageError(f"There is no file {name}.")
        return path

    def put(self, path: Path, text: str) -> None:
        """Set the draft of a file from a model's text, with its secrets put back."""
        self.put_verbatim(path, self._masks[path].reveal(text))

    def put_verbatim(self, path: Path, text: str) -> None:
        earlier = self._edits.get(path)
        self._set(FileEdit(self._saved(path), text, origin=earlier.origin if earlier else None))

    def delete(self, path: Path) -> None:
        self._set(FileEdit(self._saved(path), "", is_deletion=True))

    def move(self, source: Path, target: Path) -> None:
        if self.exists(target):
            raise UsageError(f"{self.name_of(target)} exists.", "Delete it first.")
        moved = self._edits.get(source) or FileEdit(saved := self._saved(source), saved.text)
        if len({*self._edits, source, target}) > MAX_FILES:
            raise UsageError(_TOO_MANY)
        self._set(FileEdit(self._saved(target), moved.text, origin=moved.origin or moved.before))
        self._masks[target] = self._masks[source]
        self.delete(source)

    def _set(self, edit: FileEdit) -> None:
        """Keep a draft, unless it changes nothing."""
        path = edit.before.path
        check_size(len(edit.data or b""), edit.name)
        _ = edit.before.text  # It raises for a binary file, whose diff cannot be shown.
        if path not in self._edits and len(self._edits) == MAX_FILES:
            raise UsageError(_TOO_MANY)
        self.revision += 1
        self._edits[path] = edit
        if edit.data == edit.before.data:
            del self._edits[path]

    def _saved(self, path: Path) -> SavedFile:
        if path not in self.seen:
            self.check(path, self.name_of(path))
            self.seen[path] = SavedFile.read(path, self.name_of(path))
        return self.seen[path]


def is_test(name: str) -> bool:
    return bool(_TEST.search(name))
