"""The `run_command` tool: runs a shell command in the sandbox."""

from agentcli.agent.tools.base import Context, Result, Tool, switched_off
from agentcli.base.errors import UsageError
from agentcli.base.messages import Parameter, ToolSpec
from agentcli.base.secrets import PLACEHOLDER
from agentcli.base.text import listed

MAX_CHARACTERS = 20_000


def _run(context: Context, command: str) -> Result:
    if context.sandbox is None:
        raise switched_off("Running")
    if len(command) > MAX_CHARACTERS:
        raise UsageError(f"The command is longer than {MAX_CHARACTERS:,} characters.")
    if context.may_edit and PLACEHOLDER.search(command):  # It could write that into a file.
        raise UsageError("A command cannot use a hidden secret.", "Use edit_file.")
    finished = context.sandbox.run_shell(command)
    failure = f"Exit code {finished.code}." if finished.code else ""
    if finished.stopped:
        failure = f"Stopped: {finished.stopped}."
    text = f"{finished.output}\n{failure}".strip("\n")
    if not context.may_edit:
        return Result(text or "It printed nothing.", ok=not failure)
    try:
        drafted, outputs = context.sandbox.shared.draft_changes(has_failed=bool(failure))
    except UsageError as error:
        refusal = f"None of the command's changes is kept. {error.message}"
        return Result(f"{refusal}\n{text}".strip(), ok=False, refusal=refusal)
    text += f"\nIt changed {listed(drafted, 10)}." if drafted else ""
    text += f"\nOnly in the copy, since git ignores them: {listed(outputs, 3)}." if outputs else ""
    return Result(text.strip("\n") or "It printed nothing.", ok=not failure)


TOOL = Tool(
    ToolSpec(
        "run_command",
        "Run a shell command offline, on a copy of the project with your edits.",
        (Parameter("command"),),
    ),
    _run,
    lambda context: context.sandbox is not None,
    changes_state=True,
)
