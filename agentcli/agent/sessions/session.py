"""The conversation in use. Each change is saved at once, and a failed save does not stop it."""

import os
import time
from pathlib import Path
from typing import TYPE_CHECKING

from agentcli.agent.sessions.store import SessionFolder
from agentcli.agent.sessions.turn import Compaction, Turn
from agentcli.base.feedback import Feedback
from agentcli.base.secrets import Redactor
from agentcli.base.text import plural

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
        self._folder = folder
        self._feedback = feedback
        self._saves = saves
        self.redactor = redactor or Redactor()
        self._unsaved: list[Turn | Compaction] = []

    @property
    def is_saved(self) -> bool:
        return self._saves and bool(self.turns) and not self._unsaved

    def next_turn_id(self) -> str:
        """Return a new id that sorts after all earlier ones, even if the clock was set back."""
        last = max(self.turns[-1].id if self.turns else "", self.compaction.through)
        nanoseconds = max(time.time_ns(), int(last.partition("-")[0] or 0) + 1)
        return f"{nanoseconds:020}-{os.urandom(2).hex()}"

    def add(self, turn: Turn) -> None:
        self.turns.append(turn)
        self._save(turn)

    def compact(self, compaction: Compaction) -> None:
        if compaction != self.compaction:
            self.compaction = compaction
            self._save(compaction)

    def remove(self, turn: Turn) -> None:
        self.turns.remove(turn)
        if turn in self._unsaved:
            self._unsaved.remove(turn)
        elif self._saves:
            try:
                self._folder.remove(turn)
            except OSError as error:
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

    def _save(self, record: Turn | Compaction) -> None:
        """Write the record, after any that failed earlier. Warn only when saving starts to fail."""
        if not self._saves:
            return
        was_failing = bool(self._unsaved)
        self._unsaved.append(record)
        try:
            while self._unsaved:
                self._folder.write(self._unsaved[0], self.redactor)
                del self._unsaved[0]
        except OSError as error:
            if not was_failing:
                self._feedback.notice(
                    f"The conversation is not saved: {error.strerror}. "
                    "Free some space, or set AGENTCLI_HOME to a writable folder."
                )


def _read_turns(folder: SessionFolder, feedback: Feedback) -> list[Turn]:
    turns = [folder.turn(turn_id) for turn_id in folder.turn_ids()]
    if lost := turns.count(None):
        feedback.notice(f"Skipped {plural(lost, 'unreadable turn')} in {folder.path}.")
    return [turn for turn in turns if turn]
