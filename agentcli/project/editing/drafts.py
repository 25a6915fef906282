"""The project with a model's edits laid over it. Nothing here writes to disk."""

import re
from collections.abc import Iterable
from pathlib import Path

from agentcli.base.errors import UsageError
from agentcli.base.paths import PROJECT_SETTINGS, own_folders
from agentcli.base.text import check_size
from agentcli.project.editing.saved import FileEdit, SavedFile, require_writable
from agentcli.project.files.access import ProjectFiles
from agentcli.project.files.secrets import is_secret, plain_parts

MAX_FILES = 50
_NEVER_WRITTEN = frozenset({PROJECT_SETTINGS, ".hg", ".svn", ".jj"})
_SHORT_NAME = re.compile(r".*~\d.*")  # On Windows, GIT~1 is .git.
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
        self._protected = [settings.resolve(), *own_folders()]

    @property
    def edits(self) -> tuple[FileEdit, ...]:
        return tuple(self._edits.values())

    def contents(self) -> dict[Path, bytes]:
        return {path: edit.data for path, edit in self._edits.items()}

    def exists(self, path: Path) -> bool:
        return path in self._edits or path.exists()

    def read(self, path: Path) -> str:
        real = path.resolve()
        return self._edits[real].text if real in self._edits else self._saved(real).text

    def glance(self, path: Path) -> str:
        return self._edits[path].text if path in self._edits else super().glance(path)

    def writable(self, name: str) -> Path:
        """Return the real path of a name, or raise `UsageError` if a model may not edit it."""
        path = self.resolve(name)
        if not path.is_relative_to(self.root):
            raise UsageError(f"{name} is outside the project, so it is not written.")
        parts = plain_parts(path.relative_to(self.root))
        if (
            is_secret(path)
            or any(part in _NEVER_WRITTEN or _SHORT_NAME.fullmatch(part) for part in parts)
            or any(map(path.is_relative_to, self._protected))
        ):
            raise UsageError(f"{name} holds settings, history or secrets, so it is not written.")
        require_writable(path, name)
        if any(parent.is_file() or parent in self._edits for parent in path.parents):
            raise UsageError(f"{name} lies under a file.")
        return path

    def put(self, path: Path, text: str) -> None:
        """Set the draft of a file. A draft that equals the saved file is dropped."""
        edit = FileEdit(self._saved(path), text)
        check_size(len(edit.data), edit.name)
        if path not in self._edits and len(self._edits) == MAX_FILES:
            raise UsageError(f"One answer may change at most {MAX_FILES} files.")
        self.revision += 1
        self._edits[path] = edit
        if edit.data == edit.before.data:
            del self._edits[path]

    def _saved(self, path: Path) -> SavedFile:
        if path not in self.seen:
            self.seen[path] = SavedFile.read(path, self.name_of(path))
        return self.seen[path]


def is_test(name: str) -> bool:
    return bool(_TEST.search(name))
