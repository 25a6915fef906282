"""What the REPL holds between two lines, and how it asks a question."""

from dataclasses import replace

from agentcli.agent.chat import Chat
from agentcli.agent.question import Question
from agentcli.agent.sessions.turn import Turn
from agentcli.base.config.load import Config
from agentcli.base.errors import Exit
from agentcli.base.http import UnreachableError
from agentcli.base.messages import Attachment
from agentcli.frontends.dialogue import Dialogue
from agentcli.frontends.ui.approval import Approval
from agentcli.project.editing.saved import FileEdit


class Repl:
    """The state of one REPL run: the dialogue, any unanswered question and the written edits."""

    def __init__(self, dialogue: Dialogue) -> None:
        self.dialogue = dialogue
        self.screen = dialogue.screen
        self.should_exit = False
        self.exit_codes: set[Exit] = set()  # of /docs, /pkg and failed writes
        self.needs_warm_up = True  # The server has not yet read the current conversation.
        self.unanswered: tuple[Question, Turn | None] | None = None
        self._written: dict[str, list[FileEdit]] = {}  # by the turn's id
        self._is_server_lost = False

    @property
    def chat(self) -> Chat:
        return self.dialogue.chat

    def restore_files(self, turn: Turn) -> None:
        """Undo the edits that a turn wrote. If one of the files has changed since, undo none."""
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
        """Switch to other settings, which may name another model."""
        self.dialogue.use(config)
        self.needs_warm_up, self._is_server_lost = True, False

    def start_new_session(self) -> None:
        self.dialogue.start_new_session()
        self.unanswered = None

    def ask(self, question: Question, replaces: Turn | None = None) -> None:
        """Ask a question, and record the edits that were written so that /undo can restore them."""
        self.unanswered = question, replaces
        if self._is_server_lost:
            self.use(self.dialogue.config)  # This starts Ollama again.
        if declined_files := self._declined_files(replaces):
            declined = Attachment("Edits that I declined", "\n".join(declined_files))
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
                self.unanswered, self.needs_warm_up = None, False
                self._written[turns[-1].id] = approval.written
        if approval.has_failed:
            self.exit_codes.add(Exit.USAGE)

    def _declined_files(self, replaced: Turn | None) -> list[str]:
        """Return the files whose edits were declined in the last turn.

        The model is told about them, so that it does not build on those edits.
        """
        last = next(reversed(self.chat.session.turns), None)
        if last is None or last is replaced or last.id not in self._written:
            return []
        return sorted(set(last.edited) - {edit.name for edit in self._written[last.id]})
