"""For other agents. Our own answers are checked unasked."""

from agentcli.messages import Parameter, ToolSpec
from agentcli.tools.base import Context, Result, Tool
from agentcli.verify.documents import Document
from agentcli.verify.verifier import Verifier


def _run(context: Context, code: str) -> Result:
    report = Verifier(context.library).check([Document.of_text("code", code)])
    lines = [f"line {it.line}: {it.severity}: {it.advice}" for it in report.findings]
    lines += [f"Unchecked: {name}. {reason}" for name, reason in report.unchecked.items()]
    return Result("\n".join([*lines, report.in_words()]), ok=not report.is_incomplete)


TOOL = Tool(
    ToolSpec(
        "check_code",
        "Find packages, names and keywords that the installed versions lack. Nothing is run.",
        (Parameter("code", "Python, or Markdown with code blocks"),),
    ),
    _run,
)
