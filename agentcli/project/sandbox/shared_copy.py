"""The one copy of the project that a turn's commands share, and what they change in it."""

import tempfile
from contextlib import suppress
from pathlib import Path

from agentcli.base.errors import UsageError
from agentcli.base.feedback import Feedback
from agentcli.base.paths import file_stamp
from agentcli.project.editing.saved import SavedFile
from agentcli.project.files.walk import walk
from agentcli.project.project import Project
from agentcli.project.sandbox.scratch import Contents, copy_project, put_in_copy


class SharedCopy:
    """It is made for the first command, and must be closed."""

    def __init__(self, project: Project, feedback: Feedback) -> None:
        self._project = project
        self._feedback = feedback
        self._folder: tempfile.TemporaryDirectory[str] | None = None
        self._drafted: Contents = {}  # as the copy has them
        self._stamps: dict[Path, str] = {}  # of the copy's files, before the last command
        self._saved_stamps: dict[Path, str] = {}  # of the user's files, when they were copied

    @property
    def scratch(self) -> Path:
        """The folder that holds the subfolders `project` and `tmp`."""
        if not self._folder:
            self._folder = tempfile.TemporaryDirectory(
                prefix="agentcli-", ignore_cleanup_errors=True
            )
        return Path(self._folder.name).resolve()

    def update(self, drafts: Contents) -> None:
        """Make the copy, or bring into it the drafts that have changed since the last command."""
        root, copy = self._project.root, self.scratch / "project"
        if not copy.exists():
            copy.mkdir()
            copy_project(root, copy, drafts, self._feedback)
            self._saved_stamps = {name: file_stamp(str(root / name)) for name in self._listing()}
        else:
            for path in {*drafts, *self._drafted}:
                data = drafts[path] if path in drafts else SavedFile.read(path, path.name).data
                if path not in self._drafted or data != self._drafted[path]:
                    put_in_copy(copy / path.relative_to(root), data)
        self._drafted, self._stamps = drafts, self._listing()

    def draft_changes(self) -> list[str]:
        """Make drafts of the text files that the last command changed, and return their names."""
        if not (drafts := self._project.drafts):
            return []
        stamps, names = self._listing(), []
        differing = {name for name, _ in stamps.items() ^ self._stamps.items()}
        for name in sorted(differing):
            with suppress(UsageError):  # It is binary, may not be written, or is one too many.
                if self._draft(name):
                    names.append(name.as_posix())
        self._drafted = drafts.contents()
        return names

    def close(self) -> None:
        if self._folder:
            self._folder.cleanup()
            self._folder = None

    def _draft(self, name: Path) -> bool:
        drafts, file = self._project.drafts, self.scratch / "project" / name
        if not drafts or file.resolve() != file:  # A link could lead anywhere on this machine.
            return False
        path, changed = drafts.writable(str(drafts.root / name)), SavedFile.read(file, file.name)
        # A file that is not in the copy is ignored or too large, so it must not be replaced.
        if path.exists() and self._saved_stamps.get(name) != file_stamp(str(path)):
            self._feedback.notice(f"A command's change of {name} is dropped: yours differs.", True)
            return False
        if changed.data is None:
            drafts.delete(path)
        elif not drafts.exists(path) or changed.text != drafts.glance(path):
            drafts.put_verbatim(path, changed.text)
        else:
            return False
        return True

    def _listing(self) -> dict[Path, str]:
        copy = self.scratch / "project"
        return {path.relative_to(copy): file_stamp(str(path)) for path in walk(copy)}
