"""The REPL's slash commands. Each takes the REPL and the rest of its line."""

from collections.abc import Callable
from dataclasses import dataclass
from difflib import get_close_matches
from pathlib import Path

import typer

from agentcli.agent.question import Question
from agentcli.agent.sessions.turn import Turn
from agentcli.base.errors import Exit, UsageError
from agentcli.base.grammars import has_grammar
from agentcli.base.markdown import main_code
from agentcli.base.paths import relative_name
from agentcli.base.text import one_line, plural
from agentcli.frontends.cli.check import check
from agentcli.frontends.cli.check_pkg import check_pkg
from agentcli.frontends.cli.docs import docs
from agentcli.frontends.cli.groups import with_groups
from agentcli.frontends.cli.output import write_file
from agentcli.frontends.conversation import chat_config
from agentcli.frontends.repl import modes, workspace
from agentcli.frontends.repl.state import Repl
from agentcli.frontends.repl.words import split_words
from agentcli.frontends.ui.conversations import as_markdown
from agentcli.frontends.ui.transcript import show_compacted

_MAX_LISTED_MODELS = 30
_ALIASES = {"quit": "exit", "q": "exit", "?": "help", "": "help", "new": "clear"}
_KEYS = {
    "@file": "Attach a file; Tab completes it",
    "!COMMAND": "Run it in your shell; the next question gets its output",
    "Alt-Enter": "A new line; so does a final \\, or Enter within ```",
    "↑, Ctrl-R": "Earlier questions, and a search of them",
    "Typing": "During an answer, a line reaches the model at its next step",
    "Esc, Ctrl-C": "Stop the answer, and keep the work so far",
}


@dataclass(frozen=True)
class Command:
    """A slash command: its function, its help text and the syntax of its argument, if any."""

    run: Callable[[Repl, str], None]
    help: str
    argument: str = ""


def run_command(repl: Repl, name: str, argument: str) -> None:
    """Run a slash command. Raise `UsageError` if it is unknown or has an unexpected argument."""
    command = COMMANDS.get(_ALIASES.get(name, name))
    if command is None:
        if saved := (own := repl.own_commands()).get(name):
            return repl.ask(Question(saved.with_arguments(argument)))
        similar = get_close_matches(name, [*COMMANDS, *own], n=1)
        hint = f"Did you mean /{similar[0]}?" if similar else "/help lists them."
        raise UsageError(f"There is no command /{name}.", hint)
    if argument and not command.argument:
        raise UsageError(f"/{name} takes nothing after it.", f"Type /{name} alone.")
    return command.run(repl, argument)


def _help(repl: Repl, _: str) -> None:
    rows = {f"/{name} {command.argument}": command.help for name, command in COMMANDS.items()}
    own = {f"/{name}": it.description for name, it in repl.own_commands().items()}
    repl.screen.table(rows | {key: own[key] for key in own if key[1:] not in COMMANDS} | _KEYS)


def _model(repl: Repl, argument: str) -> None:
    dialogue = repl.dialogue
    settings, words = dialogue.setup.config.settings, split_words(argument)
    provider = words.pop(0) if words and words[0] in settings.providers else settings.provider
    if len(words) > 1:
        raise UsageError(f"There is no provider {words[0]}.", "Write /model [PROVIDER] [MODEL].")
    if argument:
        model = words[0] if words else None
        repl.use(chat_config(dialogue.folder, dialogue.options, provider, model))
    current = repl.chat.agent.provider
    repl.screen.result((current.model, "bold"), f" through {provider}, {current.window:,} tokens")
    if not argument:
        models = current.models()
        more = "…" if len(models) > _MAX_LISTED_MODELS else ""
        listed = ", ".join(models[:_MAX_LISTED_MODELS]) + more
        repl.screen.table(
            {"Models": listed or "not listed", "Providers": ", ".join(settings.providers)}
        )


def _tools(repl: Repl, _: str) -> None:
    if repl.dialogue.setup.config.settings.agent.max_steps:
        repl.screen.table({tool.name: tool.description for tool in repl.chat.agent.tools})
    else:
        repl.screen.result("The model is offered no tools, since max_steps is 0.")


def _add(repl: Repl, argument: str) -> None:
    workspace.add(repl, list(map(_unquoted, split_words(argument))))


def _drop(repl: Repl, argument: str) -> None:
    workspace.drop(repl, list(map(_unquoted, split_words(argument))))


def _check(repl: Repl, argument: str) -> None:
    added = " ".join(
        f'"{relative_name(path, repl.dialogue.folder)}"' for path in repl.added if has_grammar(path)
    )
    _wrap_cli_command("check", check)(repl, argument or added or ".")


def _clear(repl: Repl, _: str) -> None:
    old, drafts = repl.chat.session, ", with its unwritten drafts" * bool(repl.chat.drafts)
    repl.start_new_session()
    saved = f" The last is saved as {old.id}{drafts}." if old.is_saved else ""
    repl.screen.detail(f"A new conversation.{saved}")


def _compact(repl: Repl, _: str) -> None:
    if compacted := repl.chat.compact(is_requested=True):
        show_compacted(repl.screen, compacted)
        repl.needs_warm_up = True
    else:
        repl.screen.detail("The conversation is already short.")


def _undo(repl: Repl, _: str) -> None:
    if repl.unanswered:
        description = f"the unanswered “{one_line(repl.unanswered[0].text, 40)}”"
        repl.unanswered = None
    else:
        repl.restore_files(turn := _last_turn(repl))
        repl.chat.session.remove(turn)
        description = f"“{one_line(turn.question, 50)}”"
    repl.screen.detail(
        f"Took back {description}; {plural(len(repl.chat.session.turns), 'turn')} left."
    )


def _retry(repl: Repl, _: str) -> None:
    if repl.unanswered:
        repl.ask(*repl.unanswered)
    else:
        repl.restore_files(turn := _last_turn(repl))
        repl.ask(*repl.chat.again(turn))


def _commit(repl: Repl, argument: str) -> None:
    from agentcli.frontends.repl.commit import commit

    words = split_words(argument := argument.removeprefix("-m "))
    commit(repl, words[0] if len(words) == 1 else argument)


def _save(repl: Repl, argument: str) -> None:
    session = repl.chat.session
    _last_turn(repl)
    name = _unquoted(argument) or f"conversation-{session.id}.md"
    write_file(Path(name), session.redactor.hide(as_markdown(session.turns)), repl.screen)


def _code(repl: Repl, argument: str) -> None:
    newest_first = reversed(repl.chat.session.turns)
    turn = next((turn for turn in newest_first if main_code(turn.answer)), None)
    if turn is None:
        raise UsageError("No answer so far has a code block.", "Ask for some code first.")
    if argument:
        write_file(Path(_unquoted(argument)), main_code(turn.answer), repl.screen)
    else:
        repl.screen.result(main_code(turn.answer))
    if turn.is_wrong:
        repl.screen.notice(f"The check found errors in this code: {turn.verdict}.")


def _wrap_cli_command(name: str, function: Callable[..., object]) -> Callable[[Repl, str], None]:
    """Wrap a CLI command as a slash command. The REPL's project options are its defaults."""

    def run(repl: Repl, argument: str) -> None:
        app = typer.Typer(add_completion=False, rich_markup_mode=None)
        app.command()(with_groups(function))
        shared = repl.dialogue.options.project._asdict()
        words = split_words(argument)
        code = app(words, prog_name=f"/{name}", standalone_mode=False, default_map=shared)
        if code == Exit.INTERRUPTED:
            raise KeyboardInterrupt
        repl.exit_codes.add(Exit(code or Exit.OK))

    return run


def _exit(repl: Repl, _: str) -> None:
    repl.should_exit = True


def _last_turn(repl: Repl) -> Turn:
    if not repl.chat.session.turns:
        raise UsageError("The conversation is empty.", "Ask something first.")
    return repl.chat.session.turns[-1]


def _unquoted(name: str) -> str:
    return name.removeprefix("@").strip("\"'")


COMMANDS = {
    "help": Command(_help, "Show this list"),
    "model": Command(_model, "Show or change the model or the provider", "[PROVIDER] [MODEL]"),
    "mode": Command(modes.mode, "Show or change how questions are answered", "[auto|code|agent]"),
    "tools": Command(_tools, "List what the model may call"),
    "add": Command(_add, "Give these files with every question", "[FILE...]"),
    "drop": Command(_drop, "Stop giving these files, or all", "[FILE...]"),
    "diff": Command(
        lambda repl, _: workspace.diff(repl), "Show what this conversation has changed"
    ),
    "check": Command(_check, "Check these files, or the added ones, or all", "[PATH...]"),
    "edit": Command(modes.edit, "Let the model change files, if you approve", "[on|off]"),
    "run": Command(modes.run, "Let code run on a copy of the project", "[on|off]"),
    "test": Command(modes.test, "Name your own check, or off", "[COMMAND]"),
    "plan": Command(modes.plan, "Have the model only read, and give a plan", "[on|off|QUESTION]"),
    "permissions": Command(
        modes.permissions, "List or change what may run unasked", "[allow|remove RULE]"
    ),
    "commit": Command(_commit, "Commit what this conversation has changed", "[MESSAGE]"),
    "retry": Command(_retry, "Ask the last question again, or go on if it was stopped"),
    "undo": Command(_undo, "Take back the last question, its answer and its edits"),
    "compact": Command(_compact, "Shorten what the model remembers"),
    "clear": Command(_clear, "Start a new conversation"),
    "code": Command(_code, "Print the last code, or write it to a file", "[FILE]"),
    "save": Command(_save, "Write the conversation as Markdown", "[FILE]"),
    "docs": Command(_wrap_cli_command("docs", docs), "Look up documentation", "QUERY"),
    "pkg": Command(_wrap_cli_command("pkg", check_pkg), "Check packages", "NAME..."),
    "exit": Command(_exit, "Leave; so does Ctrl-D"),
}
