"""Rewrites docs/commands.md from the commands' own help.

Usage: .venv/bin/python scripts/command_reference.py
"""

from pathlib import Path

from agentcli.frontends.cli.commands import command_line

PAGE = Path(__file__).resolve().parent.parent / "docs" / "commands.md"
INTRODUCTION = """\
# Commands

This is each command's `--help`; `scripts/command_reference.py` writes the page. Options go after
the command. [Asking](asking.md#output) gives the exit codes, and each command's page its JSON.
"""


def reference():
    return "\n".join([INTRODUCTION, *_sections(command_line(), "agent", parent=None)])


def _sections(command, name, parent):
    settings = command.context_settings | {"terminal_width": 100}
    context = command.context_class(command, info_name=name, parent=parent, **settings)
    yield f"## {context.command_path}\n\n```text\n{context.get_help()}\n```\n"
    for inner_name, inner in getattr(command, "commands", {}).items():
        yield from _sections(inner, inner_name, context)


if __name__ == "__main__":
    PAGE.write_text(reference(), encoding="utf-8")
