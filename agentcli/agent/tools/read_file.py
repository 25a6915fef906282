"""The `read_file` tool: reads a project file or a range of its lines, or lists a folder."""

import re
from pathlib import Path

from agentcli.agent.long_files import line_range, outlined
from agentcli.agent.tokens import exceeds, largest_result
from agentcli.agent.tools.base import Context, Result, Tool
from agentcli.base.errors import UsageError
from agentcli.base.grammars import has_grammar
from agentcli.base.messages import Example, Parameter, Reading, Source, ToolSpec
from agentcli.project.files.access import ProjectFiles

MAX_ENTRIES = 200
_LINE_RANGE = re.compile(r"(.+):(\d{1,9})(?:-(\d{1,9})?)?")


def _run(context: Context, path: str) -> Result:
    files = context.project.files
    ranged = _LINE_RANGE.fullmatch(path)
    target = _find(files, ranged[1] if ranged else path)
    if target.is_dir():
        return Result(_listing(files, target))
    name, text = files.name_of(target), files.read(target)
    tokens = largest_result(context.window)
    if ranged:
        first, last = max(int(ranged[2]), 1), int(ranged[3]) if ranged[3] else None
        if first > min(count := text.removesuffix("\n").count("\n") + 1, last or count):
            raise UsageError(f"That range is empty; the file has {count} lines.")
        text = line_range(name, text, first, last, tokens)
    elif exceeds(text, tokens) and has_grammar(name):  # Of a log, the end matters most.
        text = outlined(name, text, tokens)
    text = text if text.strip() else "The file is empty."
    return Result(text, (Reading(Source(name, name), text),))


def _find(files: ProjectFiles, path: str) -> Path:
    """Resolve the path. If that fails, raise `UsageError` and suggest files of the same name.

    Small models often get the name right but invent the folder.
    """
    try:
        target = files.resolve(path)
        if not files.exists(target):
            raise UsageError(f"There is no file {path}.")
    except UsageError as error:
        from agentcli.project.files.search import files_named

        same_name = files_named(files, Path(path).name)
        hint = f"Did you mean {' or '.join(same_name)}?" if same_name else error.hint
        raise UsageError(error.message, hint) from None
    return target


def _listing(files: ProjectFiles, folder: Path) -> str:
    saved = (entry for entry in folder.iterdir() if files.exists(entry))
    entries = sorted(filter(files.allows, {*saved, *files.unsaved_in(folder)}))
    names = [entry.name + ("/" if entry.is_dir() else "") for entry in entries[:MAX_ENTRIES]]
    if len(entries) > MAX_ENTRIES:
        names.append(f"and {len(entries) - MAX_ENTRIES} more")
    return "\n".join(names) or "The folder is empty."


TOOL = Tool(
    ToolSpec(
        "read_file",
        "Read a file (a.py, a.py:10-40) or list a folder.",
        (Parameter("path"),),
        Example(
            "Which colour does ui/theme.cfg set?",
            {"path": "ui/theme.cfg"},
            "colour = blue",
            "It sets blue.",
        ),
    ),
    _run,
)
