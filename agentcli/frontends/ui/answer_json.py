"""An answer as the JSON that scripts rely on."""

from collections.abc import Container
from dataclasses import asdict
from typing import Any

from agentcli.agent.events import Answer
from agentcli.check.findings import Report
from agentcli.frontends.ui.findings import report_json
from agentcli.project.editing.saved import FileEdit


def answer_json(
    answer: Answer, session: str | None, written: Container[FileEdit] = ()
) -> dict[str, Any]:
    return {
        "answer": answer.text,
        "model": answer.model,
        "session": session,
        "steps": [
            {
                "tool": step.call.name,
                "arguments": step.call.arguments,
                "result": step.result,
                "ok": step.ok,
            }
            for step in answer.steps
        ],
        **report_json(answer.report or Report()),
        "repairs": [{"from": it.old, "to": it.new, "reason": it.reason} for it in answer.repairs],
        "sources": [asdict(source) for source in answer.sources],
        "usage": asdict(answer.usage),
        "run": asdict(answer.trial) if answer.trial else None,
        "edits": [
            {"path": it.name, "diff": it.diff, "written": it in written} for it in answer.edits
        ],
    }
