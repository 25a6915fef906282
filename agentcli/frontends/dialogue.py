"""Asks a question and shows its answer in a terminal. `agent ask` and the REPL share this."""

import sys
from contextlib import ExitStack, closing, nullcontext
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Literal

from msgspec import structs

from agentcli.agent.chat import Chat
from agentcli.agent.events import Answer
from agentcli.agent.question import Aids, Question
from agentcli.agent.sessions.turn import Turn
from agentcli.agent.tools.base import Context, Tool
from agentcli.base.config.load import Config, load_config
from agentcli.base.http import Http
from agentcli.base.markdown import main_code
from agentcli.base.paths import project_root
from agentcli.base.text import listed
from agentcli.frontends.cli.options import ChatOptions
from agentcli.frontends.ui.answer_json import answer_json
from agentcli.frontends.ui.approval import FAILING_TESTS, Approval, agrees_unsandboxed
from agentcli.frontends.ui.screen import Screen
from agentcli.frontends.ui.terminal import muted_keyboard
from agentcli.frontends.ui.transcript import Transcript
from agentcli.frontends.wiring.abilities import Abilities, with_abilities
from agentcli.frontends.wiring.answering import open_provider, open_session
from agentcli.frontends.wiring.context import tool_context
from agentcli.project.project import Project

STEPS_FOR_A_TASK = 50  # with --edit or --run, unless the user has chosen a number
# `turn` is `text` for the REPL: typed keys stay hidden during the answer, and the footer is short.
Style = Literal["text", "code", "json", "turn"]


def chat_config(
    folder: Path, options: ChatOptions, provider: str | None, model: str | None
) -> Config:
    """Load the settings. The command line's options override them."""
    return load_config(
        folder,
        options.project.config_file,
        model=model,
        provider=provider,
        max_steps=options.models.max_steps,
        effort=options.effort and options.effort.lower(),
        save=False if options.no_save else None,
        db=options.db,
    )


@dataclass
class Dialogue:
    """A conversation with the user: it asks the model, shows the answer and offers its edits."""

    folder: Path
    options: ChatOptions
    config: Config
    screen: Screen
    http: Http

    def __post_init__(self) -> None:
        options = self.options
        self.root = project_root(self.folder)
        self.abilities = Abilities(options.edit, options.run, options.test.strip())
        session = open_session(
            self.root, self.config, self.screen, options.resume, options.session_id
        )
        self._servers = ExitStack()
        self._other_tools: tuple[Tool, ...] = ()
        self.new_context()  # Bad settings are refused before a model is fetched.
        provider = open_provider(self.config, self.http, self.screen)
        self.set_abilities(self.abilities)
        if (mcp := self.config.settings.mcp).servers:
            from agentcli.frontends.wiring.mcp import mcp_tools

            offline = options.project.offline
            self._other_tools = mcp_tools(mcp, self.folder, self.screen, offline, self._servers)
        self.chat = Chat(session, provider, self.new_context, Aids(verify=not options.no_verify))

    def close(self) -> None:
        """Stop the MCP servers."""
        self._servers.close()

    def set_abilities(self, abilities: Abilities) -> None:
        """Change what the model may do. If it may run code, see that there is a sandbox."""
        if abilities.run or abilities.test:
            from agentcli.project.sandbox.isolation import offer_install

            offer_install(self.root, self.screen)
        self.abilities = abilities

    def new_context(self) -> Context:
        """Build a new tool context, since the user may change the project between two questions."""
        config, options = self.config, self.options.project
        project = Project.open(self.folder, config.settings.files.allow, options.python)
        if self.abilities.needs_drafts:
            project = project.with_drafts(config.settings.files.allow, config.user_file)
        if self.abilities != Abilities() and ("agent", "max_steps") not in config.origins:
            agent = structs.replace(config.settings.agent, max_steps=STEPS_FOR_A_TASK)
            config = replace(config, settings=structs.replace(config.settings, agent=agent))
        context = tool_context(project, config, self.http, self.screen, options.offline)
        context = replace(context, other_tools=self._other_tools)
        return with_abilities(context, self.abilities, partial(agrees_unsandboxed, self.screen))

    def use(self, config: Config) -> None:
        """Switch to other settings, which may name another model."""
        self.chat.provider = open_provider(config, self.http, self.screen)
        self.config = config

    def start_new_session(self) -> None:
        self.chat = replace(self.chat, session=open_session(self.root, self.config, self.screen))

    def ask(
        self, question: Question, style: Style, approval: Approval, replaces: Turn | None = None
    ) -> Answer:
        """Ask a question, show the answer with its verdict, and offer its edits."""
        streams = sys.stdout.isatty() and style in ("text", "turn")
        may_change = self.chat.aids.verify or self.abilities != Abilities()
        verbose = self.options.verbose
        transcript = Transcript(
            self.screen, self.folder, stream=streams, holds_code=may_change, verbose=verbose
        )
        keyboard = muted_keyboard() if style == "turn" else nullcontext()
        with keyboard, closing(self.chat.ask(question, replaces)) as events:
            answer = transcript.follow(events)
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
        elif self.abilities.edit and not answer.refusals:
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
