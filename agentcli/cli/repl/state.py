"""What the REPL holds between two lines, and how it asks a question."""

import gc
import sys
from contextlib import closing
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

from agentcli.agent.chat import Chat
from agentcli.agent.loop import Question
from agentcli.config.load import Config, load_config
from agentcli.editing.saved import Edit
from agentcli.errors import Exit
from agentcli.http import Http, UnreachableError
from agentcli.messages import Attachment
from agentcli.sessions.turn import Turn
from agentcli.tools.base import Context
from agentcli.ui.approval import Approval, agrees_unsandboxed
from agentcli.ui.screen import Screen
from agentcli.ui.terminal import muted_keyboard
from agentcli.ui.transcript import Transcript
from agentcli.wiring.abilities import Abilities, with_abilities
from agentcli.wiring.answering import open_provider, open_session
from agentcli.wiring.context import tool_context


@dataclass(frozen=True)
class Flags:
    """The options that hold for the whole run."""

    config_file: Path | None
    python: Path | None
    offline: bool
    max_steps: int | None
    db: str | None
    save: bool
    verify: bool
    verbose: bool

    def config(self, provider: str | None, model: str | None) -> Config:
        save = None if self.save else False
        return load_config(
            self.config_file,
            model=model,
            provider=provider,
            max_steps=self.max_steps,
            save=save,
            db=self.db,
        )


class Repl:
    def __init__(
        self,
        flags: Flags,
        config: Config,
        abilities: Abilities,
        screen: Screen,
        http: Http,
        resume: bool,
        session_id: str | None,
    ) -> None:
        self.flags = flags
        self.config = config
        self.abilities = abilities
        self.screen = screen
        self.is_over = False
        self.exit_codes: set[Exit] = set()  # of /docs, /pkg and failed writes
        self.is_cold = True  # The server has yet to read the conversation as it now is.
        self.unanswered: tuple[Question, Turn | None] | None = None
        self._written: dict[str, list[Edit]] = {}  # by the turn's id
        self._http = http
        self._is_server_lost = False
        session = open_session(config, screen, resume, session_id)
        self.new_context()  # Bad settings are refused before a model is fetched.
        self.chat = Chat(
            session, open_provider(config, http, screen), self.new_context, flags.verify
        )

    def new_context(self) -> Context:
        flags = self.flags
        context = tool_context(self.config, self._http, self.screen, flags.offline, flags.python)
        agrees = partial(agrees_unsandboxed, self.screen)
        return with_abilities(context, self.abilities, flags.config_file, agrees)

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
        self.chat.provider = open_provider(config, self._http, self.screen)
        self.config, self.is_cold, self._is_server_lost = config, True, False

    def start_anew(self) -> None:
        self.chat = replace(self.chat, session=open_session(self.config, self.screen))
        self.unanswered = None

    def ask(self, question: Question, replaces: Turn | None = None) -> None:
        self.unanswered = question, replaces
        if self._is_server_lost:
            self.use(self.config)  # This starts Ollama again.
        streams = sys.stdout.isatty()
        may_change = self.flags.verify or self.abilities != Abilities()
        transcript = Transcript(
            self.screen, stream=streams, holds_code=may_change, verbose=self.flags.verbose
        )
        if unwritten := self._unwritten(replaces):
            question = replace(
                question,
                given=[Attachment("Edits that I declined", "\n".join(unwritten)), *question.given],
            )
        try:
            with muted_keyboard(), closing(self.chat.ask(question, replaces)) as events:
                answer = transcript.follow(events)
        except UnreachableError:
            self._is_server_lost = True
            raise
        finally:
            gc.unfreeze()  # Indexing a package freezes its garbage, which suits only a short run.
        self.unanswered, self.is_cold = None, False
        if not streams:
            self.screen.result(answer.text)
        transcript.footer(answer, brief=not self.flags.verbose)
        approval = Approval(self.screen, is_result=True)
        self._written[self.chat.session.turns[-1].id] = approval.written
        approval.offer(answer.edits, fails=answer.has_failed_run)
        if approval.has_failed:
            self.exit_codes.add(Exit.USAGE)

    def _unwritten(self, replaced: Turn | None) -> list[str]:
        """The model must not build on edits that the user has just declined."""
        last = next(reversed(self.chat.session.turns), None)
        if last is None or last is replaced or last.id not in self._written:
            return []
        return sorted(set(last.edited) - {edit.name for edit in self._written[last.id]})
