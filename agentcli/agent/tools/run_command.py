"""The `run_command` tool: runs a shell command in the sandbox."""

from typing import TYPE_CHECKING

from agentcli.agent.tools.base import Context, Result, Tool, switched_off
from agentcli.base.errors import UsageError
from agentcli.base.messages import Parameter, ToolSpec
from agentcli.base.secrets import PLACEHOLDER
from agentcli.base.text import listed

if TYPE_CHECKING:
    from agentcli.project.sandbox.watch import Finished

MAX_CHARACTERS = 20_000


def _run(context: Context, command: str) -> Result:
    if context.sandbox is None:
        raise switched_off("Running")
    require_plain(command, context.may_edit)
    finished = context.sandbox.run_shell(command)
    failure = failure_of(finished)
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


def require_plain(command: str, may_write: bool) -> None:
    if len(command) > MAX_CHARACTERS:
        raise UsageError(f"The command is longer than {MAX_CHARACTERS:,} characters.")
    if may_write and PLACEHOLDER.search(command):  # It could write that into a file.
        raise UsageError("A command cannot use a hidden secret.", "Use edit_file.")


def failure_of(finished: "Finished") -> str:
    if finished.stopped:
        return f"Stopped: {finished.stopped}."
    return f"Exit code {finished.code}." if finished.code else ""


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
