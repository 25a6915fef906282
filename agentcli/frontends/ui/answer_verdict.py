"""What the check of an answer found, and what was repaired."""

from agentcli.agent.events import Answer
from agentcli.frontends.ui.findings import finding_line, show_unchecked
from agentcli.frontends.ui.screen import Screen
from agentcli.frontends.ui.trials import show_trial
from agentcli.project.editing.drafts import is_test


def show_verdict(screen: Screen, answer: Answer, verbose: bool) -> None:
    _show_check(screen, answer, verbose)
    if answer.trial:
        show_trial(screen, answer.trial, verbose)
        if tests := [it.name for it in answer.edits if is_test(it.name) and it.before.data]:
            screen.notice(f"The edits change the tests themselves: {', '.join(tests)}.")


def _show_check(screen: Screen, answer: Answer, verbose: bool) -> None:
    report = answer.report
    if report is None or report.is_empty:
        return
    for repair in answer.repairs:
        screen.detail(("↻ ", "green"), f"{repair.old} → {repair.new}")
        screen.detail((f"  {repair.reason}", "dim"))
    for finding in report.findings:
        screen.alert(*finding_line(finding, f"line {finding.line}"))
    if verbose:
        show_unchecked(screen, report)
    words = report.in_words(len(answer.repairs))
    if report.errors:
        screen.alert((f"✗ This answer is still wrong. {words}", "bold red"))
    elif report.is_incomplete:
        screen.notice(f"The check could not be finished. {words}")
    else:
        screen.detail(("✓ ", "green") if report.checked else "· ", words)
