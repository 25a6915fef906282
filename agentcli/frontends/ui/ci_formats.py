"""Prints a report for CI: as GitHub's workflow commands, or as SARIF 2.1.0."""

import os
import re
from collections.abc import Mapping, Sequence
from typing import Any, Literal, NamedTuple
from urllib.parse import quote

from agentcli.base.paths import relative_name
from agentcli.base.text import printable, redact
from agentcli.base.version import __version__
from agentcli.check.findings import Finding
from agentcli.check.references import Report
from agentcli.frontends.ui.ci_log import on_one_line
from agentcli.frontends.ui.findings import failure_notices
from agentcli.frontends.ui.screen import Screen
from agentcli.project.project import Project

_SCHEMA = "https://json.schemastore.org/sarif-2.1.0.json"
_NO_FILE = "no-file"  # GitHub refuses a whole report if one result has no location.


class Remark(NamedTuple):
    """What is said of a run, and is no finding."""

    level: Literal["notice", "warning", "error"]
    text: str
    path: str = ""


def show_for_ci(
    screen: Screen, report: Report, format: str, project: Project, remarks: Sequence[Remark] = ()
) -> None:
    failures = failure_notices(report).items()
    remarks = [*remarks, *(Remark("warning", text, failure.path) for text, failure in failures)]
    if format == "sarif":
        screen.json(_sarif(report, remarks, project))
        return
    screen.clear_status()
    for finding in report.findings:
        place = _region(finding)
        fields = {
            "file": _path(finding.path, project),
            "line": place.get("startLine"),
            "endLine": place.get("endLine"),
            "col": place.get("startColumn"),
            "endColumn": place.get("endColumn"),
            "title": f"agentcli {finding.kind}",
        }
        _print_command(finding.severity, fields, finding.advice)
    for level, text, path in remarks:
        _print_command(level, {"file": _path(path, project), "title": "agentcli"}, text)


def _print_command(name: str, fields: Mapping[str, object], message: str) -> None:
    given = (f"{key}={_escaped(str(it), ':,')}" for key, it in fields.items() if it)
    print(f"::{name} {','.join(given)}::{_escaped(message)}")


def _sarif(report: Report, remarks: Sequence[Remark], project: Project) -> dict[str, Any]:
    kinds = sorted({finding.kind for finding in report.findings})
    driver = {"name": "agentcli", "version": __version__, "rules": [{"id": it} for it in kinds]}
    notifications = [
        {"level": "note" if level == "notice" else level, "message": _message(text)}
        for level, text, _ in remarks
    ]
    has_failed = not report.is_complete or any(remark.level == "error" for remark in remarks)
    run = {
        "tool": {"driver": driver},
        "invocations": [
            {"executionSuccessful": not has_failed, "toolExecutionNotifications": notifications}
        ],
        "columnKind": "unicodeCodePoints",
        "results": [_result(finding, project) for finding in report.findings],
    }
    return {"$schema": _SCHEMA, "version": "2.1.0", "runs": [run]}


def _result(finding: Finding, project: Project) -> dict[str, Any]:
    path = _path(finding.path, project) or _NO_FILE
    place = {"artifactLocation": {"uri": quote(os.fsencode(path))}, "region": _region(finding)}
    return {
        "ruleId": finding.kind,
        "level": finding.severity,
        "message": _message(finding.advice),
        "locations": [{"physicalLocation": place}],
    }


def _path(name: str, project: Project) -> str:
    """CI counts from the repository's root. A typed name or piped code has no file."""
    folders = (project.root, *project.root.parents)
    root = next((folder for folder in folders if (folder / ".git").exists()), project.root)
    return relative_name(project.folder / name, root) if name not in ("", "-") else ""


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
    escaped = re.sub(f"[%\r\n{also}]", lambda found: f"%{ord(found[0]):02X}", redact(text))
    return on_one_line(escaped)
