"""Asks a question and shows its answer in a terminal. `agent ask` and the REPL share this."""

import sys
from contextlib import ExitStack, nullcontext
from dataclasses import replace
from pathlib import Path
from typing import Literal

from agentcli.agent.answer import Answer
from agentcli.agent.chat import Chat
from agentcli.agent.question import Question
from agentcli.agent.sessions.turn import Turn
from agentcli.base.config.load import Config, load_config
from agentcli.base.errors import UsageError
from agentcli.base.http import Http
from agentcli.base.markdown import main_code
from agentcli.base.paths import project_root
from agentcli.base.text import listed
from agentcli.frontends.cli.options import ChatOptions
from agentcli.frontends.ui.answer_json import answer_json
from agentcli.frontends.ui.approval import FAILING_TESTS, Approval
from agentcli.frontends.ui.host import TerminalHost
from agentcli.frontends.ui.terminal import muted_keyboard
from agentcli.frontends.ui.transcript import Transcript
from agentcli.frontends.wiring.abilities import Abilities
from agentcli.frontends.wiring.agent import Setup, open_agent
from agentcli.frontends.wiring.providers import open_provider, open_session

# `turn` is `text` for the REPL: typed keys stay hidden during the answer, and the footer is short.
Style = Literal["text", "code", "json", "turn"]


def chat_config(
    folder: Path, options: ChatOptions, provider: str | None, model: str | None
) -> Config:
    """Load the settings. The command line's options override them."""
    if options.no_run and (options.run or options.test):
        raise UsageError("--no-run forbids what --run and --test ask for.", "Choose one.")
    return load_config(
        folder,
        options.project.config_file,
        model=model,
        provider=provider,
        max_steps=options.models.max_steps,
        effort=options.effort and options.effort.lower(),
        mode=options.mode and options.mode.lower(),
        save=False if options.no_save else None,
        trial=False if options.no_run else None,
        db=options.db,
    )


class Dialogue:
    """A conversation with the user: it asks the agent, shows the answer and offers its edits."""

    def __init__(
        self, folder: Path, options: ChatOptions, config: Config, screen: TerminalHost, http: Http
    ) -> None:
        self.folder, self.root = folder, project_root(folder)
        self.options = options
        self.screen = screen
        self._http = http
        abilities = Abilities(options.edit, options.run, options.test.strip())
        self.setup = Setup(
            folder, config, options.project.python, options.project.offline, abilities
        )
        session = open_session(self.root, config, screen, options.resume, options.session_id)
        with ExitStack() as stack:
            self.agent = stack.enter_context(open_agent(self.setup, screen, http))
            self.set_abilities(abilities)
            self.close = stack.pop_all().close
        self.chat = Chat(self.agent, session, self.root)

    def set_abilities(self, abilities: Abilities) -> None:
        """Change what the model may do. If it may run code, see that there is a sandbox."""
        if abilities.run or abilities.test:
            from agentcli.project.sandbox.isolation import offer_install

            offer_install(self.root, self.screen)
        self.setup.abilities = abilities

    def use(self, config: Config) -> None:
        """Switch to other settings, which may name another model."""
        self.agent.provider = open_provider(config, self._http, self.screen)
        self.setup.config = config

    def start_new_session(self) -> None:
        self.chat.session = open_session(self.root, self.setup.config, self.screen)

    def ask(
        self, question: Question, style: Style, approval: Approval, replaces: Turn | None = None
    ) -> Answer:
        """Ask a question, show the answer with its verdict, and offer its edits."""
        streams = sys.stdout.isatty() and style in ("text", "turn")
        may_change = not self.options.no_verify or self.setup.abilities != Abilities()
        verbose = self.options.verbose
        transcript = Transcript(
            self.screen, self.folder, stream=streams, holds_code=may_change, verbose=verbose
        )
        keyboard = muted_keyboard() if style == "turn" else nullcontext()
        with keyboard, self.screen.showing(transcript):
            answer = self.chat.ask(replace(question, verify=not self.options.no_verify), replaces)
        if not streams and style != "json":
            self.screen.result(self._only_code(answer.text) if style == "code" else answer.text)
        transcript.footer(answer, brief=style == "turn" and not verbose)
        session = self.chat.session
        self._offer_edits(answer, approval)
        if style == "json":
            saved_as = session.id if session.is_saved else None
            self.screen.json(answer_json(answer, saved_as, approval.written))
        return answer

    def _offer_edits(self, answer: Answer, approval: Approval) -> None:
        session = self.chat.session
        if answer.edit_errors:
            approval.refuse(answer.edits, answer.edit_errors)
        elif answer.edits:
            record = session.undo_record(session.turns[-1])
            approval.offer(answer.edits, caution=self._caution(answer), record=record)
        elif self.setup.abilities.edit and not answer.refusals:
            self.screen.detail("· No file was changed.")

    def _caution(self, answer: Answer) -> str:
        """Say why the edits need the user's own yes, or return "" if --yes will do."""
        from agentcli.project.editing.hazards import running_later

        if names := running_later(answer.edits, self.root):
            return f"{listed(names, 3)} can make code run later"
        if answer.has_failed_run:
            return FAILING_TESTS
        if answer.edit_findings and not (answer.trial and answer.trial.status == "passed"):
            return "Code may still use a name that is gone"
        return ""

    def _only_code(self, answer: str) -> str:
        if code := main_code(answer):
            return code
        self.screen.notice("The answer has no code block, so this is all of it.")
        return answer
