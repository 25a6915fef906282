"""Read a line, act on it, and survive whatever goes wrong."""

import sys
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice

from agentcli import __version__
from agentcli.agent.loop import Question
from agentcli.agent.sessions.store import past_questions
from agentcli.base.errors import AgentError, Exit, UsageError
from agentcli.base.text import printable
from agentcli.frontends.cli.failures import as_our_errors
from agentcli.frontends.cli.stdin import read_stdin
from agentcli.frontends.repl.commands import COMMANDS, run_command, split_command
from agentcli.frontends.repl.state import Repl
from agentcli.frontends.ui.conversations import show_resumed
from agentcli.frontends.ui.transcript import show_compacted
from agentcli.project.environments.python import own_python

MAX_REMEMBERED_QUESTIONS = 500
_KEPT = "/retry sends the question again, and ↑ edits it."


def converse(repl: Repl) -> Exit:
    if not (sys.stdin and sys.stdin.isatty()):
        return _follow_script(repl)
    screen = repl.screen
    screen.detail((f"agentcli {__version__}", "bold"), (" · /help · Ctrl-D leaves", "dim"))
    show_resumed(screen, repl.chat.session, repl.chat.provider.model)
    for line in _typed_lines(repl):
        before = repl.unanswered
        try:
            _act_on(line, repl)
        except KeyboardInterrupt:
            screen.notice(f"Cancelled. {_KEPT}" if repl.unanswered is not before else "Cancelled.")
        except AgentError as error:
            screen.error(error)
            if repl.unanswered is not before:
                screen.detail((f"Nothing is lost: {_KEPT}", "dim"))
    if (session := repl.chat.session).is_saved:
        screen.detail((f"Saved. To go on: agent --session {session.id}", "dim"))
    return Exit.OK


def _act_on(line: str, repl: Repl) -> None:
    with as_our_errors():
        if command := split_command(line):
            run_command(repl, *command)
        else:
            repl.ask(Question(line))


def _follow_script(repl: Repl) -> Exit:
    """The first failure ends it, since each line builds on those before."""
    lines = list(filter(None, map(_tidy, read_stdin(repl.screen, wait=False).split("\n"))))
    if not lines:
        raise UsageError("There is no terminal, and nothing was piped in.", "Use `agent ask`.")
    for line in lines:
        _act_on(line, repl)
        if repl.is_over:
            break
    return min(repl.exit_codes - {Exit.OK}, default=Exit.OK)


def _typed_lines(repl: Repl) -> Iterator[str]:
    _get_ready(repl)  # First, since all that follows takes a moment.
    from agentcli.frontends.ui.completion import Completions
    from agentcli.frontends.ui.prompt import Prompt, StatusBar

    context = repl.dialogue.new_context()
    helps = {name: command.help for name, command in COMMANDS.items()}
    completions = Completions(helps, context.project.files, lambda: _model_choices(repl))
    remembered = list(islice(past_questions(context.project.root), MAX_REMEMBERED_QUESTIONS))
    prompt = Prompt(remembered[::-1], completions)
    environment = (context.project.environments.python or own_python()).in_brief
    while not repl.is_over:
        try:
            _get_ready(repl)
            chat = repl.chat
            status = StatusBar(
                chat.provider, environment, chat.fullness, repl.dialogue.abilities.in_brief
            )
            repl.screen.detail("")
            if line := _tidy(prompt.read(status)):
                yield line
        except KeyboardInterrupt:
            continue
        except EOFError:
            return


def _get_ready(repl: Repl) -> None:
    """Compacts now rather than at the next question, so the server reads while the user types."""
    if compacted := repl.chat.compact(is_wanted=False):
        show_compacted(repl.screen, compacted)
    if compacted or repl.is_cold:
        repl.is_cold = False
        with suppress(AgentError):  # The next question will meet it and say so.
            repl.chat.warm_up()


def _model_choices(repl: Repl) -> list[str]:
    return [*repl.chat.provider.models(), *repl.dialogue.config.settings.providers]


def _tidy(line: str) -> str:
    return printable(line).strip("\n").rstrip()
