"""The `check_code` tool: checks code for other agents. Our own answers are checked without it."""

from agentcli.agent.tools.base import Context, Result, Tool
from agentcli.base.messages import Parameter, ToolSpec


def _run(context: Context, code: str) -> Result:
    checker = context.checker()
    report = checker.check([checker.document("code", code)])
    lines = [
        f"line {finding.line}: {finding.severity}: {finding.advice}" for finding in report.findings
    ]
    lines += [f"Unchecked: {name}. {reason}" for name, reason in report.reasons.items()]
    return Result("\n".join([*lines, report.in_words()]), ok=report.is_conclusive)


TOOL = Tool(
    ToolSpec(
        "check_code",
        "Find packages, names and keywords that the installed versions lack. Nothing is run.",
        (Parameter("code", "Python, or Markdown with code blocks"),),
    ),
    _run,
)
