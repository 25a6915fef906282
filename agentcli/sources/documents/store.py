"""A project's index: one SQLite file, kept outside the project so that no clone can bring one."""

import hashlib
import os
import sqlite3
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import dataclass
from pathlib import Path

from msgspec import Struct

from agentcli.base.errors import UsageError
from agentcli.base.paths import data_dir, project_key
from agentcli.sources.documents.chunks import Chunk

FORMAT_VERSION = 1
BUSY_SECONDS = 30
_VECTORS_AT_ONCE = 2048
# Paths are bytes, since a file's name need not be valid text.
_SCHEMA = f"""
    PRAGMA auto_vacuum = FULL;
    BEGIN;
    CREATE TABLE facts (name TEXT PRIMARY KEY, value BLOB);
    CREATE TABLE roots (path BLOB PRIMARY KEY);
    CREATE TABLE files (
        id INTEGER PRIMARY KEY, path BLOB UNIQUE, size INTEGER, changed INTEGER, digest BLOB);
    CREATE TABLE chunks (
        id INTEGER PRIMARY KEY AUTOINCREMENT, file INTEGER REFERENCES files ON DELETE CASCADE,
        heading TEXT, text TEXT, place INTEGER);
    CREATE INDEX chunks_by_file ON chunks (file);
    CREATE TABLE vectors (
        chunk INTEGER PRIMARY KEY REFERENCES chunks ON DELETE CASCADE, vector BLOB);
    CREATE VIRTUAL TABLE words USING fts5(
        heading, text, content=chunks, content_rowid=id, tokenize='porter unicode61');
    CREATE TRIGGER chunk_added AFTER INSERT ON chunks BEGIN
        INSERT INTO words (rowid, heading, text) VALUES (new.id, new.heading, new.text); END;
    CREATE TRIGGER chunk_removed AFTER DELETE ON chunks BEGIN
        INSERT INTO words (words, rowid, heading, text)
        VALUES ('delete', old.id, old.heading, old.text); END;
    PRAGMA user_version = {FORMAT_VERSION};
"""


class Stamp(Struct, frozen=True):
    """A file's size and modification time, which show a change without reading the file."""

    size: int
    changed: int

    @classmethod
    def of(cls, path: Path) -> "Stamp":
        status = path.stat()
        return cls(status.st_size, status.st_mtime_ns)


@dataclass(frozen=True)
class IndexSummary:
    project: str
    paths: list[str]
    files: int
    chunks: int
    embedded: int
    model: str | None
    size: int  # in bytes


def path_for(project: Path) -> Path:
    return data_dir() / "indexes" / f"{project_key(project)}.sqlite"


def every_path() -> list[Path]:
    """Return the index files of all projects."""
    return sorted((data_dir() / "indexes").glob("*.sqlite"))


def exists(project: Path) -> bool:
    return os.path.exists(path_for(project))  # noqa: PTH110 - pathlib's raises in a closed home


def delete(project: Path) -> None:
    for suffix in (".sqlite", ".sqlite-journal"):
        path_for(project).with_suffix(suffix).unlink(missing_ok=True)


@contextmanager
def opened_or_new(project: Path) -> Iterator["Store"]:
    """Open the project's index, creating it if needed. Delete it afterwards if it is empty.

    The caller must hold the writer's lock.
    """
    if not exists(project):
        _create(project)
    is_empty = False
    try:
        with opened(path_for(project)) as index:
            try:
                yield index
            finally:
                is_empty = not index.summary().files
    finally:
        if is_empty:
            delete(project)


def _create(project: Path) -> None:
    """Create an empty index atomically. Only the user can read it."""
    path = path_for(project)
    draft = path.with_suffix(".new")
    draft.unlink(missing_ok=True)
    draft.touch(mode=0o600)
    with _as_our_errors(path), closing(sqlite3.connect(draft)) as db, db:
        db.executescript(_SCHEMA)
        db.execute("INSERT INTO facts VALUES ('project', ?)", [os.fsencode(project)])
    draft.replace(path)


@contextmanager
def opened(path: Path) -> Iterator["Store"]:
    """Open an existing index. Changes that are not committed by the end are dropped."""
    address = f"{path.as_uri()}?mode=rw"
    with _as_our_errors(path), closing(sqlite3.connect(address, BUSY_SECONDS, uri=True)) as db:
        if db.execute("PRAGMA user_version").fetchone()[0] > FORMAT_VERSION:
            raise UsageError("The index was made by a later release.", "Upgrade agentcli.")
        db.execute("PRAGMA foreign_keys = ON")
        yield Store(db, path)


@contextmanager
def _as_our_errors(path: Path) -> Iterator[None]:
    """Turn SQLite's errors into a `UsageError` with a hint."""
    try:
        yield
    except sqlite3.DatabaseError as error:
        is_damaged = error.sqlite_errorname.endswith(("CORRUPT", "NOTADB", "_ERROR", "_VTAB"))
        hint = "`agent index --remove` deletes it." if is_damaged else "Check the disk, and retry."
        raise UsageError(f"The index {path} cannot be used: {error}.", hint) from error


class Store:
    """An open index: its files, their chunks, and the chunks' keywords and vectors."""

    def __init__(self, db: sqlite3.Connection, path: Path) -> None:
        self._db = db
        self._path = path

    def commit(self) -> None:
        self._db.commit()

    def summary(self) -> IndexSummary:
        files, chunks, vectors = map(self._count, ("files", "chunks", "vectors"))
        project, model = os.fsdecode(self._fact("project")), self._fact("model").decode()
        roots, size = [str(root) for root in self.roots()], self._path.stat().st_size
        return IndexSummary(project, roots, files, chunks, vectors, model or None, size)

    def roots(self) -> list[Path]:
        """Return the files and folders that the user asked to index."""
        return [_path(row[0]) for row in self._db.execute("SELECT path FROM roots ORDER BY path")]

    def set_roots(self, roots: Iterable[Path]) -> None:
        self._db.execute("DELETE FROM roots")
        rows = ([bytes(root)] for root in set(roots))
        self._db.executemany("INSERT INTO roots VALUES (?)", rows)

    def files(self) -> dict[Path, tuple[Stamp, bytes]]:
        """Return the stamp and the content digest of each indexed file."""
        rows = self._db.execute("SELECT path, size, changed, digest FROM files")
        return {_path(path): (Stamp(size, changed), digest) for path, size, changed, digest in rows}

    def put(self, path: Path, stamp: Stamp, digest: bytes, chunks: Iterable[Chunk]) -> None:
        """Store a file and its chunks, replacing any earlier version."""
        self.remove(path)
        row = bytes(path), stamp.size, stamp.changed, digest
        file = self._db.execute("INSERT INTO files VALUES (NULL, ?, ?, ?, ?)", row).lastrowid
        rows = ((file, chunk.heading, chunk.text, chunk.place) for chunk in chunks)
        self._db.executemany("INSERT INTO chunks VALUES (NULL, ?, ?, ?, ?)", rows)

    def restamp(self, path: Path, stamp: Stamp) -> None:
        """Record a new modification time for a file whose content has not changed."""
        self._db.execute(
            "UPDATE files SET changed = ? WHERE path = ?", (stamp.changed, bytes(path))
        )

    def remove(self, path: Path) -> None:
        self._db.execute("DELETE FROM files WHERE path = ?", [bytes(path)])

    def chunk(self, number: int) -> tuple[Chunk, Path, Stamp]:
        """Return a chunk by its number, with the path and the stamp of its file."""
        heading, text, place, path, size, changed = self._db.execute(
            """SELECT heading, text, place, path, size, changed
            FROM chunks JOIN files ON files.id = file WHERE chunks.id = ?""",
            [number],
        ).fetchone()
        return Chunk(heading, text, place), _path(path), Stamp(size, changed)

    @property
    def fingerprint(self) -> bytes:
        """The fingerprint of the model that made the vectors, or b"" if there is none."""
        return self._fact("fingerprint")

    def start_vectors(self, model: str, fingerprint: bytes) -> None:
        """Delete all vectors, and record the model that will make the new ones."""
        self._db.execute("DELETE FROM vectors")
        facts = ("model", model.encode()), ("fingerprint", fingerprint)
        self._db.executemany("INSERT OR REPLACE INTO facts VALUES (?, ?)", facts)

    def count_unembedded(self) -> int:
        return self._count("chunks") - self._count("vectors")

    def unembedded(self, count: int) -> dict[int, Chunk]:
        """Return the next `count` chunks that have no vector, by number.

        Numbers only rise and are embedded in order, so these chunks follow the last vector.
        """
        rows = self._db.execute(
            """SELECT id, heading, text, place FROM chunks
            WHERE id > (SELECT coalesce(max(chunk), 0) FROM vectors) ORDER BY id LIMIT ?""",
            [count],
        )
        return {number: Chunk(*fields) for number, *fields in rows}

    def add_vectors(self, vectors: Iterable[tuple[int, bytes]]) -> None:
        self._db.executemany("INSERT INTO vectors VALUES (?, ?)", vectors)

    def vectors(self) -> Iterator[tuple[Sequence[int], Sequence[bytes]]]:
        """Yield chunk numbers and their vectors in batches, so that memory use stays flat."""
        rows = self._db.execute("SELECT chunk, vector FROM vectors")
        while part := rows.fetchmany(_VECTORS_AT_ONCE):
            numbers, vectors = zip(*part, strict=True)
            yield numbers, vectors

    def matches(self, words: Sequence[str], count: int) -> dict[int, float]:
        """Return the BM25 scores of the best `count` chunks that have any of the words."""
        query = "SELECT rowid, -rank FROM words WHERE words MATCH ? ORDER BY rank LIMIT ?"
        return dict(self._db.execute(query, (_any_of(words), count))) if words else {}

    def has_word(self, number: int, word: str) -> bool:
        query = "SELECT 1 FROM words WHERE words MATCH ? AND rowid = ?"
        return bool(self._db.execute(query, (_any_of([word]), number)).fetchone())

    def begin_reading(self) -> None:
        """Start a transaction, so that later reads see one state while another run indexes."""
        self._db.execute("BEGIN")

    def _count(self, table: str) -> int:
        return int(self._db.execute(f"SELECT count(*) FROM {table}").fetchone()[0])

    def _fact(self, name: str) -> bytes:
        row = self._db.execute("SELECT value FROM facts WHERE name = ?", [name]).fetchone()
        return bytes(row[0]) if row else b""


def digest_of(path: Path) -> bytes:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").digest()


def _path(stored: bytes) -> Path:
    return Path(os.fsdecode(stored))


def _any_of(words: Sequence[str]) -> str:
    """Return an FTS5 query for any of the words, quoted so that none is read as an operator."""
    return " OR ".join('"{}"'.format(word.replace('"', '""')) for word in words)
