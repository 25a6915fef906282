"""The entry point: the list of commands, and the one place where failures become exit codes."""

import io
import os
import sys
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Annotated, NoReturn, TextIO

import typer

from agentcli import __version__
from agentcli.cli import (
    ask,
    chat,
    check,
    check_pkg,
    config,
    docs,
    doctor,
    index,
    mcp,
    research,
    sessions,
    stop,
)
from agentcli.cli.failures import as_our_errors
from agentcli.cli.options import examples
from agentcli.errors import AgentError, Exit, UsageError
from agentcli.text import redact
from agentcli.ui.screen import Screen

_COMMANDS: dict[str, tuple[Callable[..., object], tuple[str, ...]]] = {
    "ask": (ask.ask, ask.EXAMPLES),
    "chat": (chat.chat, chat.EXAMPLES),
    "check": (check.check, check.EXAMPLES),
    "check-pkg": (check_pkg.check_pkg, check_pkg.EXAMPLES),
    "docs": (docs.docs, docs.EXAMPLES),
    "index": (index.index, index.EXAMPLES),
    "research": (research.research, research.EXAMPLES),
    "mcp": (mcp.mcp, mcp.EXAMPLES),
    "doctor": (doctor.doctor, ()),
    "stop": (stop.stop, ()),
}
_GROUPS = {"config": config.app, "sessions": sessions.app}
_NAMES = (*_COMMANDS, *_GROUPS)
_OWN_OPTIONS = ("-h", "--help", "--version", "--install-completion", "--show-completion")
_EXAMPLES = (*chat.EXAMPLES[:2], ask.EXAMPLES[0], check_pkg.EXAMPLES[0], docs.EXAMPLES[0])


@cache
def _command_line(*names: str) -> Callable[..., int | None]:
    """Typer takes some milliseconds over each command, so a run builds only the one it needs."""
    app = typer.Typer(
        name="agent",
        help="A coding agent for people who run their own models.",
        epilog=examples(*_EXAMPLES, "agent doctor"),
        callback=_root,
        invoke_without_command=True,
        rich_markup_mode=None,
        context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
    )
    for name in names:
        if name in _GROUPS:
            app.add_typer(_GROUPS[name], name=name)
        else:
            function, shown = _COMMANDS[name]
            app.command(name, epilog=examples(*shown) if shown else None)(function)
    return typer.main.get_command(app)


def _root(
    context: typer.Context,
    version: Annotated[bool, typer.Option("--version", help="Show the version.")] = False,
) -> None:
    if version or not context.invoked_subcommand:
        print(f"agentcli {__version__}" if version else context.get_help())
        raise typer.Exit


def main(arguments: list[str]) -> int:
    try:
        words = _with_command(arguments)
        command_line = _command_line(*[it for it in words[:1] if it in _NAMES] or _NAMES)
        with as_our_errors():
            return command_line(words, prog_name="agent", standalone_mode=False) or Exit.OK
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
    if late := next((it for it in arguments if it in _NAMES), None):
        raise UsageError("Options go after the command.", f"Write: agent {late} {first} ...")
    return ["chat", *arguments]


def run() -> NoReturn:
    # httpx would import its own command line, and with it click and rich: 70 ms for nothing.
    sys.modules.setdefault("httpx._main", None)  # type: ignore[arg-type]
    sys.stdout, sys.stderr = _for_any_text(sys.stdout), _for_any_text(sys.stderr)
    try:
        code = main(sys.argv[1:])
        sys.stdout.flush()
        sys.exit(code)
    except (OSError, SystemExit) as error:
        # Typer and rich turn a closed pipe into exit code 1, which scripts take for a finding.
        if isinstance(error, OSError) or isinstance(error.__context__, BrokenPipeError):
            os._exit(Exit.UNKNOWN)  # Our output cannot be written, so a flush would fail too.
        raise


def _for_any_text(stream: TextIO | None) -> TextIO:
    """A stream that was closed before we started is `None`."""
    stream = stream or Path(os.devnull).open("w")  # noqa: SIM115 - it lasts as long as the process
    if isinstance(stream, io.TextIOWrapper):
        stream.reconfigure(encoding=None if stream.isatty() else "utf-8", errors="replace")
    return stream
