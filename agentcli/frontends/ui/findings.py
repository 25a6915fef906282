"""Shows the findings of a check as text or JSON."""

from typing import Any

from agentcli.base.text import listed, plural, redact
from agentcli.check.findings import Finding
from agentcli.check.references import Reference, Report
from agentcli.frontends.ui.ci_log import on_one_line
from agentcli.frontends.ui.screen import Screen, Span

STYLES = {"error": "bold red", "warning": "yellow"}
MAX_FAILURES = 10  # that are shown without -v


def show_unchecked(screen: Screen, report: Report, with_paths: bool = True) -> None:
    """List the unknown references, each with its place and its reason."""
    lines = (_unchecked_line(reference, with_paths) for reference in report.unchecked)
    for line in dict.fromkeys(lines):
        screen.detail((on_one_line(line), "dim"))


def _unchecked_line(reference: Reference, with_path: bool) -> str:
    place = f"{reference.path}:" if with_path else "line "
    rule = reference.rule and f" [{reference.rule}]"
    what = f"{reference.name}. {redact(reference.reason)}"
    return f"Unchecked: {place}{reference.span.line}: {what}{rule}"


def show_citations(screen: Screen, finding: Finding) -> None:
    for name, text in finding.citations:
        screen.result((f"  [{name}] {text}", "dim"))


def show_failures(screen: Screen, report: Report, verbose: bool) -> None:
    """Say why the check is incomplete."""
    notices = list(failure_notices(report))
    shown = notices[: None if verbose else MAX_FAILURES]
    for notice in shown:
        screen.notice(on_one_line(notice))
    if hidden := len(notices) - len(shown):
        screen.notice(f"-v shows {plural(hidden, 'more failure')}.")


def failure_notices(report: Report) -> dict[str, Reference]:
    """Return each notice with its first failure. Names that failed for one reason share one."""
    notices: dict[str, Reference] = {}
    by_reason: dict[str, list[Reference]] = {}
    for failure in report.failures:
        if failure.name != failure.path:
            by_reason.setdefault(failure.reason, []).append(failure)
        elif f" {failure.path} " in f" {failure.reason}".replace(": ", " "):
            notices.setdefault(f"Not checked: {failure.reason}", failure)
        else:
            notices.setdefault(f"{failure.path} is not checked. {failure.reason}", failure)
    for reason, failures in by_reason.items():
        names = listed(list(dict.fromkeys(failure.name for failure in failures)), 3)
        paths = listed(list(dict.fromkeys(failure.path for failure in failures)), 3)
        notices[f"Could not look up {names}{paths and f' (in {paths})'}. {reason}"] = failures[0]
    return {redact(notice): failure for notice, failure in notices.items()}


def finding_line(finding: Finding, place: str) -> list[Span]:
    """Return the styled parts of a finding's line: its place, its severity and its advice."""
    label = (f"{finding.severity}: ", STYLES[finding.severity])
    return [(f"{on_one_line(place)}: ", "bold"), label, on_one_line(finding.advice)]


def report_json(report: Report) -> dict[str, Any]:
    return {
        "findings": [finding.as_json() for finding in report.findings],
        "complete": report.is_complete,
        "unchecked": _unchecked(report),
    }


def _unchecked(report: Report) -> list[dict[str, Any]]:
    """Return the unknown references. A name that stands twice on one line is listed once."""
    rows = dict.fromkeys(
        (reference.name, redact(reference.reason), reference.path, reference.span.line)
        for reference in report.unchecked
    )
    return [dict(zip(("name", "reason", "path", "line"), row, strict=True)) for row in rows]
