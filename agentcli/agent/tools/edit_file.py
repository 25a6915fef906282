"""The `edit_file` tool: drafts a change to a file, or a new file, for the user to approve."""

from functools import partial
from pathlib import Path

from agentcli.agent.tools.base import Context, Result, Tool
from agentcli.base.errors import UsageError
from agentcli.base.messages import Example, Parameter, ToolSpec
from agentcli.check.documents import Document
from agentcli.project.editing.matching import replaced
from agentcli.project.editing.slips import require_whole


def _run(context: Context, path: str, new: str, old: str = "") -> Result:
    drafts = context.drafts
    target = drafts.writable(path)
    if old.strip() and not drafts.exists(target):
        raise UsageError(f"There is no file {path}.", "To create it, leave `old` empty.")
    text = drafts.read(target)
    if text.strip() and not old.strip():
        raise UsageError(f"{path} exists.", "Quote the lines to replace as `old`.")
    whole = new.removesuffix("\n") + "\n" if new else ""
    changed = (
        replaced(text, old, new, partial(_is_valid, context, target)) if old.strip() else whole
    )
    if changed == text and drafts.exists(target):
        raise UsageError("That changes nothing.")
    require_whole(path, text, changed)
    drafts.put({target: changed})
    return Result(f"Edited {drafts.name_of(target)}.")


def _is_valid(context: Context, path: Path, text: str) -> bool:
    """Only where indentation is syntax can a parser rule a reading out."""
    if not (language := context.languages.of_file(path)):
        return True
    analyzer, document = language.analyzer((), ""), Document(path.name, text, "source")
    return analyzer.parses(text) and not analyzer.compile_errors(document)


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
    edits=True,
)
