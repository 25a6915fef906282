"""The `git` tool: reads the repository's status, diff or log."""

from agentcli.agent.tools.base import Context, Result, Tool
from agentcli.base.errors import UsageError
from agentcli.base.messages import Parameter, ToolSpec


def _run(context: Context, command: str, path: str = "") -> Result:
    from agentcli.project.git import Repository

    repository = Repository(context.project.files, path)
    readers = {"status": repository.status, "diff": repository.diff, "log": repository.log}
    if not (read := readers.get(command.lower().removeprefix("git ").strip())):
        raise UsageError(f"The command must be one of {', '.join(readers)}.")
    return Result(read() or "There is nothing to show.")


def _is_available(context: Context) -> bool:
    marker = context.project.root / ".git"
    return marker.is_file() or (marker / "HEAD").is_file()


TOOL = Tool(
    ToolSpec(
        "git",
        "Read git's status, diff or log. They do not show your own edits.",
        (Parameter("command", "status, diff or log"), Parameter("path", required=False)),
    ),
    _run,
    _is_available,
    is_advanced=True,
)
