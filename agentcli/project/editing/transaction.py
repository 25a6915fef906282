"""Changes many files as one: afterwards, all of them have changed or none has.

1. The journal is written, with the old and the new content of every path.
2. The paths are changed.
3. The undo record is written, or for an undo, deleted. This is the commit.
4. The journal is deleted.

A journal that is left over is settled by `recover`: without the commit, the old contents go back.
"""

import json
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from itertools import zip_longest
from pathlib import Path

import msgspec
from msgspec import Struct

from agentcli.base.atomic import remove_temporary_files, write_atomically
from agentcli.base.errors import UsageError
from agentcli.base.feedback import Feedback
from agentcli.base.locks import exclusively
from agentcli.base.paths import journals_dir, project_key
from agentcli.base.text import listed
from agentcli.project.editing.content import Content, content_at, put, remove
from agentcli.project.editing.saved import FileEdit

FORMAT_VERSION = 1
_DISK_HINT = "Check the disk and its permissions."


class HalfMadeError(UsageError):
    """A change could be neither finished nor taken back. Its journal stays."""


class _Step(Struct, frozen=True):
    path: str
    name: str
    old: Content
    new: Content


class _Journal(Struct):
    """A stored format: a later release may be the one that finds it."""

    root: str
    record: str  # the path of the undo record
    is_undo: bool
    steps: list[_Step]
    format: int = FORMAT_VERSION

    @property
    def is_committed(self) -> bool:
        return Path(self.record).exists() != self.is_undo


def commit(
    root: Path, edits: Sequence[FileEdit], record: Path, data: bytes | None, feedback: Feedback
) -> None:
    """Make the edits, and write `data` to the undo record, or delete that if it is `None`.

    Raise `UsageError` if they cannot all be made.
    """
    file = journals_dir() / f"{project_key(root)}.json"
    steps = [_Step(str(e.before.path), e.name, e.before.content, e.after.content) for e in edits]
    journal = _Journal(str(root), str(record), data is None, steps)
    with _keeping_the_journal(), _lock(file, feedback):
        _settle(file, feedback)
        for edit in edits:
            edit.require_unchanged()
        try:
            write_atomically(file, _encoded(journal), is_durable=True)
            _apply(steps)
            if data is None:
                record.unlink()
            else:
                write_atomically(record, data, is_durable=True)
        finally:
            _settle(file, feedback, journal)


def recover(feedback: Feedback) -> None:
    """Settle the changes that earlier runs left unfinished, in any project."""
    for file in journals_dir().glob("*.json"):
        try:
            with _keeping_the_journal(), _lock(file, feedback):
                _settle(file, feedback)
        except UsageError as error:
            feedback.notice(str(error))


@contextmanager
def _lock(journal: Path, feedback: Feedback) -> Iterator[None]:
    with exclusively(journal.with_suffix(".lock"), "writing to the project", feedback):
        yield


@contextmanager
def _keeping_the_journal() -> Iterator[None]:
    try:
        yield
    except OSError as error:
        cause = f"Cannot keep the files' old contents in {journals_dir().parent}: {error.strerror}."
        hint = "Free some space, or set AGENTCLI_HOME to a writable folder."
        raise UsageError(cause, hint) from error


def _apply(steps: Sequence[_Step]) -> None:
    """Remove from the inside out, and then write from the outside in.

    Going back retraces these states, so it needs no more of the disk than was there.
    """
    ordered = sorted(steps, key=lambda step: Path(step.path).parts)
    try:
        for step in reversed(ordered):
            if step.old.kind not in ("nothing", step.new.kind):
                remove(Path(step.path))
        for step in ordered:
            if step.new.kind != "nothing":
                put(Path(step.path), step.new)
    except OSError as error:
        raise UsageError(f"Cannot write {step.name}: {error.strerror}.", _DISK_HINT) from error


def _settle(file: Path, feedback: Feedback, own: _Journal | None = None) -> None:
    """Take back the journal's steps unless they were committed, and delete it."""
    if not file.exists():
        return
    journal = own or _read(file)
    if not journal.is_committed:
        left = _roll_back(journal)
        if left:
            folder = _rescue(left, file)
            names = listed([step.name for step in left], 5)
            feedback.notice(f"Changed since, and left: {names}. The old contents are in {folder}.")
        if not own:
            feedback.notice(f"A change of {journal.root} was cut short, and is now taken back.")
    file.unlink()


def _roll_back(journal: _Journal) -> list[_Step]:
    """Put the old contents back. Return the steps whose files someone else has changed since."""
    back, left = [], []
    try:
        Path(journal.root).stat()  # Its disk may not be mounted.
        for folder in {Path(each.path).parent for each in journal.steps} | {
            Path(journal.record).parent
        }:
            remove_temporary_files(folder)
        for step in journal.steps:
            now = content_at(Path(step.path), step.name)
            if not _is_our_work(now, step):
                left.append(step)
            elif now != step.old:
                back.append(_Step(step.path, step.name, now, step.old))
        _apply(back)
    except (OSError, UsageError) as error:
        cause = error.message if isinstance(error, UsageError) else f"{error.strerror}."
        raise HalfMadeError(
            f"A change of {journal.root} is half made, and cannot be taken back yet. {cause}",
            f"{_DISK_HINT} The next `agent` command tries again.",
        ) from error
    return left


def _is_our_work(now: Content, step: _Step) -> bool:
    """Return whether the step, or taking it back, can have left this content at some moment."""
    old, new = step.old, step.new
    if now.matches(old) or now.matches(new):
        return True
    if now.kind == "nothing":
        return not old.kind == new.kind == "file"
    # A file with several names is written in place, so a kill can leave parts of both.
    is_whole = now.kind == "file" and len(now.data) >= min(len(old.data), len(new.data))
    bytes_ = zip_longest(now.data, old.data, new.data)
    return is_whole and all(byte in (None, *ours) for byte, *ours in bytes_)


def _rescue(steps: Sequence[_Step], journal: Path) -> Path:
    """Save old contents that cannot go back, since the journal has the only copy."""
    folder = journal.parent.parent / "rescued" / f"{journal.stem}-{journal.stat().st_mtime_ns}"
    for step in steps:
        if step.old.kind == "file":
            write_atomically(folder.joinpath(*Path(step.path).parts[1:]), step.old.data)
    return folder


def _encoded(journal: _Journal) -> bytes:
    return json.dumps(msgspec.to_builtins(journal)).encode()  # It allows any file name.


def _read(file: Path) -> _Journal:
    try:
        stored = json.loads(file.read_bytes())
        if stored["format"] > FORMAT_VERSION:
            raise UsageError("A later release left a change half made.", "Run that release once.")
        return msgspec.convert(stored, _Journal)
    except (ValueError, KeyError, TypeError) as error:
        cause = f"A change was cut short, and its journal {file} is damaged."
        raise UsageError(cause, "Look over your project, then delete that file.") from error
