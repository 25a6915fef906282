"""What the REPL holds between two lines, and how it asks a question."""

from dataclasses import replace

from agentcli.agent.chat import Chat
from agentcli.agent.loop import Question
from agentcli.agent.sessions.turn import Turn
from agentcli.base.config.load import Config
from agentcli.base.errors import Exit
from agentcli.base.http import UnreachableError
from agentcli.base.messages import Attachment
from agentcli.frontends.dialogue import Dialogue
from agentcli.frontends.ui.approval import Approval
from agentcli.project.editing.saved import FileEdit


class Repl:
    def __init__(self, dialogue: Dialogue) -> None:
        self.dialogue = dialogue
        self.screen = dialogue.screen
        self.is_over = False
        self.exit_codes: set[Exit] = set()  # of /docs, /pkg and failed writes
        self.is_cold = True  # The server has yet to read the conversation as it now is.
        self.unanswered: tuple[Question, Turn | None] | None = None
        self._written: dict[str, list[FileEdit]] = {}  # by the turn's id
        self._is_server_lost = False

    @property
    def chat(self) -> Chat:
        return self.dialogue.chat

    def restore_files(self, turn: Turn) -> None:
        """All of them, or none if one has changed since."""
        if turn.edited and turn.id not in self._written:
            names = ", ".join(turn.edited)
            self.screen.notice(f"Edits of an earlier run cannot be restored: {names}.")
        edits = self._written.get(turn.id, [])
        for edit in edits:
            edit.require_as_written()
        while edits:
            edits[-1].undo()
            self.screen.detail(f"Restored {edits.pop().name}.")

    def use(self, config: Config) -> None:
        self.dialogue.use(config)
        self.is_cold, self._is_server_lost = True, False

    def start_anew(self) -> None:
        self.dialogue.start_anew()
        self.unanswered = None

    def ask(self, question: Question, replaces: Turn | None = None) -> None:
        self.unanswered = question, replaces
        if self._is_server_lost:
            self.use(self.dialogue.config)  # This starts Ollama again.
        if unwritten := self._unwritten(replaces):
            declined = Attachment("Edits that I declined", "\n".join(unwritten))
            question = replace(question, given=[declined, *question.given])
        approval, turns = Approval(self.screen, is_result=True), self.chat.session.turns
        last_before = turns[-1:]
        try:
            self.dialogue.ask(question, "turn", approval, replaces)
        except UnreachableError:
            self._is_server_lost = True
            raise
        finally:
            if turns[-1:] != last_before:  # It was answered, even if the approval was cancelled.
                self.unanswered, self.is_cold = None, False
                self._written[turns[-1].id] = approval.written
        if approval.has_failed:
            self.exit_codes.add(Exit.USAGE)

    def _unwritten(self, replaced: Turn | None) -> list[str]:
        """The model must not build on edits that the user has just declined."""
        last = next(reversed(self.chat.session.turns), None)
        if last is None or last is replaced or last.id not in self._written:
            return []
        return sorted(set(last.edited) - {edit.name for edit in self._written[last.id]})
