"""The list of commands, and the code that picks one from the arguments."""

import sys
from collections.abc import Callable
from functools import cache
from typing import Annotated

import typer

from agentcli.base.errors import UsageError
from agentcli.base.version import __version__
from agentcli.frontends.cli import (
    acp,
    ask,
    chat,
    check,
    check_pkg,
    config,
    docs,
    doctor,
    fix,
    hook,
    index,
    mcp,
    research,
    sessions,
    stop,
    undo,
    upgrade,
)
from agentcli.frontends.cli.groups import with_groups
from agentcli.frontends.cli.options import examples

_COMMANDS: dict[str, tuple[Callable[..., object], tuple[str, ...]]] = {
    "ask": (ask.ask, ask.EXAMPLES),
    "chat": (chat.chat, chat.EXAMPLES),
    "check": (check.check, check.EXAMPLES),
    "check-pkg": (check_pkg.check_pkg, check_pkg.EXAMPLES),
    "fix": (fix.fix, fix.EXAMPLES),
    "upgrade": (upgrade.upgrade, upgrade.EXAMPLES),
    "undo": (undo.undo, undo.EXAMPLES),
    "docs": (docs.docs, docs.EXAMPLES),
    "index": (index.index, index.EXAMPLES),
    "research": (research.research, research.EXAMPLES),
    "hook": (hook.hook, hook.EXAMPLES),
    "mcp": (mcp.mcp, mcp.EXAMPLES),
    "acp": (acp.acp, acp.EXAMPLES),
    "doctor": (doctor.doctor, ()),
    "stop": (stop.stop, ()),
}
_GROUPS = {"config": config.app, "sessions": sessions.app}
_NAMES = (*_COMMANDS, *_GROUPS)
_OVERVIEWS = ("-h", "--help", "--version")  # They show no command's options, and run none.
_OWN_OPTIONS = (*_OVERVIEWS, "--install-completion", "--show-completion")
_EXAMPLES = (*chat.EXAMPLES[:2], ask.EXAMPLES[0], check_pkg.EXAMPLES[0], docs.EXAMPLES[0])


@cache
def command_line(first_word: str = "") -> Callable[..., int | None]:
    """Build the Typer application, with only the command `first_word` if there is one.

    Typer takes a few milliseconds to build each command, so a run builds only the one it needs.
    """
    app = typer.Typer(
        name="agent",
        help="A coding agent for people who run their own models.",
        epilog=examples(*_EXAMPLES, "agent doctor"),
        callback=_root,
        invoke_without_command=True,
        rich_markup_mode=None,
        context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
    )
    for name in [first_word] if first_word in _NAMES else _NAMES:
        if name in _GROUPS:
            app.add_typer(_GROUPS[name], name=name)
        elif first_word in _OVERVIEWS:
            app.command(name, help=_COMMANDS[name][0].__doc__)(lambda: None)
        else:
            function, example_lines = _COMMANDS[name]
            epilog = examples(*example_lines) if example_lines else None
            app.command(name, epilog=epilog)(with_groups(function))
    return typer.main.get_command(app)


def _root(
    context: typer.Context,
    version: Annotated[bool, typer.Option("--version", help="Show the version.")] = False,
) -> None:
    if version or not context.invoked_subcommand:
        print(f"agentcli {__version__}" if version else context.get_help())
        raise typer.Exit


def with_command(arguments: list[str]) -> list[str]:
    """Return the arguments with any implied command added.

    `agent` and `agent -c` mean `agent chat`. With no terminal, a bare `agent` shows the help.
    """
    if not arguments:
        return ["chat"] if sys.stdin and sys.stdin.isatty() and sys.stdout.isatty() else []
    first, *rest = arguments
    if first == "help":
        return [*rest, "--help"]
    if not first.startswith("-") or first in (*_OWN_OPTIONS, "--"):
        return arguments
    if command := next((word for word in arguments if word in _NAMES), None):
        raise UsageError("Options go after the command.", f"Write: agent {command} {first} ...")
    return ["chat", *arguments]
