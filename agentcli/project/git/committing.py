"""Commits our own changes, and leaves the user's as they are, staged or not.

The user has asked for this, so git runs with their filters, hooks and signing.
"""

import os
import subprocess
import tempfile
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from agentcli.base.errors import UsageError
from agentcli.project.editing.content import NOTHING, Content
from agentcli.project.editing.saved import FileEdit, SavedFile
from agentcli.project.git.authorship import OwnLines
from agentcli.project.git.repository import Repository

_UNDER_WAY = ("MERGE_HEAD", "CHERRY_PICK_HEAD", "REVERT_HEAD")
_LINK, _PROGRAM, _FILE = "120000", "100755", "100644"


@dataclass(frozen=True)
class Part:
    """What a commit changes in one file."""

    edit: FileEdit
    staged: Content | None  # what the index is to hold afterwards, if the user has staged the file
    is_mixed: bool  # It has lines of the user's too.
    is_by_command: bool


class Committer:
    def __init__(self, repository: Repository) -> None:
        self._repository = repository
        self._head = repository.commit_id("HEAD")

    def changed_names(self) -> set[str]:
        """Return the files that differ from the last commit, and the new ones."""
        options = "--porcelain", "-z", "--untracked-files=all", "--no-renames"
        return {line[3:] for line in self._repository.names("status", *options)}

    def committed(self, name: str) -> Content:
        entries = self._head and self._repository.read("ls-tree", self._head, "--", name)
        return self._content(name, entries.split()[:3:2]) if entries else NOTHING

    def parts(self, own: Mapping[str, OwnLines]) -> list[Part]:
        if any(map(self._repository.commit_id, _UNDER_WAY)):
            raise UsageError("A merge is under way.", "Finish it with git first.")
        names = sorted(own.keys() & self.changed_names())
        parts = (self._part(name, own[name]) for name in names)
        return [part for part in parts if part.edit.before != part.edit.after]

    def commit(self, parts: Sequence[Part], message: str) -> str:
        """Return the short id. A second index keeps out what the user has staged."""
        repository = self._repository
        with tempfile.TemporaryDirectory() as scratch:
            index = {"GIT_INDEX_FILE": str(Path(scratch, "index"))}
            repository.run("read-tree", self._head or "--empty", variables=index)
            self._stage({part.edit.name: part.edit.after.content for part in parts}, index)
            (file := Path(scratch, "message")).write_text(message, encoding="utf-8")
            command = [repository.program, "commit", "--quiet", "--file", str(file)]
            if subprocess.run(command, cwd=repository.gate.root, env=os.environ | index).returncode:
                raise UsageError("git made no commit.", "Mend what it says, and /commit again.")
        # A hook may have changed what was committed.
        names = os.fsencode("\0".join(part.edit.name for part in parts))
        repository.run("reset", "-q", "--pathspec-from-file=-", "--pathspec-file-nul", given=names)
        self._stage({part.edit.name: part.staged for part in parts if part.staged}, {})
        return repository.read("rev-parse", "--short", "HEAD").strip()

    def _part(self, name: str, own: OwnLines) -> Part:
        now = SavedFile.at(self._repository.gate.root / name, name)
        before = self.committed(name)
        start = self.committed(own.origin) if own.origin and before == NOTHING else before
        after, is_mixed = _with_ours(start, now, own)
        entry = self._repository.read("ls-files", "--stage", "--", name).split()[:2]
        staged = self._content(name, entry) if entry else NOTHING
        restaged = None if staged == before else _with_ours(staged, now, own)[0]
        edit = SavedFile(now.path, name, before).replaced(after)
        return Part(edit, restaged, is_mixed, own.is_by_command)

    def _content(self, name: str, entry: Sequence[str]) -> Content:
        """Return a file as a checkout would write it."""
        mode, blob = entry
        if mode == _LINK:
            return Content("link", self._repository.run("cat-file", "blob", blob))
        data = self._repository.run("cat-file", "--filters", f"--path={name}", blob, settings={})
        return Content("file", data, int(mode[-3:], 8))

    def _stage(self, contents: Mapping[str, Content], index: Mapping[str, str]) -> None:
        run, entries = self._repository.run, []
        for name, content in contents.items():
            is_file = content.kind == "file"
            options = "-w", "--stdin", f"--path={name}" if is_file else "--no-filters"
            blob = run("hash-object", *options, settings={}, given=content.data).decode().strip()
            mode = (_PROGRAM if _runs(content) else _FILE) if is_file else _LINK
            entries.append(f"{'0' if content == NOTHING else mode} {blob}\t{name}\0")
        given = os.fsencode("".join(entries))
        run("update-index", "-z", "--index-info", variables=index, given=given)


def _with_ours(base: Content, now: SavedFile, own: OwnLines) -> tuple[Content, bool]:
    """Return `base` with our changes, and whether it has to take the user's too.

    Only a text that git has, and that still exists, can be taken in part.
    """
    content = NOTHING if now.content.kind == "folder" else now.content
    data = own.applied_to(base.data, content.data)
    is_text = base.kind == content.kind == "file" and not now.is_binary
    is_mixed = content != NOTHING and data != content.data and not (is_text and data is not None)
    data = content.data if is_mixed or data is None else data
    if content.kind != "file":
        return content, is_mixed
    runs = _runs(base if os.name == "nt" else content)  # Windows does not keep that.
    return Content("file", data, 0o755 if runs else 0o644), is_mixed


def _runs(content: Content) -> bool:
    return bool((content.mode or 0) & 0o100)
