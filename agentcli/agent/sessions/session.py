"""The conversation in use. Each change is saved at once, and a failed save does not stop it."""

import os
import time
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from msgspec import structs

from agentcli.agent.sessions.store import SessionFolder
from agentcli.agent.sessions.turn import Compaction, Record, Turn
from agentcli.base.feedback import Feedback
from agentcli.base.secrets import Redactor
from agentcli.base.text import plural
from agentcli.project.editing.patches import Patch
from agentcli.project.editing.saved import FileEdit
from agentcli.project.git.authorship import OwnLines

if TYPE_CHECKING:
    from agentcli.project.editing.undo import UndoRecord


class Session:
    """The turns of one conversation, held in memory and also written to disk if `saves` is set."""

    def __init__(
        self,
        folder: SessionFolder,
        feedback: Feedback,
        *,
        saves: bool = False,
        redactor: Redactor | None = None,
    ) -> None:
        self.id = folder.id
        self.turns = _read_turns(folder, feedback)
        self.compaction = folder.compaction()
        self.modes = folder.modes()
        self._work = folder.work()
        self._folder = folder
        self._feedback = feedback
        self._saves = saves
        self.redactor = redactor or Redactor()
        self._hide = self.redactor.remembering()
        self._unsaved: list[Record] = []
        self._saved_modes = self.modes

    @property
    def is_saved(self) -> bool:
        return self._saves and bool(self.turns) and not self._unsaved

    def next_turn_id(self) -> str:
        """Return a new id that sorts after all earlier ones, even if the clock was set back."""
        last = max(self.turns[-1].id if self.turns else "", self.compaction.through)
        nanoseconds = max(time.time_ns(), int(last.partition("-")[0] or 0) + 1)
        return f"{nanoseconds:020}-{os.urandom(2).hex()}"

    def put(self, turn: Turn, drafts: Sequence[Patch] | None = None) -> None:
        """Add a turn with the drafts that it leaves, or replace the last by its later state."""
        if drafts is not None:  # first, so that no saved step lacks its edit
            others = {key: it for key, it in self._work.drafts.items() if key != turn.id}
            self._set_work(drafts=others | ({turn.id: tuple(drafts)} if drafts else {}))
        if self.turns and self.turns[-1].id == turn.id:
            self.turns.pop()
        self.turns.append(turn)
        self._save(turn)
        self.set_modes()

    def drafts_after(self, turns: Sequence[Turn]) -> tuple[Patch, ...]:
        return self._work.drafts.get(turns[-1].id, ()) if turns else ()

    def drop_drafts(self) -> None:
        self._set_work(drafts={})

    @property
    def own_lines(self) -> Mapping[str, OwnLines]:
        return self._work.own_lines

    def note_written(self, edits: Iterable[FileEdit], is_by_command: bool = False) -> None:
        """Remember which lines are ours, for a commit."""
        own = dict(self.own_lines)
        for edit in edits:
            source = edit.origin or edit.before
            lines = self.own_lines.get(source.name, OwnLines())
            own[edit.name] = structs.replace(
                lines.after(source.content.data, edit.after.content.data),
                origin=lines.origin or (source.name if edit.origin else ""),
                is_by_command=lines.is_by_command or is_by_command,
            )
        self._set_work(own_lines=own)

    def note_committed(self) -> None:
        self._set_work(own_lines={})

    def set_modes(self, **changes: Any) -> None:
        """They are saved only with a turn, since a conversation with none is not."""
        self.modes = structs.replace(self.modes, **changes)
        is_new = structs.replace(self._saved_modes, project=self.modes.project) != self.modes
        if self.turns and is_new:
            self._saved_modes = self.modes
            self._save(self.modes)

    def compact(self, compaction: Compaction) -> None:
        if compaction != self.compaction:
            self.compaction = compaction
            self._save(compaction)

    def remove(self, turn: Turn) -> None:
        self.turns.remove(turn)
        self._set_work(drafts={key: it for key, it in self._work.drafts.items() if key != turn.id})
        self._unsaved = [record for record in self._unsaved if not _is_same(record, turn)]
        if self._saves:
            try:
                self._folder.remove(turn)
            except OSError as error:
                if turn.id in self._folder.turn_ids():
                    self._feedback.notice(f"The turn stays in the saved copy: {error.strerror}.")
        elif turn.id in self._folder.turn_ids():
            self._feedback.notice("The turn stays in the saved copy, since saving is off.")

    def undo_record(self, turn: Turn) -> "UndoRecord":
        """Return the record of a turn's edits. Its file exists only while they are written."""
        from agentcli.project.editing.undo import UndoRecord

        root, in_format_1 = Path(turn.project), self._folder.undo_file(turn)
        if in_format_1.exists():
            return UndoRecord(root, in_format_1)
        return UndoRecord.named(root, turn.id)

    def _set_work(self, **changes: Any) -> None:
        if (work := structs.replace(self._work, **changes)) != self._work:
            self._work = work
            self._save(work)

    def _save(self, record: Record) -> None:
        """Write the record, after any that failed earlier. Warn only when saving starts to fail."""
        if not self._saves:
            return
        was_failing = bool(self._unsaved)
        self._unsaved = [*(it for it in self._unsaved if not _is_same(it, record)), record]
        try:
            while self._unsaved:
                self._folder.write(self._unsaved[0], self._hide)
                del self._unsaved[0]
        except OSError as error:
            if not was_failing:
                self._feedback.notice(
                    f"The conversation is not saved: {error.strerror}. "
                    "Free some space, or set AGENTCLI_HOME to a writable folder."
                )


def _is_same(one: Record, other: Record) -> bool:
    """Return whether they go to the same file."""
    return type(one) is type(other) and getattr(one, "id", "") == getattr(other, "id", "")


def _read_turns(folder: SessionFolder, feedback: Feedback) -> list[Turn]:
    turns = [folder.turn(turn_id) for turn_id in folder.turn_ids()]
    if lost := turns.count(None):
        feedback.notice(f"Skipped {plural(lost, 'unreadable turn')} in {folder.path}.")
    return [turn for turn in turns if turn]
