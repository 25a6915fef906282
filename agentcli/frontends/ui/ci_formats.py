"""Prints a report for CI: as GitHub's workflow commands, or as SARIF 2.1.0."""

import os
import re
from pathlib import Path
from typing import Any
from urllib.parse import quote

from agentcli import __version__
from agentcli.base.paths import relative_name
from agentcli.base.text import printable, redact
from agentcli.check.findings import Finding
from agentcli.check.references import Report
from agentcli.frontends.ui.screen import Screen
from agentcli.project.project import Project

_SCHEMA = "https://json.schemastore.org/sarif-2.1.0.json"


def show_for_ci(screen: Screen, report: Report, format: str, project: Project) -> None:
    if format == "sarif":
        screen.json(_sarif(report, project))
        return
    for finding in report.findings:
        place = _region(finding)
        fields = {
            "file": _path(finding, project),
            "line": place.get("startLine"),
            "endLine": place.get("endLine"),
            "col": place.get("startColumn"),
            "endColumn": place.get("endColumn"),
            "title": f"agentcli {finding.kind}",
        }
        given = (f"{key}={_escaped(str(it), ':,')}" for key, it in fields.items() if it)
        print(f"::{finding.severity} {','.join(given)}::{_escaped(finding.advice)}")


def _sarif(report: Report, project: Project) -> dict[str, Any]:
    kinds = sorted({finding.kind for finding in report.findings})
    driver = {"name": "agentcli", "version": __version__, "rules": [{"id": it} for it in kinds]}
    reasons = dict.fromkeys(f"{failure.name}: {failure.reason}" for failure in report.failures)
    invocation = {
        "executionSuccessful": report.is_conclusive,
        "toolExecutionNotifications": [{"message": _message(reason)} for reason in reasons],
    }
    run = {
        "tool": {"driver": driver},
        "invocations": [invocation],
        "columnKind": "unicodeCodePoints",
        "results": [_result(finding, project) for finding in report.findings],
    }
    return {"$schema": _SCHEMA, "version": "2.1.0", "runs": [run]}


def _result(finding: Finding, project: Project) -> dict[str, Any]:
    result = {
        "ruleId": finding.kind,
        "level": finding.severity,
        "message": _message(finding.advice),
    }
    if not (path := _path(finding, project)):
        return result
    place = {"artifactLocation": {"uri": quote(os.fsencode(path))}, "region": _region(finding)}
    return result | {"locations": [{"physicalLocation": place}]}


def _path(finding: Finding, project: Project) -> str:
    """CI counts from the repository's root. A typed name or piped code has no file."""
    is_saved = finding.path not in ("", "-")
    return relative_name(project.folder / Path(finding.path), project.root) if is_saved else ""


def _region(finding: Finding) -> dict[str, int]:
    span = finding.span
    if finding.path.endswith(".ipynb"):  # Its lines are those of the cells, not of the file.
        return {"startLine": 1}
    lines = {"startLine": max(span.line, 1), "endLine": max(span.end_line, span.line, 1)}
    columns = {"startColumn": span.column + 1, "endColumn": span.end_column + 1}
    return (
        lines | columns if span.line == span.end_line and span.column < span.end_column else lines
    )


def _message(text: str) -> dict[str, str]:
    """In SARIF, square brackets make a link, and braces a placeholder."""
    plain = re.sub(r"\[(?=[^\]]*\]\()|\](?=\()", r"\\\g<0>", redact(printable(text)))
    return {"text": re.sub(r"\{(\d+)\}", r"{{\1}}", plain)}


def _escaped(text: str, also: str = "") -> str:
    return re.sub(f"[%\r\n{also}]", lambda found: f"%{ord(found[0]):02X}", redact(printable(text)))
