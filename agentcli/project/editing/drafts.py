"""The project with a model's edits laid over it. Nothing here writes to disk."""

import re
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path

from agentcli.base.errors import UsageError
from agentcli.base.paths import own_folders
from agentcli.base.text import MEGABYTE, check_size
from agentcli.project.editing.content import NOTHING, Content
from agentcli.project.editing.patches import Patch
from agentcli.project.editing.saved import FileEdit, SavedFile
from agentcli.project.files.access import ProjectFiles
from agentcli.project.files.gate import real_path

MAX_FILES = 2000
MAX_BYTES = 100 * MEGABYTE  # of their old and new contents together
_TEST = re.compile(r"(?:^|/)(?:tests?/|test_|conftest\.py$)|[_.](?:test|spec)\.\w+$")


class Drafts(ProjectFiles):
    """Project files that include unsaved edits.

    `settings` is the user's settings file. It is never edited, wherever it is.
    """

    def __init__(self, root: Path, allowed: Iterable[str], folder: Path, settings: Path) -> None:
        super().__init__(root, allowed, folder)
        self.seen: dict[Path, SavedFile] = {}  # each path as it was first read
        self.revision = 0  # the number of changes so far
        self._edits: dict[Path, FileEdit] = {}
        self._patches: dict[FileEdit, Patch] = {}
        self._protected = [settings.resolve(), *own_folders()]

    @property
    def edits(self) -> tuple[FileEdit, ...]:
        return tuple(self._edits.values())

    @property
    def patches(self) -> tuple[Patch, ...]:
        self._patches = {edit: self._patches.get(edit) or Patch.of(edit) for edit in self.edits}
        return tuple(self._patches.values())

    def contents(self) -> dict[Path, Content]:
        return {path: edit.after.content for path, edit in self._edits.items()}

    def current(self, path: Path) -> SavedFile:
        """Return what the path holds, with the edits."""
        return self._edits[path].after if path in self._edits else self._saved(path)

    def exists(self, path: Path) -> bool:
        return not self._edits[path].is_deletion if path in self._edits else path.exists()

    def unsaved_in(self, folder: Path) -> list[Path]:
        return [path for path in self._edits if path.parent == folder and self.exists(path)]

    def listing(self) -> Iterator[Path]:
        yield from (path for path, edit in self._edits.items() if edit.data is not None)
        yield from (path for path in super().listing() if path not in self._edits)

    def start_of(self, path: Path, size: int) -> bytes:
        edit = self._edits.get(path)
        return (edit.data or b"")[:size] if edit else super().start_of(path, size)

    def resolve(self, name: str) -> Path:
        """Refuse a way through a link that an edit changes, since the disk has the old one."""
        written = self._as_written(self.locate(name))
        for step in (written, *written.parents):
            edit = self._edits.get(step)
            if edit and "link" in (edit.before.content.kind, edit.after.content.kind):
                cause = f"{edit.name} is a link that this answer changes."
                raise UsageError(cause, "Use the path that it leads to.")
        return super().resolve(name)

    def read(self, path: Path) -> str:
        file = self.current(real := real_path(path))
        if file.content.kind not in ("file", "nothing"):
            raise UsageError(f"{file.name} is not a regular file.")
        return self.hide(real, file.text)

    def glance(self, path: Path) -> str:
        return self._edits[path].after.text if path in self._edits else super().glance(path)

    def writable(self, name: str) -> Path:
        """Return the real path of a name, or raise `UsageError` if a model may not edit it."""
        self.check_write(path := self.resolve(name), name)
        if any(map(self._is_in_the_way, path.parents)):
            raise UsageError(f"{name} lies under a file.")
        return path

    def removable(self, name: str) -> Path:
        """Return the path of a file that a model may move or delete. A link means itself."""
        written = self._as_written(self.locate(name))
        path = self.resolve(str(written.parent)) / written.name
        self.check_write(path, name)
        kind = self.current(path).content.kind
        if kind == "nothing":
            raise UsageError(f"There is no file {name}.")
        if kind == "folder":
            raise UsageError(f"{name} is a folder.", "Name its files one by one.")
        return path

    def check_write(self, path: Path, name: str) -> None:
        super().check_write(path, name)
        if any(map(path.is_relative_to, self._protected)):
            raise UsageError(f"{name} holds settings, history or secrets, so it is not written.")

    def put(self, texts: Mapping[Path, str]) -> None:
        """Draft a model's texts, with their secrets put back."""
        self.change(
            {
                path: self.current(path).with_text(self.masks[path].reveal(text))
                for path, text in texts.items()
            }
        )

    def delete(self, path: Path) -> None:
        self.change({path: NOTHING})

    def move(self, source: Path, target: Path) -> None:
        if self.current(target).content != NOTHING:
            raise UsageError(f"{self.name_of(target)} exists.", "Delete it first.")
        self.change({target: self.current(source).content, source: NOTHING}, {target: source})

    def change(
        self, contents: Mapping[Path, Content], sources: Mapping[Path, Path] | None = None
    ) -> None:
        """Draft all of these contents or, raising `UsageError`, none.

        `sources` gives the old path of each file that is moved.
        """
        edits, sources = dict(self._edits), sources or {}
        for path, content in (self._folders_again(contents) | dict(contents)).items():
            check_size(len(content.data), self.name_of(path))
            saved, origin = self._saved(path), self._origin(sources.get(path, path))
            is_moved = content != NOTHING and origin.path != path and origin.content != NOTHING
            edits[path] = saved.replaced(content, origin if is_moved else None)
            if content == saved.content:
                del edits[path]
        size = sum(len(e.before.content.data) + len(e.after.content.data) for e in edits.values())
        check_amount(len(edits), size)
        self.masks.update({target: self.masks[source] for target, source in sources.items()})
        self._edits = edits
        self.revision += 1

    def restore(self, patches: Iterable[Patch]) -> list[str]:
        """Start anew from the files on disk, and draft the patches. Return those that do not fit.

        A move is kept or lost as a whole.
        """
        self.seen.clear()
        self._edits, contents, sources, lost = {}, {}, dict[Path, Path](), set()
        for patch in patches:
            path, source = self.root / patch.name, self.root / patch.source
            try:
                self.check_write(real_path(path.parent) / path.name, patch.name)
                contents[path] = patch.applied_to(self._saved(source))
                sources |= {path: source} if source != path else {}
            except UsageError:
                lost |= {path, source}
        lost |= {end for ends in sources.items() if lost & set(ends) for end in ends}
        self.change({path: it for path, it in contents.items() if path not in lost}, sources)
        return sorted(map(self.name_of, lost))

    def _folders_again(self, contents: Mapping[Path, Content]) -> dict[Path, Content]:
        """Return a folder for each deleted path that one of these now lies under."""
        parents = {it for path in contents if contents[path] != NOTHING for it in path.parents}
        deleted = (self._edits[it] for it in parents & self._edits.keys())
        olds = {edit.before.path: edit.before.content for edit in deleted if edit.is_deletion}
        return {it: old if old.kind == "folder" else Content("folder") for it, old in olds.items()}

    def _origin(self, path: Path) -> SavedFile:
        """Return the saved file that has become the one at this path."""
        edit = self._edits.get(path)
        return edit.origin if edit and edit.origin else self._saved(path)

    def _is_in_the_way(self, folder: Path) -> bool:
        edit = self._edits.get(folder)
        return edit.after.content.kind in ("file", "link") if edit else folder.is_file()

    def _saved(self, path: Path) -> SavedFile:
        if path not in self.seen:
            self.check(path, self.name_of(path))
            self.seen[path] = SavedFile.at(path, self.name_of(path))
        return self.seen[path]


def check_amount(files: int, size: int) -> None:
    if files > MAX_FILES or size > MAX_BYTES:
        limits = f"{MAX_FILES:,} files and {MAX_BYTES // MEGABYTE} MB"
        raise UsageError(f"One answer may change at most {limits}.")


def is_test(name: str) -> bool:
    return bool(_TEST.search(name))
