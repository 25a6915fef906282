"""Running a model's query, within limits of rows, bytes and time."""

import sqlite3
from collections.abc import Callable
from contextlib import closing, suppress
from pathlib import Path
from typing import TypeVar

from agentcli.base.errors import UsageError
from agentcli.base.text import one_line, plural, printable
from agentcli.base.threads import Task
from agentcli.sources.database.connection import connect
from agentcli.sources.database.schema import in_brief, read_tables

T = TypeVar("T")
MAX_ROWS = 50
MAX_CHARACTERS = 4000
MAX_CELL_CHARACTERS = 300
MAX_SQL_CHARACTERS = 10_000
MAX_SECONDS = 10
SCHEMA_CHARACTERS = 2000


class Database:
    """A SQLite file that a model may query but not change."""

    def __init__(self, path: Path, name: str) -> None:
        self.name = name
        self._path = path
        if not path.is_file():
            raise UsageError(f"There is no database file {name}.", "Check the path.")
        try:
            self._tables = self._run(read_tables)
        except sqlite3.Error as error:
            is_busy = error.sqlite_errorname.startswith("SQLITE_BUSY")
            hint = "Try again when its writer is done." if is_busy else "Give a SQLite file."
            raise UsageError(f"{name} cannot be read: {error}.", hint) from error

    def schema(self, question: str = "") -> str:
        """Describe the tables briefly. If not all fit, prefer those that the question mentions."""
        return printable(in_brief(self._tables, question, SCHEMA_CHARACTERS))

    def query(self, sql: str) -> str:
        """Run a read-only query and return its rows as text, cut to the size limits."""
        if len(sql) > MAX_SQL_CHARACTERS:
            raise UsageError(f"The query is longer than {MAX_SQL_CHARACTERS:,} characters.")
        try:
            return self._run(lambda db: _as_text(db.execute(sql)))
        except (sqlite3.Error, MemoryError) as error:
            cause = str(error).rstrip(".") or "The query needs too much memory"
            if "authoriz" in cause or "readonly" in cause:
                raise UsageError("The database is read-only.", "Use SELECT.") from error
            hint = f"The tables:\n{self.schema(sql)}" if cause.startswith("no such") else ""
            raise UsageError(f"{cause}.", hint) from error

    def _run(self, work: Callable[[sqlite3.Connection], T]) -> T:
        """Run `work` on a new connection, in a thread so that a timeout or Ctrl-C can stop it."""
        db = connect(self._path)

        def work_and_close() -> T:
            with closing(db):
                return work(db)

        try:
            return Task(work_and_close).result(MAX_SECONDS)
        except TimeoutError:
            raise UsageError(f"The query was stopped after {MAX_SECONDS} s.") from None
        finally:
            with suppress(sqlite3.ProgrammingError):  # It has finished.
                db.interrupt()


def _as_text(cursor: sqlite3.Cursor) -> str:
    header = one_line(" | ".join(column[0] for column in cursor.description or ()), MAX_CHARACTERS)
    lines: list[str] = []
    characters_left = MAX_CHARACTERS
    for row in cursor:
        line = " | ".join(map(_cell, row))
        if len(lines) == MAX_ROWS or (lines and len(line) > characters_left):
            return "\n".join([header, *lines, f"[Cut after {plural(len(lines), 'row')}.]"])
        lines.append(_shortened(line, characters_left))
        characters_left -= len(line)
    return "\n".join([header, *lines]) if lines else "No rows."


def _cell(value: object) -> str:
    if isinstance(value, bytes):
        return f"[blob of {plural(len(value), 'byte')}]"
    if isinstance(value, float):
        return f"{value:.15g}"  # as SQLite itself prints it
    text = "NULL" if value is None else _shortened(str(value), MAX_CELL_CHARACTERS)
    return text.replace("\n", "\\n").replace("|", "\\|")


def _shortened(text: str, length: int) -> str:
    return text if len(text) <= length else f"{text[:length]}[cut from {len(text):,} characters]"
