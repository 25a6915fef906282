"""The `search_files` tool: finds text in the project's file names and contents."""

from agentcli.agent.tools.base import Context, Result, Tool
from agentcli.base.messages import Parameter, ToolSpec


def _run(context: Context, pattern: str, path: str = "", all: bool = False) -> Result:
    from agentcli.project.files.search import FEW, MANY, search

    found = search(context.project.files, pattern, path, MANY if all else FEW)
    matches = [*found.names, *found.lines] or ["No file name or line matches."]
    return Result("\n".join([*matches, *found.gaps]))


TOOL = Tool(
    ToolSpec(
        "search_files",
        "Find text in the project.",
        (
            Parameter("pattern"),
            Parameter("path", "A folder, file or glob", required=False, is_advanced=True),
            Parameter("all", "Show every hit", required=False, type="boolean", is_advanced=True),
        ),
    ),
    _run,
)
