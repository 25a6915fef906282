"""Describes a database's tables briefly, so that a model can query them."""

import re
import sqlite3
from contextlib import closing, suppress
from functools import cache

from agentcli.base.text import one_line, plural

MAX_TABLES = 2000
_SHADOW_SUFFIXES = "data idx content docsize config segments segdir stat node parent rowid".split()


def read_tables(db: sqlite3.Connection) -> dict[str, str]:
    """Return a one-line description of each table and view, by name."""
    listed = db.execute(
        """SELECT name, sql LIKE 'CREATE VIRTUAL%' FROM sqlite_master
        WHERE type IN ('table', 'view') AND name NOT LIKE 'sqlite~_%' ESCAPE '~' LIMIT ?""",
        [MAX_TABLES],
    ).fetchall()
    virtual = (name for name, is_virtual in listed if is_virtual)
    shadows = {f"{name}_{suffix}" for name in virtual for suffix in _SHADOW_SUFFIXES}
    tables = {}
    for name in (name for name, _ in listed if name not in shadows):
        with suppress(sqlite3.OperationalError):  # a broken view, or one of an absent extension
            tables[name] = f"{_quoted(name)}({', '.join(_columns(db, name))})"
    return tables


def in_brief(tables: dict[str, str], question: str, characters: int) -> str:
    """Join the tables' descriptions into a text of about `characters` at most.

    If not all fit, those that the question mentions go first, and the rest are only named.
    """
    if len(whole := "\n".join(tables.values())) <= characters:
        return whole or "It has no tables."
    words = {word.rstrip("s") for word in re.findall(r"[^\W_]{3,}", question.lower())}

    def relevance(name: str) -> tuple[int, int]:
        texts = name.lower(), tables[name].lower()
        in_name, in_columns = (sum(word in text for word in words) for text in texts)
        return in_name, in_columns

    lines, others, room = [], [], characters * 3 // 4
    for name in sorted(tables, key=relevance, reverse=True):
        if len(tables[name]) <= room:
            lines.append(tables[name])
            room -= len(tables[name]) + 1
        else:
            others.append(_quoted(name))
    named = one_line(", ".join(others), characters // 4)
    more = f"{plural(len(others), 'more table')}, for PRAGMA table_info(NAME): {named}"
    return "\n".join([*lines, more])


def _columns(db: sqlite3.Connection, table: str) -> list[str]:
    links = db.execute('SELECT "from", "table", "to" FROM pragma_foreign_key_list(?)', [table])
    targets = {
        column: f"REFERENCES {_quoted(other)}" + (f"({_quoted(key)})" if key else "")
        for column, other, key in links
    }
    columns = db.execute("SELECT name, type FROM pragma_table_xinfo(?) WHERE hidden != 1", [table])
    return [
        f"{_quoted(name)} {targets.get(name) or kind.partition('(')[0]}".rstrip()
        for name, kind in columns
    ]


@cache
def _quoted(name: str) -> str:
    """Quote an SQL name if it needs quotes. A test query detects reserved words."""
    if re.fullmatch(r"[A-Za-z_]\w*", name):
        with closing(sqlite3.connect(":memory:")) as db, suppress(sqlite3.OperationalError):
            if db.execute(f"SELECT {name} FROM (SELECT 7 AS {name})").fetchone() == (7,):
                return name
    return '"{}"'.format(name.replace('"', '""'))
