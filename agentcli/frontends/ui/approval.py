"""Shows the user what would be written or run, and does only what they agree to."""

from collections.abc import Sequence

from agentcli.base.errors import UsageError
from agentcli.base.text import plural
from agentcli.check.findings import Finding
from agentcli.frontends.ui.findings import finding_line
from agentcli.frontends.ui.screen import Screen, Span
from agentcli.project.editing.saved import FileEdit, write_together

_STYLES = {"+": "green", "-": "red", "@": "cyan", "\\": "dim"}
_NO_TERMINAL_HINT = " With no terminal, that needs --yes."
_FAILING_TESTS_HINT = " Your tests fail, so it must be approved in a terminal."


class Approval:
    """Offers edits to the user, and writes those that are approved.

    With `is_result`, diffs go to standard output. A diff that the user is asked about goes to
    standard error, next to the question.
    """

    def __init__(self, screen: Screen, is_result: bool) -> None:
        self.written: list[FileEdit] = []
        self.has_failed = False  # A write that was approved could not be made.
        self._screen = screen
        self._is_result = is_result

    def refuse(self, edits: Sequence[FileEdit], errors: Sequence[Finding]) -> None:
        """Show edits that would break their files, and write none of them."""
        for edit in edits:
            show_diff(self._screen, edit)
        for error in errors:
            self._screen.alert(*finding_line(error, f"{error.path}:{error.line}"))
        self._screen.notice("These edits would break the project, so nothing was written.")

    def offer(
        self, edits: Sequence[FileEdit], is_approved: bool = False, fails: bool = False
    ) -> None:
        """Show the edits as one diff, and write all of them or none, since half a change is broken.

        `fails` means that the edits fail the user's tests. --yes does not approve such edits, since
        most of them do harm.
        """
        screen = self._screen
        files = edits[0].name if len(edits) == 1 else plural(len(edits), "file")
        must_ask = (screen.can_ask if fails else screen.would_ask) and not is_approved
        agrees = screen.ask_user if fails else screen.confirms
        for edit in edits:
            show_diff(screen, edit, self._is_result and not must_ask)
        if not edits:
            return
        try:
            for edit in edits:
                edit.require_unchanged()
            if is_approved or agrees(f"Write {files}{' anyway' if fails else ''}?"):
                write_together(edits)
                self.written += edits
                screen.detail(("✓ ", "green"), f"Wrote {files}.")
            else:
                hint = _FAILING_TESTS_HINT if fails else _NO_TERMINAL_HINT
                verb = "were" if edits[1:] else "was"
                screen.notice(f"{files} {verb} not written.{'' if must_ask else hint}")
        except UsageError as error:
            self.has_failed = True
            screen.notice(f"{error}{' No other file was written.' if edits[1:] else ''}")


def show_diff(screen: Screen, edit: FileEdit, is_result: bool = False) -> None:
    """Print an edit's diff in one write. Lines are not rewrapped, since every space matters."""
    lines = edit.diff.removesuffix("\n").split("\n") if edit.diff else [f"+++ b/{edit.name}"]
    spans: list[Span] = [
        (f"\n{line}", "bold" if index < 2 else _STYLES.get(line[:1], ""))
        for index, line in enumerate(lines)
    ]
    screen.verbatim(spans, is_result)


def agrees_unsandboxed(screen: Screen, shown: str, edits: Sequence[FileEdit]) -> bool:
    """Show the edits and what would run, and ask the user whether to run it with no sandbox."""
    if not screen.can_ask:
        return False
    for edit in edits:
        show_diff(screen, edit)
    screen.verbatim([(f"\n{shown.strip()}", "bold")], is_result=False)
    return screen.ask_user("Run this with no sandbox, and with all your rights?")
