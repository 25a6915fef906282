"""The other files of a project, on which a fix in one file may have an effect."""

import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from functools import cached_property
from itertools import islice
from pathlib import Path

from agentcli.base.errors import UsageError
from agentcli.base.paths import holds_home, relative_name
from agentcli.check.documents import Document
from agentcli.project.files.gate import Gate

MAX_FILES = 50_000  # that are listed, of any kind
_DEFINED = re.compile(r"\b(?:class|def|function|const|let|var)\s+(\w+)|^(\w+)\s*[:=]")


class Neighbours:
    """All the code of a project, also if only a part of it is checked.

    The `known` documents stand for their files. `read` reads another, or gives `None` if it is
    not code.
    """

    def __init__(
        self, gate: Gate, known: Sequence[Document], read: Callable[[Path, str], Document | None]
    ) -> None:
        self._gate = gate
        self._known = known
        self._read = read
        self._mentions: dict[str, list[Document]] = {}

    def mentioning(self, word: str) -> list[Document]:
        if word not in self._mentions:
            whole = re.compile(rf"\b{re.escape(word)}\b")
            self._mentions[word] = [
                each for each in self._documents if word in each.text and whole.search(each.text)
            ]
        return self._mentions[word]

    def users_of(self, before: Document, after: Document) -> list[Document]:
        """Return the files that name a module, and something in it whose definition has changed."""
        if not before.path or before.format != "source":
            return []
        module = {before.path.stem, before.path.parent.name}  # A package may hand it on.
        importers = {each.name for word in module for each in self.mentioning(word)} - {before.name}
        users = (each for name in _changed_names(before, after) for each in self.mentioning(name))
        return [each for each in dict.fromkeys(users) if each.name in importers]

    @property
    def state(self) -> object:
        """Return what changes whenever the code does, without reading any file."""
        texts = [(each.name, each.digest) for each in self._known]
        return texts, self._gate.allowed, [_stamp(path) for path in self._other_paths]

    @cached_property
    def _documents(self) -> list[Document]:
        return [each for each in (*self._known, *self._others()) if each.format != "markdown"]

    def _others(self) -> Iterator[Document]:
        for path in self._other_paths:
            with suppress(UsageError):
                yield from filter(None, [self._read(path, relative_name(path, self._gate.folder))])

    @cached_property
    def _other_paths(self) -> list[Path]:
        from agentcli.project.files.walk import walk

        root, known = self._gate.root, {document.path for document in self._known}
        if holds_home(root):  # A home folder is no project.
            return []
        return [path for path in islice(walk(root), MAX_FILES) if path not in known]


def _stamp(path: Path) -> object:
    """Return more than `file_stamp`: `ctime` tells of a `chmod`, or a copy that kept its dates.

    That would not do for libraries, where it changes whenever an installer links to their files.
    """
    with suppress(OSError):
        status = path.stat()
        return str(path), status.st_size, status.st_mtime_ns, status.st_ctime_ns
    return None


def _changed_names(before: Document, after: Document) -> Iterator[str]:
    """Yield the names of the top-level definitions and imports that have lost a line."""
    kept, owner, is_import = set(after.lines), "", False
    for line in before.lines:
        if line[:1].isalpha() or line[:1] == "_":
            defined = _DEFINED.search(line)
            owner = defined[1] or defined[2] if defined else ""
            is_import = not owner
        if line in kept:
            continue
        if is_import:  # or a block that may hold one
            yield from re.findall(r"\w+", line.partition("#")[0].rpartition("import ")[2])
        elif owner:
            yield owner
