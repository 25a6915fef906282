"""One package's documentation in SQLite, ready to be searched."""

import contextlib
import re
import sqlite3
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple

from agentcli.apis.entry import Entry
from agentcli.apis.search.words import TOKENIZER, fragments, split_names, with_parts
from agentcli.base.atomic import write_atomically
from agentcli.base.cache import Cache
from agentcli.base.paths import file_stamp
from agentcli.base.text import printable

MAX_SEARCHED_TEXT = 30_000
PART_LENGTH = 1000  # A long docstring is searched in parts, or its length would hide each of them.
LEADING_PARAMETERS = 4
_CALLED = re.compile(r"\b(\w++)\(")
_SCHEMA = f"""
    CREATE TABLE entries (
        name, package, version, signature, text, location, kind, deprecated, replacement
    );
    CREATE INDEX by_location ON entries (location);
    CREATE TABLE facts (leaf, weight, fame, length, entry, start, stop);
    CREATE INDEX by_leaf ON facts (leaf);
    CREATE TABLE files (location PRIMARY KEY, role, text);
    CREATE TABLE sources (location, stamp);
    CREATE VIRTUAL TABLE words USING fts5(
        leaf, fragment, context, summary, parameters, body, passage,
        content='', tokenize='{TOKENIZER}'
    );
    CREATE VIRTUAL TABLE places USING fts5vocab(words, instance);
"""


@dataclass(frozen=True)
class Item:
    """An entry to index, with the extra facts that rank it."""

    entry: Entry
    weight: float = 1  # how likely it is to be wanted, whatever the question
    context: str = ""  # what its module or class is about
    gloss: str = ""  # what its module says about it
    fame: int = 0  # how often other people's code calls it


class File(NamedTuple):
    """A whole text that is kept beside the entries, and not searched."""

    location: str
    role: str
    text: str


@dataclass(frozen=True)
class Contents:
    """The items of an index, and the files and folders that they were read from."""

    items: Iterable[Item]
    sources: Iterable[str]  # The index is rebuilt when one of these paths changes.
    files: Iterable[File] = ()


class Facts(NamedTuple):
    """What ranks a row, and which part of which entry's text it stands for."""

    weight: float
    fame: int
    entry: int
    start: int
    stop: int


class Occurrence(NamedTuple):
    """How often a word appears in one field of one entry."""

    row: int
    field: str
    times: int
    weight: float
    length: int


class SearchIndex:
    """A cached full-text index. It calls `contents` only when it must be built or rebuilt."""

    def __init__(self, name: str, key: object, contents: Callable[[], Contents]) -> None:
        path = Cache("api-7").path(key)
        name = re.sub(r"[^A-Za-z0-9.]+", "-", name)[:100]
        self._path = path.with_name(f"{name}-{path.name[:12]}.sqlite")
        self._contents = contents
        self._db = _open_if_current(self._path) or _build(self._path, contents())

    def size(self) -> int:
        return int(self._query("SELECT max(rowid) FROM facts")[0][0] or 0)

    def entry(self, row: int) -> Entry:
        query = "SELECT entries.* FROM entries JOIN facts ON entries.rowid = entry"
        return Entry(*self._query(f"{query} WHERE facts.rowid = ?", row)[0])

    def facts(self, row: int) -> Facts:
        query = "SELECT weight, fame, entry, start, stop FROM facts WHERE rowid = ?"
        return Facts(*self._query(query, row)[0])

    def named(self, name: str) -> list[tuple[float, Entry]]:
        """Return the weight and entry of each name that ends in `name`, ignoring case."""
        parts = _parts(name.lower())
        found = ((weight, self.entry(row)) for row, weight in self.rows_named(parts[-1]))
        return [
            (weight, entry)
            for weight, entry in found
            if _parts(entry.name.lower())[-len(parts) :] == parts
        ]

    def rows_named(self, leaf: str) -> list[tuple[int, float]]:
        """Return the row and weight of each name with this last part, the heaviest first."""
        query = "SELECT rowid, weight FROM facts WHERE leaf = ? ORDER BY weight DESC"
        return self._query(query, leaf.lower())

    def foremost(self, count: int) -> list[int]:
        """Return the rows of the names that are most likely to be wanted."""
        query = (
            "SELECT rowid FROM facts WHERE leaf NOT NULL ORDER BY fame DESC, weight DESC LIMIT ?"
        )
        return [row for (row,) in self._query(query, count)]

    def using(self, name: str, count: int) -> list[Entry]:
        """Return entries whose code may use a name, those of most weight first."""
        query = """
            SELECT words.rowid FROM words JOIN facts ON facts.rowid = words.rowid
            WHERE words.parameters MATCH ? ORDER BY weight DESC, length LIMIT ?
        """
        return [self.entry(row) for (row,) in self._query(query, _phrase(name), count)]

    def has_word(self, word: str) -> bool:
        """Return whether several entries have this very word, and not just its stem."""
        query = "SELECT rowid FROM words WHERE words MATCH ? LIMIT 200"
        entries = (self.entry(row) for (row,) in self._query(query, _phrase(word)))
        exact = re.compile(rf"(?<![a-z]){re.escape(word)}(?![a-z])", re.IGNORECASE)
        return bool(
            list(islice((it for it in entries if exact.search(f"{it.name} {it.text}")), 2))[1:]
        )

    def following(self, location: str, count: int) -> list[Entry]:
        """Return the entries that were added after the one at a location."""
        query = """
            SELECT * FROM entries WHERE rowid > (SELECT rowid FROM entries WHERE location = ?)
            LIMIT ?
        """
        return [Entry(*row) for row in self._query(query, location, count)]

    def file(self, location: str) -> File | None:
        rows = self._query("SELECT * FROM files WHERE location = ?", location)
        return File(*rows[0]) if rows else None

    def files_with(self, text: str, role: str) -> list[File]:
        query = "SELECT * FROM files WHERE role = ? AND instr(text, ?)"
        return list(map(File._make, self._query(query, role, text)))

    def occurrences(self, stem: str) -> list[Occurrence]:
        query = """
            SELECT doc, col, times, weight, length FROM facts JOIN (
                SELECT doc, col, count(*) AS times FROM places WHERE term = ? GROUP BY doc, col
            ) ON facts.rowid = doc
        """
        return list(map(Occurrence._make, self._query(query, stem)))

    def _query(self, query: str, *values: object) -> list[Any]:
        try:
            return self._db.execute(query, values).fetchall()
        except sqlite3.DatabaseError:  # The file is damaged, so rebuild it.
            self._db.close()
            self._db = _build(self._path, self._contents())
            return self._db.execute(query, values).fetchall()


def _phrase(text: str) -> str:
    """Quote a text, so that the search takes none of it for an operator."""
    return '"{}"'.format(text.replace('"', '""'))


def _parts(name: str) -> list[str]:
    return re.split(r"\.|::", name)


def _open_if_current(path: Path) -> sqlite3.Connection | None:
    """Open a stored index, or return `None` if it is missing, damaged or out of date."""
    with contextlib.suppress(sqlite3.Error), contextlib.ExitStack() as cleanup:
        db = sqlite3.connect(f"{path.as_uri()}?mode=ro&immutable=1", uri=True)
        cleanup.callback(db.close)
        if all(
            file_stamp(location) == stamp for location, stamp in db.execute("SELECT * FROM sources")
        ):
            cleanup.pop_all()
            return db
    return None


def _build(path: Path, contents: Contents) -> sqlite3.Connection:
    """Build an index and try to save it.

    It is built in memory, so that a full disk or a second run cannot damage it.
    """
    db = sqlite3.connect(":memory:")
    db.executescript(_SCHEMA)
    for item in contents.items:
        _add(db, item)
    db.executemany("INSERT OR IGNORE INTO files VALUES (?, ?, ?)", contents.files)
    stamps = ((location, file_stamp(location)) for location in contents.sources)
    db.executemany("INSERT INTO sources VALUES (?, ?)", stamps)
    db.commit()
    with contextlib.suppress(OSError):
        write_atomically(path, db.serialize())
    return db


def _add(db: sqlite3.Connection, item: Item) -> None:
    entry, is_api = item.entry, item.entry.kind == "api"
    row = vars(entry) | {"location": printable(entry.location)}  # A path may not be Unicode.
    added = db.execute("INSERT INTO entries VALUES (?,?,?,?,?,?,?,?,?)", [*row.values()][:9])
    *owners, leaf = _parts(entry.name) if is_api else entry.name.split(" > ")
    context = f"{with_parts(' '.join(owners))} {item.context}"
    parameters = re.findall(r"(?:\(|, )\**(\w+)", entry.signature.partition("\n")[0])
    for start, stop in _spans(entry.text) if is_api else [(0, MAX_SEARCHED_TEXT)]:
        text = entry.text[start:stop]
        called = dict.fromkeys(_CALLED.findall(text))
        body = " ".join([text, *(split_names(name) for name in called if not name.islower())])
        if not is_api:
            fields = with_parts(leaf), "", context, "", " ".join(called), "", body
        elif start:
            fields = "", "", f"{context} {with_parts(leaf)}", "", "", "", body
        else:
            body = " ".join([body, *parameters[LEADING_PARAMETERS:]])
            summary, names = f"{entry.summary} {item.gloss}", parameters[:LEADING_PARAMETERS]
            fields = with_parts(leaf), fragments(leaf), context, summary, " ".join(names), body, ""
        key = None if start or not is_api else leaf.lower()
        facts = key, item.weight, item.fame, len(body), added.lastrowid, start, stop
        db.execute("INSERT INTO facts VALUES (?, ?, ?, ?, ?, ?, ?)", facts)
        db.execute("INSERT INTO words VALUES (?, ?, ?, ?, ?, ?, ?)", fields)


def _spans(text: str) -> Iterator[tuple[int, int]]:
    """Yield parts of the text that end where a paragraph does."""
    start = 0
    while PART_LENGTH < (stop := text.find("\n\n", start + PART_LENGTH)) < MAX_SEARCHED_TEXT:
        yield start, stop
        start = stop
    yield start, MAX_SEARCHED_TEXT
