"""The `calculate` tool: evaluates an arithmetic expression."""

from agentcli.agent.tools.arithmetic import evaluate
from agentcli.agent.tools.base import Context, Result, Tool
from agentcli.base.messages import Example, Parameter, ToolSpec


def _run(_: Context, expression: str) -> Result:
    return Result(evaluate(expression))


TOOL = Tool(
    ToolSpec(
        "calculate",
        "Work out arithmetic.",
        (Parameter("expression"),),
        Example("What is 4817 * 362?", {"expression": "4817 * 362"}, "1743754", "It is 1743754."),
    ),
    _run,
)
