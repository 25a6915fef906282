"""The list of commands, and the code that picks one from the arguments."""

import sys
from collections.abc import Callable
from functools import cache
from importlib import import_module
from types import ModuleType
from typing import Annotated

import typer

from agentcli.base.errors import UsageError
from agentcli.base.version import __version__
from agentcli.frontends.cli.groups import with_groups
from agentcli.frontends.cli.options import examples

# Each has a module of its name here, with `EXAMPLES` and a function of that name, or else an `app`.
_COMMANDS = "ask chat check check-pkg fix upgrade undo docs index research hook mcp acp doctor stop"
_GROUPS = ("config", "sessions")
_NAMES = (*_COMMANDS.split(), *_GROUPS)
_OVERVIEWS = ("-h", "--help", "--version")  # They show no command's options, and run none.
_OWN_OPTIONS = (*_OVERVIEWS, "--install-completion", "--show-completion")


@cache
def command_line(first_word: str = "") -> Callable[..., int | None]:
    """Build the Typer application, with only the command `first_word` if there is one.

    Each takes a few milliseconds to load and to build, so a run has only the one that it needs.
    """
    app = typer.Typer(
        name="agent",
        help="A coding agent for people who run their own models.",
        epilog=None if first_word in _NAMES else _first_examples(),
        callback=_root,
        invoke_without_command=True,
        rich_markup_mode=None,
        context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
    )
    for name in [first_word] if first_word in _NAMES else _NAMES:
        module = _module_of(name)
        if name in _GROUPS:
            app.add_typer(module.app, name=name)
            continue
        function = getattr(module, name.replace("-", "_"))
        if first_word in _OVERVIEWS:
            app.command(name, help=function.__doc__)(lambda: None)
        else:
            lines = getattr(module, "EXAMPLES", ())
            app.command(name, epilog=examples(*lines) if lines else None)(with_groups(function))
    return typer.main.get_command(app)


def _module_of(command: str) -> ModuleType:
    return import_module(f"{__package__}.{command.replace('-', '_')}")


def _first_examples() -> str:
    others = (_module_of(name).EXAMPLES[0] for name in ("ask", "check-pkg", "docs"))
    return examples(*_module_of("chat").EXAMPLES[:2], *others, "agent doctor")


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
