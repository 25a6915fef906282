"""An open conversation: its agent, what that may do, and what it has written.

The terminal and an editor each show one in their own way.
"""

from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import asdict, replace
from pathlib import Path
from typing import TYPE_CHECKING

from msgspec import structs

from agentcli.agent.answer import Answer
from agentcli.agent.chat import Chat
from agentcli.agent.sessions.turn import Modes
from agentcli.agent.tools.base import Context
from agentcli.base.config.load import Config, load_config
from agentcli.base.errors import DeclinedError, UsageError
from agentcli.base.http import Http
from agentcli.base.paths import project_root
from agentcli.base.text import listed
from agentcli.frontends.cli.options import ChatOptions
from agentcli.frontends.ui.approval import FAILING_TESTS
from agentcli.frontends.ui.findings import finding_line
from agentcli.frontends.ui.host import TerminalHost
from agentcli.frontends.wiring.abilities import Abilities
from agentcli.frontends.wiring.agent import Setup, open_agent
from agentcli.frontends.wiring.providers import open_provider, open_session
from agentcli.project.editing.saved import FileEdit

if TYPE_CHECKING:
    from agentcli.frontends.ui.review import Review
    from agentcli.project.sandbox.watch import Finished


def chat_config(
    folder: Path, options: ChatOptions, provider: str | None, model: str | None
) -> Config:
    """Load the settings. The command line's options override them."""
    if options.no_run and (options.run or options.test):
        raise UsageError("--no-run forbids what --run and --test ask for.", "Choose one.")
    if options.edit and (options.no_edit or options.plan):
        raise UsageError("--no-edit and --plan forbid what --edit asks for.", "Choose one.")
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


class Conversation:
    def __init__(
        self, folder: Path, options: ChatOptions, config: Config, screen: TerminalHost, http: Http
    ) -> None:
        self.folder, self.root = folder, project_root(folder)
        self.options = options
        self.screen = screen
        self._http = http
        session = open_session(self.root, config, screen, options.resume, options.session_id)
        if session.modes.project != str(self.root):
            session.modes = Modes(str(self.root))
        abilities, offline = _abilities(options, session.modes), options.project.offline
        self.setup = Setup(folder, config, options.project.python, offline, abilities)
        self.setup.can_offer_editing = not options.no_edit
        self.setup.run_outside = None if offline else self._run_outside
        with ExitStack() as stack:
            self.agent = stack.enter_context(open_agent(self.setup, screen, http))
            self.chat = Chat(self.agent, session, self.root)
            self.set_abilities(abilities)
            if mode := options.mode or session.modes.mode:
                self.set_mode(mode.lower())
            self.close = stack.pop_all().close
        if abilities != _abilities(options, Modes()):
            screen.detail((f"As you left it: {abilities.in_words}", "dim"))

    def set_abilities(self, abilities: Abilities) -> None:
        """Change what the model may do. If it may run code, see that there is a sandbox."""
        if abilities.in_force.run or abilities.in_force.test:
            from agentcli.project.sandbox.isolation import offer_install

            offer_install(self.root, self.screen)
        self.setup.abilities = abilities
        self.chat.session.set_modes(**asdict(abilities))

    def set_mode(self, mode: str) -> None:
        self.options = self.options._replace(mode=mode)  # So that another model keeps it.
        self.setup.config = self.setup.config.with_agent(mode=mode)
        self.chat.session.set_modes(mode=mode)

    def use(self, config: Config) -> None:
        """Switch to other settings, which may name another model."""
        self.agent.provider = open_provider(config, self._http, self.screen)
        self.setup.config = config

    def start_new_session(self) -> None:
        """The modes stay on, but a command that was allowed for the last one is not."""
        modes = structs.replace(self.chat.session.modes, allowed=())
        self.chat.session = open_session(self.root, self.setup.config, self.screen)
        self.chat.session.modes = modes

    def offer_edits(self, answer: Answer, review: "Review") -> None:
        """The drafts last only if the user has commented on them, or they could not be written."""
        session, count = self.chat.session, len(review.written)
        review.comment, review.altered = "", ()
        if not self.setup.abilities.in_force.edit:
            return
        if answer.edit_errors and not self.screen.would_ask:
            review.refuse(answer.edits, answer.edit_errors)
        elif answer.edits:
            for error in answer.edit_errors:
                self.screen.alert(*finding_line(error, f"{error.path}:{error.line}"))
            record = session.undo_record(session.turns[-1])
            review.offer(answer.edits, caution=self._caution(answer), record=record)
        elif not (answer.refusals or any(it.call.name == "run_outside" for it in answer.steps)):
            self.screen.detail("· No file was changed.")
        if not (review.comment or review.has_failed):
            session.drop_drafts()
        session.note_written(review.written[count:])
        if review.altered:
            session.put(structs.replace(session.turns[-1], altered=tuple(review.altered)))

    @property
    def lasting_rules(self) -> tuple[str, ...]:
        """They are read afresh, since another conversation may have changed them."""
        return load_config(self.folder, self.options.project.config_file).settings.run.allow

    def set_lasting_rules(self, rules: Sequence[str]) -> None:
        from agentcli.frontends.outside.rules import save_rules

        save_rules(self.setup.config.user_file, list(dict.fromkeys(rules)))

    def _run_outside(self, context: Context, command: str) -> "Finished":
        from agentcli.frontends.outside import running

        running.require_sound_packages(command, context, self._http)
        self._require_permission(command.strip())
        with running.noting_changes(context.project.files, self._note_changes):
            self.screen.status(command.partition("\n")[0])
            return running.run_on_project(command, context, self.screen)

    def _note_changes(self, edits: Sequence[FileEdit]) -> None:
        self.chat.session.note_written(edits, is_by_command=True)
        if edits:
            self.screen.detail(f"· The command changed {listed([it.name for it in edits], 5)}.")

    def _require_permission(self, command: str) -> None:
        from agentcli.frontends.outside.rules import ANY_ARGUMENTS, is_allowed

        session, lasting = self.chat.session, self.lasting_rules
        if command in session.modes.allowed or is_allowed(command, lasting):
            return
        if (permission := self.screen.permit(command)) == "no":
            if not self.screen.can_ask:
                hint = "A script needs a rule for it, as `allow` under [run] in your settings."
                self.screen.notice(f"A command was not run outside the sandbox. {hint}", once=True)
            raise DeclinedError("The user did not allow this command.", "Go on without it.")
        # As a rule, a last `*` of the command would mean any arguments.
        if permission == "always" and not command.endswith(ANY_ARGUMENTS):
            self.set_lasting_rules([*lasting, command])
        elif permission != "once":
            session.set_modes(allowed=(*session.modes.allowed, command))

    def _caution(self, answer: Answer) -> str:
        """Say why the edits need the user's own yes, or return "" if --yes will do."""
        from agentcli.project.editing.hazards import running_later

        if names := running_later(answer.edits, self.root):
            return f"{listed(names, 3)} can make code run later"
        if answer.edit_errors:
            return f"The check finds that this breaks {answer.edit_errors[0].path}"
        if answer.has_failed_run:
            return FAILING_TESTS
        has_passed = answer.trial and answer.trial.status in ("passed", "no-worse")
        return (
            "Code may still use a name that is gone"
            if answer.edit_findings and not has_passed
            else ""
        )


def _abilities(options: ChatOptions, saved: Modes) -> Abilities:
    """The options add to what was left on, or turn it off."""
    abilities = Abilities(
        edit=(options.edit or saved.edit) and not options.no_edit,
        run=options.run or saved.run,
        test=options.test.strip() or saved.test,
        plan=options.plan or (saved.plan and not options.edit),
    )
    return replace(abilities, run=False, test="") if options.no_run else abilities
