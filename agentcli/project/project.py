"""The project that a command works on. Code uses it instead of the current folder."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING

from agentcli.base.paths import project_root
from agentcli.project.environments.installed import Environments
from agentcli.project.files.access import ProjectFiles

if TYPE_CHECKING:
    from agentcli.project.editing.drafts import Drafts


@dataclass(frozen=True)
class Project:
    """A project's files and environments, and any edits that are not yet written."""

    files: ProjectFiles
    environments: Environments
    drafts: Drafts | None = None  # the same object as `files`, when edits are possible

    @classmethod
    def open(
        cls,
        folder: Path,
        allowed: Iterable[str] = (),
        python: Path | None = None,
        root: Path | None = None,
    ) -> Project:
        """Open the project that holds `folder`. `allowed` paths may be read besides its own."""
        folder = folder.resolve()
        files = ProjectFiles(root or project_root(folder), allowed, folder)
        return cls(files, Environments(folder, python))

    @property
    def root(self) -> Path:
        return self.files.root

    @property
    def folder(self) -> Path:
        """The folder that the user works in. Relative paths start here."""
        return self.files.folder

    def with_drafts(self, allowed: Iterable[str], user_settings: Path) -> Project:
        """Return the same project with an empty set of drafts laid over its files."""
        from agentcli.project.editing.drafts import Drafts

        drafts = Drafts(self.root, allowed, self.folder, user_settings)
        return replace(self, files=drafts, drafts=drafts)
