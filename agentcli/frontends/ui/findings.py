"""Shows the findings of a check as text or JSON."""

from typing import Any

from agentcli.check.findings import Finding, Report
from agentcli.frontends.ui.screen import Screen, Span

_STYLES = {"error": "bold red", "warning": "yellow"}


def show_report(screen: Screen, report: Report, verbose: bool) -> None:
    for finding in report.findings:
        screen.result(*finding_line(finding, f"{finding.path}:{finding.line}"))
    if verbose:
        show_unchecked(screen, report)


def show_unchecked(screen: Screen, report: Report) -> None:
    for name, reason in report.unchecked.items():
        screen.detail((f"Unchecked: {name}. {reason}", "dim"))


def finding_line(finding: Finding, place: str) -> list[Span]:
    """Return the styled parts of a finding's line: its place, its severity and its advice."""
    label = (f"{finding.severity}: ", _STYLES[finding.severity])
    return [(f"{place}: ", "bold"), label, finding.advice]


def report_json(report: Report) -> dict[str, Any]:
    return {
        "findings": [finding.as_json() for finding in report.findings],
        "unchecked": [
            {"name": name, "reason": reason} for name, reason in report.unchecked.items()
        ],
    }
