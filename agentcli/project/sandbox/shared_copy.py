"""The one copy of the project that a turn's commands share."""

import tempfile
from collections.abc import Sequence
from pathlib import Path

from agentcli.base.errors import UsageError
from agentcli.base.feedback import Feedback
from agentcli.project.editing.content import content_at
from agentcli.project.project import Project
from agentcli.project.sandbox.changes import Changes, CopyState, Outcome, stamp_of, stamps_in
from agentcli.project.sandbox.scratch import Contents, copy_project, link_in_copy, put_in_copy


class SharedCopy:
    """It is made for the first command, and must be closed."""

    def __init__(self, project: Project, feedback: Feedback) -> None:
        self._project = project
        self._feedback = feedback
        self._folder: tempfile.TemporaryDirectory[str] | None = None
        self._drafted: Contents = {}  # as the copy has them
        self._state = CopyState()

    @property
    def scratch(self) -> Path:
        """The folder that holds the subfolders `project` and `tmp`."""
        if not self._folder:
            self._folder = tempfile.TemporaryDirectory(
                prefix="agentcli-", ignore_cleanup_errors=True
            )
        return Path(self._folder.name).resolve()

    def update(self, drafts: Contents, mounts: Sequence[Path], needs_links: bool) -> None:
        """Make the copy, or bring into it the drafts that have changed since the last command.

        Where nothing can be mounted, links lead to the `mounts`, such as `node_modules`.
        """
        root, copy = self._project.root, self.scratch / "project"
        if not copy.exists():
            copy.mkdir()
            self._drafted, self._state = {}, CopyState()
            self._state.listed = copy_project(root, copy, drafts, self._feedback)
            self._state.saved = {name: stamp_of(root / name) for name in stamps_in(copy)}
        for path in sorted({*drafts, *self._drafted}):
            content = drafts[path] if path in drafts else content_at(path, path.name)
            if content != self._drafted.get(path):
                put_in_copy(copy / (name := path.relative_to(root)), content)
                self._state.saved[name] = stamp_of(path)
        self._drafted = drafts
        self._state.mounts = [
            path.relative_to(root) for path in mounts if path.is_relative_to(root)
        ]
        for name in sorted(self._state.mounts) if needs_links else ():
            link_in_copy(copy / name, root / name)
        self._state.stamps = stamps_in(copy)

    def draft_changes(self, has_failed: bool) -> Outcome:
        """Draft all that the last command changed or, raising `UsageError`, none of it."""
        drafts = self._project.drafts
        assert drafts, "Only a model that may edit has its commands' changes drafted."
        try:
            outcome = Changes(drafts, self.scratch, self._state).draft(has_failed)
        except (UsageError, OSError):
            self.close()  # So the next command starts from the drafts again.
            raise
        self._drafted = drafts.contents()
        return outcome

    def draft_copies(self) -> None:
        """Draft the ignored outputs that hold a file which a later edit removes or overwrites."""
        if self._folder and self._state.outputs and (drafts := self._project.drafts):
            Changes(drafts, self.scratch, self._state).draft_copies()

    def close(self) -> None:
        if self._folder:
            self._folder.cleanup()
            self._folder = None
