"""The REPL's main loop: read a line, act on it, and continue after an error."""

import re
import sys
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice

from agentcli.agent.question import Question
from agentcli.agent.sessions.store import past_questions
from agentcli.base.errors import AgentError, Exit, UsageError
from agentcli.base.text import printable
from agentcli.base.version import __version__
from agentcli.frontends.cli.failures import as_usage_errors
from agentcli.frontends.cli.stdin import read_stdin
from agentcli.frontends.cli.undo import recover_writes
from agentcli.frontends.repl.commands import COMMANDS, run_command
from agentcli.frontends.repl.state import Repl
from agentcli.frontends.repl.workspace import run_in_shell
from agentcli.frontends.ui.conversations import show_resumed
from agentcli.frontends.ui.slash import split_command
from agentcli.frontends.ui.transcript import show_compacted
from agentcli.project.environments.python import own_python

MAX_REMEMBERED_QUESTIONS = 500
_SHELL_COMMAND = re.compile(
    r"! ?([\w./~$(\"'].*)"
)  # Pasted text has more lines, and `![` is Markdown.


def converse(repl: Repl) -> Exit:
    """Run the REPL until the user leaves or the piped input ends. Return the exit code."""
    if not (sys.stdin and sys.stdin.isatty()):
        return _run_script(repl)
    screen = repl.screen
    screen.detail((f"agentcli {__version__}", "bold"), (" · /help · Ctrl-D leaves", "dim"))
    show_resumed(screen, repl.chat.session, repl.chat.agent.provider.model)
    for line in _typed_lines(repl):
        before, last_turn = repl.unanswered, repl.chat.stopped_turn
        try:
            recover_writes()  # A second Ctrl-C may have cut the last one's clean-up short.
            _act_on(line, repl)
        except KeyboardInterrupt:
            screen.notice(f"Stopped. {_way_on(repl, before, last_turn)}".strip())
            repl.unsent = screen.keyboard.take_all()
        except AgentError as error:
            screen.error(error)
            if way_on := _way_on(repl, before, last_turn):
                screen.detail((f"Nothing is lost: {way_on}", "dim"))
            repl.unsent = screen.keyboard.take_all()
    if (session := repl.chat.session).is_saved:
        screen.detail((f"Saved. To go on: agent --session {session.id}", "dim"))
    return Exit.OK


def _way_on(repl: Repl, unanswered_before: object, stopped_before: object) -> str:
    if repl.unanswered and repl.unanswered is not unanswered_before:
        return "/retry sends the question again, and ↑ edits it."
    if repl.chat.stopped_turn not in (None, stopped_before):
        return "/retry goes on, or say what to do now. /undo takes the question back."
    return repl.about_drafts


def _act_on(line: str, repl: Repl) -> None:
    with as_usage_errors():
        if command := split_command(line):
            run_command(repl, *command)
        elif shell := _SHELL_COMMAND.fullmatch(line):
            run_in_shell(repl, shell[1])
        else:
            repl.ask(Question(line))


def _run_script(repl: Repl) -> Exit:
    """Act on each line of piped input. Stop at the first error, since later lines depend on it."""
    lines = list(filter(None, map(_tidy, read_stdin(repl.screen, wait=False).split("\n"))))
    if not lines:
        raise UsageError("There is no terminal, and nothing was piped in.", "Use `agent ask`.")
    for line in lines:
        _act_on(line, repl)
        if repl.should_exit:
            break
    return min(repl.exit_codes - {Exit.OK}, default=Exit.OK)


def _typed_lines(repl: Repl) -> Iterator[str]:
    """Yield each line that the user types, until /exit or Ctrl-D."""
    _warm_up(repl)  # First, so that the server works during the slow imports below.
    from agentcli.frontends.ui.completion import Completions
    from agentcli.frontends.ui.prompt import Prompt, StatusBar

    context = repl.dialogue.agent.new_context()
    help_texts = {name: saved.description for name, saved in repl.own_commands().items()}
    help_texts |= {name: command.help for name, command in COMMANDS.items()}
    completions = Completions(help_texts, context.project.files, lambda: _model_choices(repl))
    remembered = list(islice(past_questions(context.project.root), MAX_REMEMBERED_QUESTIONS))
    prompt = Prompt(remembered[::-1], completions)
    environment = (context.project.environments.python or own_python()).in_brief
    while not repl.should_exit:
        if typed_ahead := repl.screen.keyboard.take_first_line():
            repl.screen.detail(("\n> ", "bold cyan"), typed_ahead)
            yield typed_ahead
            continue
        try:
            _warm_up(repl)
            chat = repl.chat
            status = StatusBar(
                chat.agent.provider,
                environment,
                chat.fullness,
                repl.dialogue.setup.abilities.in_brief,
            )
            repl.screen.detail("")
            begun, repl.unsent = repl.unsent + repl.screen.keyboard.take_all(), ""
            if line := _tidy(prompt.read(status, begun)):
                yield line
        except KeyboardInterrupt:
            continue
        except EOFError:
            return


def _warm_up(repl: Repl) -> None:
    """Compact the conversation if needed, and let the model's server read it ahead of time.

    The server then works while the user types, and the next answer starts sooner.
    """
    if compacted := repl.chat.compact(is_requested=False):
        show_compacted(repl.screen, compacted)
    if compacted or repl.needs_warm_up:
        repl.needs_warm_up = False
        with suppress(AgentError):  # The next question will report the same error.
            repl.chat.warm_up()


def _model_choices(repl: Repl) -> list[str]:
    return [*repl.chat.agent.provider.models(), *repl.dialogue.setup.config.settings.providers]


def _tidy(line: str) -> str:
    return printable(line).strip("\n").rstrip()
