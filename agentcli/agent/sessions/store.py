"""Saved conversations: a folder each, under a folder for their project, and a file for each turn.

A file appears whole or not at all, and no two runs write the same turn. So a crash loses only the
step under way, and concurrent runs need no lock.
"""

import json
import os
import re
import shutil
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path
from typing import Any, TypeVar

import msgspec
from msgspec import Struct

from agentcli.agent.sessions.turn import Compaction, Modes, Record, Turn, Work
from agentcli.base.atomic import write_atomically
from agentcli.base.errors import UsageError
from agentcli.base.messages import Image
from agentcli.base.paths import data_dir, project_key, undo_dir
from agentcli.base.text import one_line

T = TypeVar("T")
FORMAT_VERSION = 1
_ID = re.compile(r"[0-9a-f]{1,32}")
_TURN_FILE = re.compile(r"(\d{20}-[0-9a-f]+)\.json")
_LIST_HINT = "`agent sessions --all` lists them."


class LaterFormatError(UsageError):
    """A later release wrote the file."""


@dataclass(frozen=True)
class SessionSummary:
    id: str
    title: str
    project: str
    turns: int
    updated: str  # ISO 8601


class SessionFolder(Struct, frozen=True):
    """One conversation's files. A failed write raises `OSError`."""

    path: Path

    @property
    def id(self) -> str:
        return self.path.name

    def turn_ids(self) -> list[str]:
        names = map(_TURN_FILE.fullmatch, _names_in(self.path))
        return sorted(name[1] for name in names if name)

    def turn(self, turn_id: str) -> Turn | None:
        """Read a turn. Return `None` if its file is damaged."""
        turn = self._read(turn_id, Turn)
        return turn if turn and turn.messages and turn.id == turn_id else None

    def summary(self) -> SessionSummary:
        ids = self.turn_ids()
        first = next(self.readable_turns(ids), None)
        title, project = (
            (one_line(first.question), first.project) if first else ("(unreadable)", "")
        )
        seconds = int(ids[-1][:11]) if ids else 0  # An id starts with the time, in nanoseconds.
        return SessionSummary(
            self.id, title, project, len(ids), datetime.fromtimestamp(seconds, UTC).isoformat()
        )

    def readable_turns(self, ids: Iterable[str]) -> Iterator[Turn]:
        """Yield these turns, skipping damaged ones. Stop at one that a later release saved."""
        with suppress(LaterFormatError):
            yield from filter(None, map(self.turn, ids))

    def compaction(self) -> Compaction:
        return self._read("compaction", Compaction) or Compaction()

    def modes(self) -> Modes:
        return self._read("modes", Modes) or Modes()

    def work(self) -> Work:
        return self._read("work", Work) or Work()

    def write(self, record: Record, hide: Callable[[object, str], str]) -> None:
        """`hide` takes the secrets out of a text, given the role of its message."""
        data_dir().mkdir(parents=True, exist_ok=True)
        for folder in (_root(), self.path.parent, self.path):
            folder.mkdir(mode=0o700, exist_ok=True)
        fields = msgspec.to_builtins(record)
        if isinstance(record, Turn):  # A draft or a command would be spoilt by a placeholder.
            fields = _without_secrets(fields, hide, None)
        text = json.dumps({"format": FORMAT_VERSION} | fields, indent=1)
        name = record.id if isinstance(record, Turn) else type(record).__name__.lower()
        write_atomically(self._file(name), text.encode())

    def remove(self, turn: Turn) -> None:
        self._file(turn.id).unlink(missing_ok=True)
        with suppress(OSError):  # Only an empty folder goes.
            self.path.rmdir()

    def undo_file(self, turn: Turn) -> Path:
        """Return where format 1 keeps the undo record of a turn."""
        return self._file(f"undo/{turn.id}")

    def delete(self) -> None:
        """Delete the conversation, with the old lines that its turns' undo records hold."""
        for turn_id in self.turn_ids():
            for record in undo_dir().glob(f"*/{turn_id}.json"):
                record.unlink()
        shutil.rmtree(self.path)

    def _file(self, name: str) -> Path:
        return self.path / f"{name}.json"

    def _read(self, name: str, record_type: type[T]) -> T | None:
        try:
            record = json.loads(self._file(name).read_bytes())
            if record["format"] > FORMAT_VERSION:
                cause = f"The conversation {self.id} was saved by a later release."
                raise LaterFormatError(cause, "Upgrade agentcli.")
            return msgspec.convert(record, record_type)
        except (OSError, ValueError, KeyError, TypeError, RecursionError):
            return None


def new_folder(project: Path) -> SessionFolder:
    """Choose a folder for a new conversation. The first write creates it."""
    return SessionFolder(_project_dir(project) / os.urandom(4).hex())


def saved(project: Path | None) -> list[SessionFolder]:
    """Return the conversations of one project, or of all projects, the latest first."""
    dated = [(ids[-1], folder) for folder in folders(project) if (ids := folder.turn_ids())]
    return [folder for _, folder in sorted(dated, key=lambda pair: pair[0], reverse=True)]


def latest(project: Path) -> SessionFolder:
    """Return the project's latest conversation. Raise `UsageError` if it has none."""
    if found := saved(project):
        return found[0]
    raise UsageError("This project has no saved conversation.", _LIST_HINT)


def named(written: str) -> SessionFolder:
    """Return the conversation with this id, or the only one whose id starts with it."""
    start = written.strip().lower()
    candidates = folders(None) if _ID.fullmatch(start) else ()
    found = [folder for folder in candidates if folder.id.startswith(start)]
    if not found:
        raise UsageError(f"There is no conversation {written!r}.", _LIST_HINT)
    if len(found) > 1:
        raise UsageError(f"Several conversations start with {start}.", "Give more of the id.")
    return found[0]


def past_questions(project: Path) -> Iterator[str]:
    """Yield the project's saved questions, the latest first.

    They are the REPL's input history, so deleting a conversation also deletes its part of that.
    """
    for folder in saved(project):
        yield from (turn.question for turn in folder.readable_turns(folder.turn_ids()[::-1]))


def folders(project: Path | None) -> Iterator[SessionFolder]:
    """Yield the conversation folders of one project, or of all projects, in no fixed order."""
    parents = (
        [_project_dir(project)] if project else [_root() / name for name in _names_in(_root())]
    )
    for parent in parents:
        yield from (
            SessionFolder(parent / name) for name in _names_in(parent) if _ID.fullmatch(name)
        )


def _without_secrets(value: Any, hide: Callable[[object, str], str], role: object) -> Any:
    """Hide the secrets in every text of a record."""
    if isinstance(value, str):
        return hide(role, value)
    if isinstance(value, list | tuple):
        return type(value)(_without_secrets(item, hide, role) for item in value)
    if not isinstance(value, dict) or value.keys() == set(Image.__struct_fields__):
        return value
    role = "assistant" if value.get("role") == "assistant" else role
    hidden = {name: _without_secrets(item, hide, role) for name, item in value.items()}
    if hidden.get("verbatim") != value.get("verbatim"):  # Its service would refuse a changed one.
        hidden["verbatim"] = None
    return hidden


def _root() -> Path:
    return data_dir() / "sessions"


def _project_dir(project: Path) -> Path:
    return _root() / project_key(project)


def _names_in(folder: Path) -> list[str]:
    try:
        return os.listdir(folder)  # noqa: PTH208 - a Path for each of thousands is slow
    except OSError:  # An unreadable data folder must not stop an answer.
        return []
