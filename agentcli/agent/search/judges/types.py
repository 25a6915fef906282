"""Asks a type checker about code that was not run. Its word is no proof, so it only warns."""

from dataclasses import replace

from agentcli.agent.run import Run
from agentcli.agent.search.candidate import ANSWER, Candidate, Fault, Level
from agentcli.base.errors import AgentError
from agentcli.base.markdown import has_program
from agentcli.check.findings import Finding
from agentcli.check.references import Reference, Report
from agentcli.check.spans import Span


def judge(run: Run, candidate: Candidate) -> Candidate:
    task, report = run.task, candidate.report
    unreached = candidate.trial.unreached if candidate.trial else ()
    is_settled = (candidate.has_run and not unreached) or candidate.crash or report.errors
    if is_settled or task.may_edit or task.is_closed_book or not task.verify:
        return candidate
    known = {finding.line for finding in report.findings}
    findings = [
        Finding(ANSWER, Span(line, 0, line, 0), "", "type", "warning", message)
        for line, message in dict(reversed(_mistakes(run, candidate.text))).items()
        if line not in known and (line in unreached or not candidate.has_run)
    ][::-1]
    report = Report([*report.references, *map(Reference.of, findings)])
    faults = (Fault(Level.DOUBT, finding.message, finding) for finding in findings)
    return replace(candidate, report=report).with_faults(*faults)


def _mistakes(run: Run, answer: str) -> list[tuple[int, str]]:
    try:
        runtime = run.context.languages.main.runtime if has_program(answer) else None
        code = runtime.code_of(answer) if runtime else None
        return runtime.type_mistakes(code.text) if runtime and code and not code.is_empty else []
    except AgentError:  # It is only a second opinion.
        return []
