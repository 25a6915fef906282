"""A connection that cannot write: SQLite opens the file read-only, and vets each action."""

import os
import sqlite3
from pathlib import Path

from agentcli.base.text import MEGABYTE

MAX_VALUE_BYTES = 50 * MEGABYTE
MAX_MEMORY_BYTES = 500 * MEGABYTE
BUSY_SECONDS = 5
_READING = (sqlite3.SQLITE_SELECT, sqlite3.SQLITE_READ, sqlite3.SQLITE_RECURSIVE)
_UNSAFE_FUNCTIONS = ("load_extension", "fts3_tokenizer")
_DESCRIBING_PRAGMAS = frozenset(
    """table_info table_xinfo table_list index_list index_info index_xinfo foreign_key_list
    data_version""".split()
)


def connect(path: Path) -> sqlite3.Connection:
    """Open the database for reading only, with limits on memory and on the size of a value."""
    address = f"{path.as_uri()}?mode=ro{'&immutable=1' if _is_immutable(path) else ''}"
    db = sqlite3.connect(
        address, BUSY_SECONDS, uri=True, isolation_level=None, check_same_thread=False
    )
    db.text_factory = lambda data: data.decode(errors="replace")
    db.setlimit(sqlite3.SQLITE_LIMIT_LENGTH, MAX_VALUE_BYTES)
    db.setlimit(sqlite3.SQLITE_LIMIT_ATTACHED, 0)
    db.execute(f"PRAGMA hard_heap_limit = {MAX_MEMORY_BYTES}")  # for all connections together
    db.set_authorizer(_authorise)
    return db


def _is_immutable(path: Path) -> bool:
    """Return whether the database is in a read-only folder and has no WAL or journal file.

    SQLite can open a WAL database in such a folder only if told that it is immutable.
    """
    is_in_use = any(Path(f"{path}-{suffix}").exists() for suffix in ("wal", "journal"))
    return not is_in_use and not os.access(path.parent, os.W_OK)


def _authorise(action: int, first: str | None, second: str | None, *_: str | None) -> int:
    """Allow the actions that only read, and deny all others. SQLite calls this for each one."""
    is_allowed = (
        action in _READING
        or (action == sqlite3.SQLITE_FUNCTION and (second or "").lower() not in _UNSAFE_FUNCTIONS)
        or (action == sqlite3.SQLITE_PRAGMA and (first or "").lower() in _DESCRIBING_PRAGMAS)
        # SQLite asks this of itself before it reads a virtual table, such as json_each or FTS5.
        or (action == sqlite3.SQLITE_UPDATE and first == "sqlite_master")
    )
    return sqlite3.SQLITE_OK if is_allowed else sqlite3.SQLITE_DENY
