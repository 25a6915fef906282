"""Showing the user what would be written or run, and doing only what they agree to."""

from collections.abc import Sequence

from agentcli.base.errors import UsageError
from agentcli.frontends.ui.screen import Screen, Span
from agentcli.project.editing.saved import FileEdit

_STYLES = {"+": "green", "-": "red", "@": "cyan", "\\": "dim"}
_FAILS = " Your tests fail, so it must be approved in a terminal."


class Approval:
    """With `is_result`, diffs go to standard output, unless they must be seen for a question."""

    def __init__(self, screen: Screen, is_result: bool) -> None:
        self.written: list[FileEdit] = []
        self.has_failed = False  # A write that was approved could not be made.
        self._screen = screen
        self._is_result = is_result

    def offer(
        self, edits: Sequence[FileEdit], is_approved: bool = False, fails: bool = False
    ) -> None:
        """--yes does not cover edits that fail the user's tests: most of those do harm."""
        screen = self._screen
        must_ask = (screen.can_ask if fails else screen.would_ask) and not is_approved
        agrees = screen.asks if fails else screen.confirms
        hint = _FAILS if fails else " With no terminal, that needs --yes."
        for edit in edits:
            show_diff(screen, edit, self._is_result and not must_ask)
            try:
                edit.require_unchanged()
                if is_approved or agrees(f"Write {edit.name}{' anyway' if fails else ''}?"):
                    edit.write()
                    self.written.append(edit)
                    screen.detail(("✓ ", "green"), f"Wrote {edit.name}.")
                else:
                    screen.notice(f"{edit.name} was not written.{'' if must_ask else hint}")
            except UsageError as error:
                self.has_failed = True
                screen.notice(str(error))


def show_diff(screen: Screen, edit: FileEdit, is_result: bool = False) -> None:
    """In one write, and never wrapped at a word, since each space of it counts."""
    lines = edit.diff.removesuffix("\n").split("\n") if edit.diff else [f"+++ b/{edit.name}"]
    spans: list[Span] = [
        (f"\n{line}", "bold" if at < 2 else _STYLES.get(line[:1], ""))
        for at, line in enumerate(lines)
    ]
    screen.verbatim(spans, is_result)


def agrees_unsandboxed(screen: Screen, shown: str, edits: Sequence[FileEdit]) -> bool:
    if not screen.can_ask:
        return False
    for edit in edits:
        show_diff(screen, edit)
    screen.verbatim([(f"\n{shown.strip()}", "bold")], is_result=False)
    return screen.asks("Run this with no sandbox, and with all your rights?")
