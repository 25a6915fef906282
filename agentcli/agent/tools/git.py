"""The `git` tool: reads the repository's status and history."""

from agentcli.agent.tools.base import Context, Result, Tool
from agentcli.base.messages import Parameter, ToolSpec
from agentcli.project.git.repository import Repository, has_repository


def _run(context: Context, command: str, path: str = "") -> Result:
    from agentcli.project.git.reading import read_git

    text = read_git(Repository(context.project.files), command, path)
    return Result(text or "There is nothing to show.")


TOOL = Tool(
    ToolSpec(
        "git",
        "Read git's status, diff, log, show or blame. They do not show your own edits.",
        (
            Parameter("command", "As in: diff HEAD~1, show HEAD:a.py, blame -L 5,9 a.py"),
            Parameter("path", required=False),
        ),
    ),
    _run,
    lambda context: has_repository(context.project.root),
    is_advanced=True,
)
