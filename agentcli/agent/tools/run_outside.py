"""The `run_outside` tool: runs a command on the real project, if the user allows it."""

from agentcli.agent.tools.base import Context, Result, Tool, switched_off
from agentcli.agent.tools.run_command import failure_of, require_plain
from agentcli.base.messages import Parameter, ToolSpec
from agentcli.base.text import listed


def _run(context: Context, command: str) -> Result:
    if context.run_outside is None:
        raise switched_off("Running")
    require_plain(command, may_write=True)
    finished = context.run_outside(context, command)
    if context.sandbox:
        context.sandbox.shared.close()  # The next command copies the project as it now is.
    lines = [finished.output, failure := failure_of(finished)]
    drafts = context.project.drafts
    if drafts and (lost := drafts.restore(drafts.patches)):
        lines.append(f"It changed the same lines as your edits of {listed(lost, 10)}. Redo those.")
    text = "\n".join(filter(None, lines)) or "It printed nothing."
    return Result(text, ok=not failure, may_have_installed=True)


TOOL = Tool(
    ToolSpec(
        "run_outside",
        "Run a command on the real project, with the network, if I approve. It does not see your "
        "edits. Use it only to install packages, or for what a sandbox cannot do.",
        (Parameter("command"),),
    ),
    _run,
    lambda context: context.run_outside is not None,
    is_advanced=True,
    changes_state=True,
)
