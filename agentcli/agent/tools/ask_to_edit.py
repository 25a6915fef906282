"""The `ask_to_edit` tool: has the user offered editing, once the answer is given."""

from agentcli.agent.tools.base import Context, Result, Tool
from agentcli.base.messages import ToolSpec


def _run(_: Context) -> Result:
    return Result("The user will be asked. Now say in one sentence what you would change.")


TOOL = Tool(
    ToolSpec("ask_to_edit", "Editing is off. Call this if I have asked you to change files.", ()),
    _run,
    lambda context: context.can_offer_editing,
    is_advanced=True,
)
