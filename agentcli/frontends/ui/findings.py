"""Shows the findings of a check as text or JSON."""

from typing import Any

from agentcli.base.text import listed, plural, redact
from agentcli.check.findings import Finding
from agentcli.check.references import Report
from agentcli.frontends.ui.screen import Screen, Span

STYLES = {"error": "bold red", "warning": "yellow"}
MAX_FAILURES = 10  # that are shown without -v


def show_unchecked(screen: Screen, report: Report, with_paths: bool = True) -> None:
    """List the unknown references, each with its place and its reason."""
    for entry in _unchecked(report):
        place = f"{entry['path']}:{entry['line']}" if with_paths else f"line {entry['line']}"
        screen.detail((f"Unchecked: {place}: {entry['name']}. {entry['reason']}", "dim"))


def show_failures(screen: Screen, report: Report, verbose: bool) -> None:
    """Say why the check is incomplete. Names that failed for one reason share a notice."""
    notices: dict[str, None] = {}
    names_by_reason: dict[str, dict[str, None]] = {}
    for failure in report.failures:
        if failure.name != failure.path:
            names_by_reason.setdefault(failure.reason, {})[failure.name] = None
        elif failure.path in failure.reason.replace(":", " ").split():
            notices[f"Not checked: {failure.reason}"] = None
        else:
            notices[f"{failure.path} is not checked. {failure.reason}"] = None
    for reason, names in names_by_reason.items():
        notices[f"Could not look up {listed(list(names), 3)}. {reason}"] = None
    shown = list(notices)[: None if verbose else MAX_FAILURES]
    for notice in shown:
        screen.notice(redact(notice))
    if hidden := len(notices) - len(shown):
        screen.notice(f"-v shows {plural(hidden, 'more failure')}.")


def finding_line(finding: Finding, place: str) -> list[Span]:
    """Return the styled parts of a finding's line: its place, its severity and its advice."""
    label = (f"{finding.severity}: ", STYLES[finding.severity])
    return [(f"{place}: ", "bold"), label, finding.advice]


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
