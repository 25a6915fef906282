"""The terminal, or a pipe, as the agent's host."""

from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from typing import cast

from agentcli.agent.events import Event, Notice
from agentcli.agent.host import Permission
from agentcli.frontends.ui.edits import show_edits
from agentcli.frontends.ui.screen import Screen
from agentcli.frontends.ui.slash import split_command
from agentcli.frontends.ui.transcript import Transcript
from agentcli.project.editing.saved import FileEdit

_PERMISSIONS = {
    "yes": "Run it once, on your real files and with all your rights",
    "no": "Do not run it",
    "conversation": "Allow this very command for this conversation",
    "always": "Allow it always, by a rule in your settings",
}


class TerminalHost(Screen):
    """Shows only notices, unless a transcript is open."""

    _transcript: Transcript | None = None

    @contextmanager
    def showing(self, transcript: Transcript) -> Iterator[None]:
        self._transcript = transcript
        try:
            with closing(transcript):
                yield
        finally:
            self._transcript = None

    def emit(self, event: Event) -> None:
        if self._transcript:
            self._transcript.show(event)
        elif isinstance(event, Notice):
            self.notice(event.text)

    def approve(self, question: str, command: str = "", edits: Sequence[FileEdit] = ()) -> bool:
        if self.can_ask and command:
            show_edits(self, edits)
            self.verbatim([(f"\n{command.strip()}", "bold")], is_result=False)
        return self.ask_user(question)

    def permit(self, command: str) -> Permission:
        if not self.can_ask:
            return "no"
        self.verbatim([(f"\n{command.strip()}", "bold")], is_result=False)
        choice = self.choose("Run this outside the sandbox?", _PERMISSIONS)
        return "once" if choice == "yes" else cast(Permission, choice)

    def steering(self) -> str:
        """A command of the REPL waits for the end of the run."""
        return "\n".join(self.keyboard.take_lines(_is_for_model))


def _is_for_model(line: str) -> bool:
    """Several lines are a paste, whatever the first one looks like."""
    return "\n" in line or not (split_command(line) or line.lstrip().startswith("!"))
