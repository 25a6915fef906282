"""Rewrites docs/commands.md from the commands' own help.

Usage: .venv/bin/python scripts/command_reference.py
"""

from collections import Counter
from pathlib import Path
from textwrap import fill

from agentcli.frontends.cli.commands import command_line

PAGE = Path(__file__).resolve().parent.parent / "docs" / "commands.md"
INTRODUCTION = """\
# Commands

`scripts/command_reference.py` writes this page from each command's `--help`. Options go after the
command, and those that commands share are explained [once](#shared-options).
[Asking](asking.md#in-scripts) gives the exit codes, and each command's page its JSON.
"""


def reference():
    # It is built anew, because its options are about to be hidden.
    contexts = list(_contexts(command_line.__wrapped__(), "agent", parent=None))
    uses = Counter(record for context in contexts for record in _options(context).values())
    commonest = {_long_name(record): record for record in sorted(uses, key=uses.get)}
    shared = [record for _, record in sorted(commonest.items()) if uses[record] > 1]
    sections = [_section(context, shared) for context in contexts]
    rows = "".join(f"| `{names}` | {help} |\n" for names, help in shared)
    table = f"## Shared options\n\n| Option | Meaning |\n|---|---|\n{rows}"
    return "\n".join([INTRODUCTION, *sections, table])


def _contexts(command, name, parent):
    settings = command.context_settings | {"terminal_width": 100, "help_option_names": []}
    yield (context := command.context_class(command, info_name=name, parent=parent, **settings))
    for inner_name, inner in getattr(command, "commands", {}).items():
        yield from _contexts(inner, inner_name, context)


def _options(context):
    """Return the names and the help of each option that is shown."""
    options = (each for each in context.command.params if each.param_type_name == "option")
    return {option: record for option in options if (record := option.get_help_record(context))}


def _long_name(record):
    return record[0].partition("--")[2].split()[0]


def _section(context, shared):
    names = []
    for option, record in _options(context).items():
        if record in shared:
            option.hidden = True
            names.append(f"`--{_long_name(record)}`")
    for inner in getattr(context.command, "commands", {}).values():
        inner.hidden = True  # It has its own section.
    others = f"\n{fill('Shared options: ' + ', '.join(names), 110, break_on_hyphens=False)}.\n"
    section = f"## {context.command_path}\n\n```text\n{context.get_help()}\n```\n"
    return section + others if names else section


if __name__ == "__main__":
    PAGE.write_text(reference(), encoding="utf-8")
