from agentcli.agent.tools.base import Context, Result, Tool, switched_off
from agentcli.base.errors import UsageError
from agentcli.base.messages import Parameter, ToolSpec

MAX_CHARACTERS = 20_000


def _run(context: Context, command: str) -> Result:
    if context.sandbox is None:
        raise switched_off("Running")
    if len(command) > MAX_CHARACTERS:
        raise UsageError(f"The command is longer than {MAX_CHARACTERS:,} characters.")
    done = context.sandbox.run_shell(command)
    end = f"Exit code {done.code}." if done.code else ""
    if done.stopped:
        end = f"Stopped: {done.stopped}."
    text = f"{done.output}\n{end}".strip("\n")
    return Result(text or "It printed nothing.", ok=not end)


TOOL = Tool(
    ToolSpec(
        "run_command",
        "Run a shell command offline, on a copy of the project. Its writes are lost.",
        (Parameter("command"),),
    ),
    _run,
    lambda context: context.sandbox is not None,
)
