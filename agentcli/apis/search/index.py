"""One package's documentation in SQLite, ready to be searched."""

import contextlib
import re
import sqlite3
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

from agentcli.apis.entry import Entry
from agentcli.apis.search.words import TOKENIZER, fragments, with_parts
from agentcli.base.atomic import write_atomically
from agentcli.base.cache import Cache
from agentcli.base.paths import stamp_of
from agentcli.base.text import printable

MAX_SEARCHED_TEXT = 1500
_SCHEMA = f"""
    CREATE TABLE entries (
        name, package, version, signature, text, location, kind, deprecated, replacement
    );
    CREATE TABLE facts (leaf, weight, length);
    CREATE INDEX by_leaf ON facts (leaf);
    CREATE TABLE sources (location, stamp);
    CREATE VIRTUAL TABLE words USING fts5(
        leaf, fragment, context, summary, parameters, body, content='', tokenize='{TOKENIZER}'
    );
    CREATE VIRTUAL TABLE places USING fts5vocab(words, instance);
"""


@dataclass(frozen=True)
class Item:
    entry: Entry
    weight: float = 1  # how likely it is to be wanted, whatever the question
    context: str = ""  # what its module or class is about
    gloss: str = ""  # what its module says about it


@dataclass(frozen=True)
class Contents:
    items: Iterable[Item]
    sources: Iterable[str]  # the files and folders whose change outdates the items


class Occurrence(NamedTuple):
    row: int
    field: str
    times: int
    weight: float
    length: int


class SearchIndex:
    def __init__(self, name: str, key: object, contents: Callable[[], Contents]) -> None:
        path = Cache("api-1").path(key)
        name = re.sub(r"[^A-Za-z0-9.]+", "-", name)[:100]
        self._path = path.with_name(f"{name}-{path.name[:12]}.sqlite")
        self._contents = contents
        self._db = _open_if_current(self._path) or _build(self._path, contents())

    def size(self) -> int:
        return int(self._ask("SELECT max(rowid) FROM facts")[0][0] or 0)

    def entry(self, row: int) -> Entry:
        return Entry(*self._ask("SELECT * FROM entries WHERE rowid = ?", row)[0])

    def named(self, name: str) -> list[tuple[float, Entry]]:
        """The entries whose names end in these parts, in any case, each with its weight."""
        parts = _parts(name.lower())
        rows = self._ask(
            "SELECT rowid, weight FROM facts WHERE leaf = ? ORDER BY weight DESC", parts[-1]
        )
        found = ((weight, self.entry(row)) for row, weight in rows)
        return [it for it in found if _parts(it[1].name.lower())[-len(parts) :] == parts]

    def occurrences(self, stem: str) -> list[Occurrence]:
        query = """
            SELECT doc, col, times, weight, length FROM facts JOIN (
                SELECT doc, col, count(*) AS times FROM places WHERE term = ? GROUP BY doc, col
            ) ON facts.rowid = doc
        """
        return list(map(Occurrence._make, self._ask(query, stem)))

    def _ask(self, query: str, *values: object) -> list[Any]:
        try:
            return self._db.execute(query, values).fetchall()
        except sqlite3.DatabaseError:  # Damage may lie anywhere in the file.
            self._db.close()
            self._db = _build(self._path, self._contents())
            return self._db.execute(query, values).fetchall()


def _parts(name: str) -> list[str]:
    return re.split(r"\.|::", name)


def _open_if_current(path: Path) -> sqlite3.Connection | None:
    with contextlib.suppress(sqlite3.Error), contextlib.ExitStack() as unless_current:
        db = sqlite3.connect(f"{path.as_uri()}?mode=ro&immutable=1", uri=True)
        unless_current.callback(db.close)
        if all(stamp_of(place) == stamp for place, stamp in db.execute("SELECT * FROM sources")):
            unless_current.pop_all()
            return db
    return None


def _build(path: Path, contents: Contents) -> sqlite3.Connection:
    """It is built in memory, so that a full disk or a second run cannot spoil it."""
    db = sqlite3.connect(":memory:")
    db.executescript(_SCHEMA)
    for item in contents.items:
        _add(db, item)
    stamps = ((place, stamp_of(place)) for place in contents.sources)
    db.executemany("INSERT INTO sources VALUES (?, ?)", stamps)
    db.commit()
    with contextlib.suppress(OSError):
        write_atomically(path, db.serialize())
    return db


def _add(db: sqlite3.Connection, item: Item) -> None:
    entry = item.entry
    *owners, leaf = [entry.name] if entry.kind == "readme" else _parts(entry.name)
    context = f"{with_parts(' '.join(owners))} {item.context}"
    parameters = " ".join(re.findall(r"(?:\(|, )\**(\w+)", entry.signature.partition("\n")[0])[:4])
    summary, body = f"{entry.summary} {item.gloss}", entry.text[:MAX_SEARCHED_TEXT]
    fields = with_parts(leaf), fragments(leaf), context, summary, parameters, body
    row = vars(entry) | {"location": printable(entry.location)}  # A path may not be Unicode.
    db.execute("INSERT INTO entries VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)", [*row.values()])
    db.execute("INSERT INTO facts VALUES (?, ?, ?)", [leaf.lower(), item.weight, len(body)])
    db.execute("INSERT INTO words VALUES (?, ?, ?, ?, ?, ?)", fields)
