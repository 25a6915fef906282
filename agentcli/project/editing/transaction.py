"""Changes many files as one: afterwards, all of them have changed or none has.

1. The journal is written, with the old and the new content of every path.
2. The paths are changed.
3. The undo record is written, shortened or deleted. This is the commit.
4. The journal is deleted.

A journal that is left over is settled by `recover`: without the commit, the old contents go back.
"""

import hashlib
import json
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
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
from agentcli.project.editing.content import NOTHING, Content, content_at, put, remove
from agentcli.project.editing.saved import FileEdit
from agentcli.project.files.gate import real_path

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
    digest: str  # of that record once it is committed; empty if it is then gone
    steps: list[_Step]
    format: int = FORMAT_VERSION

    @property
    def is_committed(self) -> bool:
        record = Path(self.record)
        return _digest(record.read_bytes() if record.exists() else None) == self.digest


def commit(
    root: Path, edits: Sequence[FileEdit], record: Path, data: bytes | None, feedback: Feedback
) -> None:
    """Make the edits, and write `data` to the undo record, or delete that if it is `None`.

    Raise `UsageError` if they cannot all be made.
    """
    file = journals_dir() / f"{project_key(root)}.json"
    steps = [_Step(str(e.before.path), e.name, e.before.content, e.after.content) for e in edits]
    journal = _Journal(str(root), str(record), _digest(data), steps)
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
            try:
                _settle(file, feedback, journal)
            except KeyboardInterrupt:  # An impatient second Ctrl-C must not leave half a change.
                _settle(file, feedback, journal)
                raise


def recover(feedback: Feedback, root: Path | None = None) -> bool:
    """Settle what earlier runs left unfinished. Return whether `root` had a change cut short."""
    was_cut_short = False
    for file in journals_dir().glob("*.json"):
        is_own = root is not None and file.stem == project_key(root)
        try:
            with _keeping_the_journal(), _lock(file, feedback):
                was_cut_short |= _settle(file, feedback) and is_own
        except UsageError as error:
            if is_own:
                raise
            feedback.notice(str(error))
    return was_cut_short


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
    _rename_moved(ordered)
    try:
        for step in reversed(ordered):
            if step.old.kind not in ("nothing", step.new.kind):
                remove(Path(step.path))
        for step in ordered:
            if step.new.kind != "nothing":
                put(Path(step.path), step.new)
    except OSError as error:
        raise UsageError(f"Cannot write {step.name}: {error.strerror}.", _DISK_HINT) from error


def _rename_moved(steps: Sequence[_Step]) -> None:
    """Rename the files that only move, so that they keep their owners and attributes."""
    removed = {step.old: step for step in steps if step.old.kind == "file" and step.new == NOTHING}
    for step in steps:
        if step.old == NOTHING and step.new in removed:
            target, source = Path(step.path), Path(removed.pop(step.new).path)
            with suppress(OSError):  # Then it is written anew, and removed.
                if all(real_path(it.parent) == it.parent for it in (source, target)):
                    target.parent.mkdir(parents=True, exist_ok=True)
                    source.rename(target)


def _settle(file: Path, feedback: Feedback, own: _Journal | None = None) -> bool:
    """Take back an uncommitted change, and delete the journal. Return whether there was one."""
    if not file.exists():
        return False
    journal = own or _read(file)
    if is_unfinished := not journal.is_committed:
        if left := _roll_back(journal):
            folder = _rescue(left, file)
            names = listed([step.name for step in left], 5)
            feedback.notice(f"Changed since, and left: {names}. The old contents are in {folder}.")
        if not own:
            feedback.notice(f"A change of {journal.root} was cut short, and is now taken back.")
    file.unlink()
    return is_unfinished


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


def _digest(data: bytes | None) -> str:
    return "" if data is None else hashlib.sha256(data).hexdigest()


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
