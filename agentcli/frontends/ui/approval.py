"""Shows the user what would be written or run, and does only what they agree to."""

from collections.abc import Sequence
from pathlib import Path

from agentcli.base.errors import UsageError
from agentcli.base.paths import project_root
from agentcli.check.findings import Finding
from agentcli.frontends.ui.edits import in_words, show_edits
from agentcli.frontends.ui.findings import finding_line
from agentcli.frontends.ui.screen import Screen
from agentcli.project.editing.saved import FileEdit
from agentcli.project.editing.transaction import HalfMadeError
from agentcli.project.editing.undo import UndoRecord

FAILING_TESTS = "Your tests fail"
_NO_TERMINAL_HINT = " With no terminal, that needs --yes."


class Approval:
    """Offers edits to the user, and writes those that are approved.

    With `is_result`, diffs go to standard output. A diff that the user is asked about goes to
    standard error, next to the question.
    """

    def __init__(self, screen: Screen, is_result: bool) -> None:
        self.written: list[FileEdit] = []
        self.has_failed = False  # A write that was approved could not be made.
        self.was_withheld = False  # It needed the user's own yes, and there is no terminal.
        self.comment = ""  # what the user has said in place of a yes or a no
        self._screen = screen
        self._is_result = is_result

    def refuse(self, edits: Sequence[FileEdit], errors: Sequence[Finding]) -> None:
        """Show edits that would break their files, and write none of them."""
        show_edits(self._screen, edits)
        for error in errors:
            self._screen.alert(*finding_line(error, f"{error.path}:{error.line}"))
        self._screen.notice("These edits would break the project, so nothing was written.")

    def offer(
        self,
        edits: Sequence[FileEdit],
        is_approved: bool = False,
        caution: str = "",
        record: UndoRecord | None = None,
    ) -> None:
        """Show the edits as one diff, and write all of them or none, since half a change is broken.

        `caution` says why the edits may do harm. --yes does not approve such edits.
        """
        if not edits:
            return
        screen = self._screen
        must_ask = (screen.can_ask if caution else screen.would_ask) and not is_approved
        try:
            edits = self._fitted(edits)
            self._show(edits, must_ask)
            question = f"{caution}. {in_words(edits)} anyway?" if caution else f"{in_words(edits)}?"
            if must_ask:
                chosen = self._ask(edits, question)
            else:
                chosen = edits if is_approved or (not caution and screen.confirms(question)) else ()
            if chosen:
                self._write(
                    self._fitted(chosen), record or UndoRecord.named(project_root(Path.cwd()))
                )
            elif not self.comment:
                self._withhold(edits, caution, must_ask)
        except UsageError as error:
            self.has_failed = True
            is_whole = edits[1:] and not isinstance(error, HalfMadeError)
            screen.notice(f"{error}{' No file was changed.' if is_whole else ''}")

    def _fitted(self, edits: Sequence[FileEdit]) -> Sequence[FileEdit]:
        """Return the edits as they can be made on the files as those are now."""
        for edit in edits:
            edit.require_unchanged()
        return edits

    def _show(self, edits: Sequence[FileEdit], will_ask: bool) -> None:
        show_edits(self._screen, edits, self._is_result and not will_ask)

    def _ask(self, edits: Sequence[FileEdit], question: str) -> Sequence[FileEdit]:
        return edits if self._screen.ask_user(question) else ()

    def _withhold(self, edits: Sequence[FileEdit], caution: str, was_asked: bool) -> None:
        self.was_withheld = bool(caution) and not was_asked
        hint = (
            f" {caution}, so it must be approved in a terminal." if caution else _NO_TERMINAL_HINT
        )
        files = f"{len(edits):,} files were" if edits[1:] else f"{edits[0].name} was"
        self._screen.notice(f"{files} not written.{'' if was_asked else hint}")

    def _write(self, edits: Sequence[FileEdit], record: UndoRecord) -> None:
        record.write(edits, self._screen)
        self.written += edits
        has_deletion = any(edit.is_deletion for edit in edits)
        way_back = " `agent undo` takes that back." if has_deletion else ""
        self._screen.detail(("✓ ", "green"), f"{in_words(edits, is_done=True)}.", (way_back, "dim"))
