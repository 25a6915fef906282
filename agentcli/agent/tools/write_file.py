"""The `write_file` tool: drafts the whole of a file."""

from agentcli.agent.tools.base import Context, Result, Tool
from agentcli.base.errors import UsageError
from agentcli.base.messages import Parameter, ToolSpec
from agentcli.project.editing.slips import require_whole


def _run(context: Context, path: str, content: str) -> Result:
    drafts = context.drafts
    text = drafts.read(target := drafts.writable(path))
    if text.strip() and context.is_model_small:  # It would lose most of the file.
        raise UsageError(f"{path} exists.", "Use edit_file.")
    content = content.removesuffix("\n") + "\n" if content else ""
    if content == text and drafts.exists(target):
        raise UsageError("That changes nothing.")
    require_whole(path, text, content)
    drafts.put({target: content})
    return Result(f"Wrote {drafts.name_of(target)}.")


TOOL = Tool(
    ToolSpec(
        "write_file",
        "Create a file, or replace all of one.",
        (Parameter("path"), Parameter("content", may_be_empty=True)),
    ),
    _run,
    lambda context: context.may_edit,
    is_advanced=True,
    edits=True,
)
