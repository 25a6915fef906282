"""The `move_file` tool: drafts the move of a file."""

from agentcli.agent.tools.base import Context, Result, Tool
from agentcli.base.messages import Parameter, ToolSpec


def _run(context: Context, path: str, to: str) -> Result:
    drafts = context.drafts
    source, target = drafts.removable(path), drafts.writable(to)
    target = (
        drafts.writable(str(target / source.name))
        if target.is_dir() or to.endswith("/")
        else target
    )
    drafts.move(source, target)
    return Result(f"Moved {drafts.name_of(source)} to {drafts.name_of(target)}.")


TOOL = Tool(
    ToolSpec("move_file", "Move or rename a file.", (Parameter("path"), Parameter("to"))),
    _run,
    lambda context: context.may_edit,
    is_advanced=True,
    edits=True,
)
