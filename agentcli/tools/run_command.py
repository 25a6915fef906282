from agentcli.errors import UsageError
from agentcli.messages import Parameter, ToolSpec
from agentcli.tools.base import Context, Result, Tool, switched_off

MAX_CHARACTERS = 20_000


def _run(context: Context, command: str) -> Result:
    if context.runner is None:
        raise switched_off("Running")
    if len(command) > MAX_CHARACTERS:
        raise UsageError(f"The command is longer than {MAX_CHARACTERS:,} characters.")
    done = context.runner.shell(command)
    end = f"Stopped: {done.stopped}." if done.stopped else done.code and f"Exit code {done.code}."
    text = f"{done.output}\n{end or ''}".strip("\n")
    return Result(text or "It printed nothing.", ok=not end)


TOOL = Tool(
    ToolSpec(
        "run_command",
        "Run a shell command offline, on a copy of the project. Its writes are lost.",
        (Parameter("command"),),
    ),
    _run,
    lambda context: context.runner is not None,
)
