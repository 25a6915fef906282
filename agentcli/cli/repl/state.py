"""What the REPL holds between two lines, and how it asks a question."""

import gc
import sys
from contextlib import closing
from dataclasses import dataclass, replace
from pathlib import Path

from agentcli.agent.chat import Chat
from agentcli.agent.loop import Question
from agentcli.config.load import Config, load_config
from agentcli.errors import Exit
from agentcli.http import Http, UnreachableError
from agentcli.sessions.turn import Turn
from agentcli.tools.base import Context
from agentcli.ui.screen import Screen
from agentcli.ui.terminal import muted_keyboard
from agentcli.ui.transcript import Transcript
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
        screen: Screen,
        http: Http,
        resume: bool,
        session_id: str | None,
    ) -> None:
        self.flags = flags
        self.config = config
        self.screen = screen
        self.is_over = False
        self.exit_codes: set[Exit] = set()  # of /docs and /pkg
        self.is_cold = True  # The server has yet to read the conversation as it now is.
        self.unanswered: tuple[Question, Turn | None] | None = None
        self._http = http
        self._is_server_lost = False
        session = open_session(config, screen, resume, session_id)
        self.new_context()  # Bad settings are refused before a model is fetched.
        self.chat = Chat(
            session, open_provider(config, http, screen), self.new_context, flags.verify
        )

    def new_context(self) -> Context:
        flags = self.flags
        return tool_context(self.config, self._http, self.screen, flags.offline, flags.python)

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
        transcript = Transcript(
            self.screen, stream=streams, holds_code=self.flags.verify, verbose=self.flags.verbose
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
