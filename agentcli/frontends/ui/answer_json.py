"""Converts an answer to the JSON that scripts rely on."""

from collections.abc import Iterable
from dataclasses import asdict
from typing import Any

from agentcli.agent.answer import Answer
from agentcli.agent.events import Step
from agentcli.check.references import Report
from agentcli.frontends.ui.docs import docs_json
from agentcli.frontends.ui.findings import report_json
from agentcli.languages.trial import Trial
from agentcli.models.providers.base import Searched
from agentcli.project.editing.saved import FileEdit

_RUN_FIELDS = ("status", "command", "output", "example")


def answer_json(
    answer: Answer, session: str | None, written: Iterable[FileEdit] = ()
) -> dict[str, Any]:
    """Return the JSON fields of an answer. `written` holds the edits that were saved to disk."""
    report, names = answer.report or Report(), {edit.name for edit in written}
    return {
        "answer": answer.text,
        "model": answer.model,
        "session": session,
        "steps": list(map(step_json, answer.steps)),
        **report_json(report),
        "findings": [finding.as_json() for finding in (*report.findings, *answer.edit_findings)],
        "omissions": list(answer.omissions),
        "complete": answer.is_fully_checked,
        "repairs": [
            {"from": repair.old, "to": repair.new, "reason": repair.reason}
            for repair in answer.repairs
        ],
        "sources": [asdict(source) for source in answer.sources],
        "usage": asdict(answer.usage),
        "run": run_json(answer.trial) if answer.trial else None,
        "example": docs_json(answer.example) if answer.example else None,
        "edits": [
            {"path": edit.name, "diff": edit.diff, "written": edit.name in names}
            for edit in answer.edits
        ],
    }


def step_json(step: Step | Searched) -> dict[str, Any]:
    call = step.call
    return {"tool": call.name, "arguments": call.arguments, "result": step.result, "ok": step.ok}


def run_json(trial: Trial) -> dict[str, Any]:
    return {name: getattr(trial, name) for name in _RUN_FIELDS}
