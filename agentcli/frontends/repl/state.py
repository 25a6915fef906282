"""What the REPL holds between two lines, and how it asks a question."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from agentcli.agent.chat import Chat
from agentcli.agent.question import Question
from agentcli.agent.saved_prompts import SavedPrompt, commands_in, skills_in
from agentcli.agent.sessions.turn import Turn
from agentcli.base.config.load import Config
from agentcli.base.errors import Exit
from agentcli.base.http import UnreachableError
from agentcli.base.messages import Attachment
from agentcli.base.text import listed
from agentcli.frontends.dialogue import Dialogue
from agentcli.frontends.ui.edits import show_undone
from agentcli.frontends.ui.review import Review
from agentcli.project.editing.saved import SavedFile
from agentcli.project.files.access import ProjectFiles


class Repl:
    """The state of one REPL run: the dialogue, any unanswered question and the written edits."""

    def __init__(self, dialogue: Dialogue) -> None:
        self.dialogue = dialogue
        self.screen = dialogue.screen
        self.should_exit = False
        self.exit_codes: set[Exit] = set()  # of /docs, /pkg and failed writes
        self.needs_warm_up = True  # The server has not yet read the current conversation.
        self.unanswered: tuple[Question, Turn | None] | None = None
        self.unsent = ""  # what was typed during a run that then stopped
        self.added: list[Path] = []  # the files that go with every question
        self.outputs: list[Attachment] = []  # of the user's commands, for the next question
        self.originals: dict[Path, SavedFile] = {}  # before this run first wrote them
        self._is_server_lost = False

    @property
    def chat(self) -> Chat:
        return self.dialogue.chat

    @property
    def about_drafts(self) -> str:
        names = [patch.name for patch in self.chat.drafts]
        return f"The drafts of {listed(names, 3)} are not written; /retry goes on." if names else ""

    def own_commands(self) -> dict[str, SavedPrompt]:
        """Return the user's commands and skills. They are read afresh, as the user writes them."""
        files = ProjectFiles(self.dialogue.root, self.dialogue.setup.config.settings.files.allow)
        return skills_in(files) | commands_in(files)

    def restore_files(self, turn: Turn) -> None:
        """Undo the edits that a turn wrote. If one of the files has changed since, undo none."""
        record = self.chat.session.undo_record(turn)
        if record.file.exists():
            record.undo(edits := record.reverse_edits(), self.screen)
            self.chat.session.note_written(edits)
            show_undone(self.screen, edits)
        elif turn.edited and not self.chat.drafts:
            self.screen.notice(f"No written edit is on record for {listed(turn.edited, 3)}.")

    def use(self, config: Config) -> None:
        """Switch to other settings, which may name another model."""
        self.dialogue.use(config)
        self.needs_warm_up, self._is_server_lost = True, False

    def start_new_session(self) -> None:
        self.dialogue.start_new_session()
        self.unanswered, self.added, self.outputs, self.originals = None, [], [], {}

    def ask(self, question: Question, replaces: Turn | None = None) -> None:
        """Ask a question, with the added files and the output of the commands since the last."""
        question = replace(question, given=[*question.given, *self.outputs])
        self.unanswered, self.outputs = (question, replaces), []
        question = replace(question, given=self._with_added(question.given))
        if self._is_server_lost:
            self.use(self.dialogue.setup.config)  # This starts Ollama again.
        review, turns = Review(self.screen, is_result=True), self.chat.session.turns
        last_before = turns[-1:]
        try:
            answer = self.dialogue.ask(question, "turn", review, replaces)
        except UnreachableError:
            self._is_server_lost = True
            raise
        finally:
            if turns[-1:] != last_before:  # It is a turn now, even if it was stopped.
                self.unanswered, self.needs_warm_up = None, False
        self.originals = {e.before.path: e.before for e in review.written} | self.originals
        if review.has_failed:
            self.exit_codes.add(Exit.USAGE)
        elif review.was_withheld or answer.edit_errors or answer.refusals:
            self.exit_codes.add(Exit.FINDING)

    def _with_added(self, given: Sequence[Attachment]) -> list[Attachment]:
        """Read the added files afresh, since they change between two questions."""
        if not self.added:
            return list(given)
        files = self.dialogue.agent.new_context().project.files
        self.added = [path for path in self.added if path.is_file()]
        added = [
            Attachment(files.name_of(path), files.read(path), str(path)) for path in self.added
        ]
        return [*added, *(each for each in given if Path(each.real_path) not in self.added)]
