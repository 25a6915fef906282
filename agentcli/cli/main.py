"""The entry point: the list of commands, and the one place where failures become exit codes."""

import io
import os
import sys
from typing import Annotated, NoReturn

import typer

from agentcli import __version__
from agentcli.cli import ask, chat, check, check_pkg, config, docs, doctor, sessions, stop
from agentcli.cli.failures import as_our_errors
from agentcli.cli.options import examples
from agentcli.errors import AgentError, Exit, UsageError
from agentcli.text import redact
from agentcli.ui.screen import Screen

app = typer.Typer(
    name="agent",
    help="A coding agent for people who run their own models.",
    epilog=examples(
        *chat.EXAMPLES[:2], ask.EXAMPLES[0], check_pkg.EXAMPLES[0], docs.EXAMPLES[0], "agent doctor"
    ),
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
)
app.command("ask", epilog=examples(*ask.EXAMPLES))(ask.ask)
app.command("chat", epilog=examples(*chat.EXAMPLES))(chat.chat)
app.command("check", epilog=examples(*check.EXAMPLES))(check.check)
app.command("check-pkg", epilog=examples(*check_pkg.EXAMPLES))(check_pkg.check_pkg)
app.command("docs", epilog=examples(*docs.EXAMPLES))(docs.docs)
app.command("doctor")(doctor.doctor)
app.command("stop")(stop.stop)
app.add_typer(config.app, name="config")
app.add_typer(sessions.app, name="sessions")
_COMMANDS = [it.name for it in app.registered_commands] + [it.name for it in app.registered_groups]
_OWN_OPTIONS = ("-h", "--help", "--version", "--install-completion", "--show-completion")


@app.callback(invoke_without_command=True)
def _root(
    context: typer.Context,
    version: Annotated[bool, typer.Option("--version", help="Show the version.")] = False,
) -> None:
    if version or not context.invoked_subcommand:
        print(f"agentcli {__version__}" if version else context.get_help())
        raise typer.Exit


def main(arguments: list[str]) -> int:
    try:
        with as_our_errors():
            code = app(_with_command(arguments), prog_name="agent", standalone_mode=False)
        return int(code or Exit.OK)
    except AgentError as error:
        failure = error
    except (KeyboardInterrupt, typer.Abort):
        return Exit.INTERRUPTED
    if "--json" in arguments:
        Screen().json({"error": {"message": redact(failure.message), "hint": redact(failure.hint)}})
    Screen().error(failure)
    return failure.exit_code


def _with_command(arguments: list[str]) -> list[str]:
    """`agent` and `agent -c` mean `agent chat`. A script's bare `agent` gets the help."""
    if not arguments:
        return ["chat"] if sys.stdin and sys.stdin.isatty() and sys.stdout.isatty() else []
    first = arguments[0]
    if not first.startswith("-") or first in (*_OWN_OPTIONS, "--"):
        return arguments
    if late := next((it for it in arguments if it in _COMMANDS), None):
        raise UsageError("Options go after the command.", f"Write: agent {late} {first} ...")
    return ["chat", *arguments]


def run() -> NoReturn:
    # httpx would import its own command line, and with it click and rich: 70 ms for nothing.
    sys.modules.setdefault("httpx._main", None)  # type: ignore[arg-type]
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding=None if stream.isatty() else "utf-8", errors="replace")
    try:
        sys.exit(main(sys.argv[1:]))
    except BrokenPipeError:
        os._exit(Exit.UNKNOWN)  # Whoever read our output has gone, so a flush would fail too.
