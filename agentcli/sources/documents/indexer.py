"""Bringing an index up to date: first the words of every file, then their vectors.

Work is committed as it goes, so an interrupted run loses a second or two, and the next one goes on
from there. Keywords can be searched before the slow part has begun.
"""

from __future__ import annotations

import re
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING

from agentcli.base.errors import UsageError
from agentcli.base.feedback import Feedback
from agentcli.base.locks import exclusively
from agentcli.project.files.access import ProjectFiles
from agentcli.project.files.secret_names import is_secret
from agentcli.project.files.walk import walk
from agentcli.sources.documents import store
from agentcli.sources.documents.chunks import Chunk
from agentcli.sources.documents.formats.reading import is_document, read_chunks
from agentcli.sources.documents.store import Stamp, Store

if TYPE_CHECKING:
    from agentcli.sources.documents.embedder import Embedder

MAX_FILES = 100_000
COMMIT_SECONDS = 1.0
CHUNKS_AT_ONCE = 100
_MARKUP = re.compile(r":[\w:]{1,20}:(?=`)|[`*|~]|[-=+]{3,}|\.\. [\w:]{1,20}::")


@dataclass
class Changes:
    """What an indexing run did, counted in files."""

    added: int = 0
    changed: int = 0
    removed: int = 0
    unchanged: int = 0
    skipped: dict[str, str] = field(default_factory=dict)  # each file, and why


@contextmanager
def writer_lock(project: Path, feedback: Feedback) -> Iterator[None]:
    """Lock the project's index for writing, waiting for any other writer to finish."""
    path = store.path_for(project)
    path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    with exclusively(path.with_suffix(".lock"), "indexing this project", feedback):
        yield


class Indexer:
    """Adds, updates and removes the documents in an index."""

    def __init__(self, index: Store, files: ProjectFiles, feedback: Feedback) -> None:
        self.changes = Changes()
        self._index = index
        self._files = files
        self._feedback = feedback
        self._known = index.files()

    def update(self, paths: Sequence[Path]) -> None:
        """Add the paths to the index, and bring every document under them up to date."""
        self._feedback.status("Looking for documents")
        roots = [*self._index.roots(), *paths]
        gone = [root for root in roots if _is_under(root, paths) and not root.exists()]
        named = (root for root in dict.fromkeys(roots) if _is_under(root, paths))
        found = dict.fromkeys(path for root in named for path in self._documents_in(root))
        for path in self._known:
            if path not in found and _is_under(path, paths):
                self._drop(path)
        committed = time.monotonic()
        self._index.set_roots(set(roots) - set(gone))
        for done, path in enumerate(found):
            self._feedback.count("Reading files", done, len(found))
            self._update_file(path)
            if time.monotonic() - committed > COMMIT_SECONDS:
                self._index.commit()
                committed = time.monotonic()
        unreadable = (root for root in paths if self._files.name_of(root) in self.changes.skipped)
        self._index.set_roots(set(roots) - {*gone, *unreadable})
        self._index.commit()

    def forget(self, paths: Sequence[Path]) -> None:
        """Remove the indexed roots under these paths, and the files that no other root covers."""
        kept = [root for root in self._index.roots() if not _is_under(root, paths)]
        for path in self._known:
            if not _is_under(path, kept):
                self._drop(path)
        self._index.set_roots(kept)
        self._index.commit()

    def embed(self, embedder: Embedder) -> None:
        """Compute the missing vectors, or all of them if the model has changed."""
        index = self._index
        if not embedder.made(index.fingerprint):
            if old := index.summary().model:
                self._feedback.notice(f"The model has changed from {old}, so all is embedded anew.")
            index.start_vectors(embedder.name, embedder.fingerprint)
            index.commit()
        done, total = 0, index.count_unembedded()
        while chunks := index.unembedded(CHUNKS_AT_ONCE):
            self._feedback.count("Embedding passages", done, total)
            vectors = embedder.embed([text_to_embed(chunk) for chunk in chunks.values()])
            index.add_vectors(zip(chunks, vectors, strict=True))
            index.commit()
            done += len(chunks)

    def _documents_in(self, root: Path) -> list[Path]:
        """Return the documents under a folder, or the file itself.

        A link that leads out of the folder is not followed, since a cloned repository may have one.
        """
        if is_secret(root):
            self._skip(root, f"{self._files.name_of(root)} may hold secrets.")
            return []
        if not root.is_dir():
            return [root] if root.is_file() else []
        documents = filter(ProjectFiles(root).allows, filter(is_document, walk(root)))
        if len(found := list(islice(documents, MAX_FILES + 1))) > MAX_FILES:
            raise UsageError(
                f"{root} has more than {MAX_FILES:,} documents.", "Index a part of it."
            )
        return found

    def _update_file(self, path: Path) -> None:
        name = self._files.name_of(path)
        old_stamp, old_digest = self._known.get(path, (None, b""))
        try:
            stamp = Stamp.of(path)
            if stamp == old_stamp:
                self.changes.unchanged += 1
            elif old_stamp and store.digest_of(path) == old_digest:  # A checkout touches files.
                self._index.restamp(path, stamp)
                self.changes.unchanged += 1
            else:
                chunks = read_chunks(path, name)
                self._index.put(path, stamp, store.digest_of(path), chunks)
                self.changes.changed += bool(old_stamp)
                self.changes.added += not old_stamp
        except UsageError as error:
            self._skip(path, str(error))
        except OSError as error:
            self._skip(path, f"Cannot read {name}: {error.strerror}.")

    def _skip(self, path: Path, reason: str) -> None:
        name = self._files.name_of(path)
        self._index.remove(path)
        self.changes.skipped[name] = reason
        self._feedback.notice(
            f"Skipped: {reason}" if name in reason else f"Skipped {name}: {reason}"
        )

    def _drop(self, path: Path) -> None:
        self._index.remove(path)
        self.changes.removed += 1


def text_to_embed(chunk: Chunk) -> str:
    """Return the chunk's text without markup, followed by its heading.

    Markup blurs the meaning, and a heading at the start makes a page's passages all look alike.
    """
    return " ".join(_MARKUP.sub(" ", f"{chunk.text}\n{chunk.heading}").split())


def _is_under(path: Path, roots: Sequence[Path]) -> bool:
    return any(path.is_relative_to(root) for root in roots)
