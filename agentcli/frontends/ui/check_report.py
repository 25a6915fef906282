"""Shows the result of `agent check`: the findings, what was left out, and a summary."""

from collections import Counter
from collections.abc import Sequence
from pathlib import PurePath

from agentcli.base.text import listed, plural
from agentcli.check.documents import Document
from agentcli.check.findings import Finding
from agentcli.check.references import Reference, Report
from agentcli.frontends.ui.ci_log import on_one_line
from agentcli.frontends.ui.findings import STYLES, finding_line, show_citations
from agentcli.frontends.ui.screen import Screen


def show_findings(
    screen: Screen, report: Report, documents: Sequence[Document], verbose: bool
) -> None:
    """Print the findings. A pipe gets one line for each, unless `verbose` asks for more."""
    by_name = {document.name: document for document in documents}
    for finding in report.findings:
        screen.result(*finding_line(finding, f"{finding.path}:{finding.line}"))
        lines = by_name[finding.path].lines if verbose or screen.is_terminal else []
        if finding.line <= len(lines):
            from agentcli.frontends.ui.excerpts import excerpt

            line, style = lines[finding.line - 1], STYLES[finding.severity]
            for row in excerpt(finding, line, screen.result_width, style):
                screen.result(*row)
        if verbose:
            show_citations(screen, finding)


def show_passed_over(screen: Screen, files: Sequence[Reference]) -> None:
    """Say that there is code in languages that are not checked."""
    if not files:
        return
    suffixes = Counter(PurePath(file.path).suffix for file in files)
    kinds = listed([suffix for suffix, _ in suffixes.most_common()], 5)
    names = on_one_line(listed([file.path for file in files], 3))
    screen.notice(
        f"Passed over {plural(len(files), 'file')}, since {kinds} files are not checked: {names}."
    )


def show_fixes(screen: Screen, findings: Sequence[Finding]) -> None:
    for finding in findings:
        if fix := finding.fix:
            change = f"{finding.path}:{finding.line}: {fix.old} → {fix.new or 'dropped'}"
            screen.detail(("↻ ", "green"), change, (" (unsafe)" * (fix.safety != "safe"), "yellow"))


def show_fixable(
    screen: Screen, report: Report, documents: Sequence[Document], tried: Sequence[str]
) -> None:
    """Say how many findings have a fix. `tried` are the levels of safety that --fix has had."""
    writable = {document.name for document in documents if document.path}
    counts: Counter[str] = Counter(
        finding.fix.safety
        for finding in report.findings
        if finding.fix and finding.path in writable and finding.fix.safety not in tried
    )
    if counts["safe"]:
        screen.detail(f"--fix can mend {plural(counts['safe'], 'finding')}.")
    if unsafe := counts["unsafe"]:
        amount = f"{unsafe:,} more" if counts["safe"] else plural(unsafe, "finding")
        screen.detail(f"--fix --unsafe-fixes can mend {amount}, but may change what the code does.")
