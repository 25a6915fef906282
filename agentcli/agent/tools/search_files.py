"""The `search_files` tool: finds text in the project's file names and contents."""

from agentcli.agent.tools.base import Context, Result, Tool
from agentcli.base.messages import Parameter, ToolSpec


def _run(context: Context, pattern: str) -> Result:
    from agentcli.project.files.search import search

    found = search(context.project.files, pattern)
    matches = [*found.names, *found.lines] or ["No file name or line matches."]
    return Result("\n".join([*matches, *found.gaps]))


TOOL = Tool(
    ToolSpec("search_files", "Find text in the project.", (Parameter("pattern"),)),
    _run,
)
