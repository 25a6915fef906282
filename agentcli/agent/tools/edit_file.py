"""The `edit_file` tool: drafts a change to a file, or a new file, for the user to approve."""

from pathlib import Path

from agentcli.agent.tools.base import Context, Result, Tool, switched_off
from agentcli.base.errors import UsageError
from agentcli.base.messages import Example, Parameter, ToolSpec
from agentcli.check.edits import added_errors
from agentcli.project.editing.drafts import Drafts
from agentcli.project.editing.matching import replaced

MAX_FAULTS = 3


def _run(context: Context, path: str, new: str, old: str = "") -> Result:
    if (drafts := context.project.drafts) is None:
        raise switched_off("Editing")
    target = drafts.writable(path)
    if old.strip() and not drafts.exists(target):
        raise UsageError(f"There is no file {path}.", "To create it, leave `old` empty.")
    text = drafts.read(target)
    if text.strip() and not old.strip():
        raise UsageError(f"{path} exists.", "Quote the lines to replace as `old`.")
    whole = new.rstrip("\n") + "\n" if new else ""
    changed = replaced(text, old, new) if old.strip() else whole
    if changed == text and drafts.exists(target):
        raise UsageError("That changes nothing.")
    draft(context, drafts, target, changed)
    return Result(f"Edited {drafts.name_of(target)}.")


def draft(context: Context, drafts: Drafts, path: Path, text: str) -> None:
    """Store the text as the file's draft. Raise `UsageError` if it adds errors to the file."""
    name = drafts.name_of(path)
    drafted = [file.relative_to(drafts.root) for file in drafts.contents()]
    errors = added_errors(context.checker(), path, name, drafts.read(path), text, drafted)
    if errors:
        faults = (f"{error.advice} {error.help}".rstrip() for error in errors[:MAX_FAULTS])
        raise UsageError(f"That would break {name}, so it is unchanged.", " ".join(faults))
    drafts.put(path, text)


TOOL = Tool(
    ToolSpec(
        "edit_file",
        "Replace the text old with new. An empty old creates the file.",
        (Parameter("path"), Parameter("old", required=False), Parameter("new", may_be_empty=True)),
        Example(
            "Make ui/theme.cfg set red.",
            {"path": "ui/theme.cfg", "old": "colour = blue", "new": "colour = red"},
            "Edited ui/theme.cfg.",
            "It now sets red.",
        ),
    ),
    _run,
    lambda context: context.may_edit,
)
