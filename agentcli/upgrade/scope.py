"""Which files an upgrade looks at: all of the project's, since a new version reaches them all."""

import re
import tempfile
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from agentcli.base.paths import PROJECT_SETTINGS, holds_home, project_root, relative_name
from agentcli.check.checker import Checker
from agentcli.check.documents import Document
from agentcli.check.exclusions import Exclusions
from agentcli.check.files import Files, NothingToCheckError, read_files
from agentcli.check.references import Reference
from agentcli.project.files.gate import Gate
from agentcli.project.files.walk import walk
from agentcli.project.project import Project
from agentcli.upgrade.unread import unread_users

_MANIFESTS = "pyproject.toml requirements.txt setup.py setup.cfg Pipfile package.json".split()


@dataclass(frozen=True)
class Scope:
    files: list[Path]
    documents: list[Document]  # the code among them that can be checked
    unreadable: list[Reference]

    @classmethod
    def read(cls, project: Project, checker: Checker, exclusions: Sequence[Exclusions]) -> "Scope":
        root, found = project.root, Files()
        with suppress(NothingToCheckError):
            way_up = Path(relative_name(root, project.folder))
            found = read_files(checker, project.files, [way_up], exclusions)
        code = [document for document in found.documents if document.format != "markdown"]
        return cls(files_of(project, exclusions), code, found.unreadable)

    def gaps(self, imports: Mapping[str, re.Pattern[str]], gate: Gate) -> list[Reference]:
        """Return the files that may use a moved package, and that were not checked."""
        read = {document.path for document in self.documents}
        others = (file for file in self.files if file not in read)
        return [*self.unreadable, *unread_users(others, imports, gate)]


def files_of(project: Project, exclusions: Sequence[Exclusions]) -> list[Path]:
    files = list(walk(project.root))
    for exclusion in exclusions:
        files = exclusion.remaining(project.root, files)
    return files


def root_of(folder: Path) -> Path:
    """Return the project's root. Outside a repository, the nearest manifest shows where that is."""
    root, shared = project_root(folder), Path(tempfile.gettempdir()).resolve()
    for candidate in (root, *root.parents):
        if holds_home(candidate) or candidate == shared:
            break
        if any((candidate / name).exists() for name in (".git", PROJECT_SETTINGS, *_MANIFESTS)):
            return candidate
    return root
