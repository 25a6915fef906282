"""Shows what the check of an answer found, and what was repaired."""

from agentcli.agent.answer import Answer
from agentcli.frontends.ui.findings import finding_line, show_failures, show_unchecked
from agentcli.frontends.ui.screen import Screen
from agentcli.frontends.ui.trials import indented, show_trial
from agentcli.project.editing.drafts import is_test


def show_verdict(screen: Screen, answer: Answer, verbose: bool) -> None:
    """Show the result of checking an answer, and of running it if it was run."""
    _show_check(screen, answer, verbose)
    for omission in answer.omissions:
        screen.alert(("✗ This answer is not what you asked for. ", "bold red"), omission)
    if answer.trial:
        commands = sum(step.call.name == "run_command" and step.has_run for step in answer.steps)
        show_trial(screen, answer.trial, verbose, commands)
        if tests := [edit.name for edit in answer.edits if is_test(edit.name) and edit.before.data]:
            screen.notice(f"The edits change the tests themselves: {', '.join(tests)}.")
    for doubt in () if answer.edit_errors else answer.edit_findings:
        screen.alert(*finding_line(doubt, f"{doubt.path}:{doubt.line}"))
    for reason in answer.refusals:
        outcome = "One edit was refused." if answer.edits else "No file was changed."
        screen.alert((f"✗ {outcome} ", "bold red"), reason)
    _show_other_help(screen, answer)


def _show_other_help(screen: Screen, answer: Answer) -> None:
    if (entry := answer.example) and entry.example and not screen.quiet:
        screen.detail(f"This example of {entry.name} runs on {entry.origin}:")
        screen.verbatim([(indented(entry.example.code), "")], is_result=False)
    if model := answer.stronger_model:
        screen.detail(f"· A stronger model may do better. This machine has room for {model}.")


def _show_check(screen: Screen, answer: Answer, verbose: bool) -> None:
    report = answer.report
    if report is None or not report.references:
        return
    for repair in answer.repairs:
        screen.detail(("↻ ", "green"), f"{repair.old} → {repair.new}")
        screen.detail((f"  {repair.reason}", "dim"))
    for finding in report.findings:
        screen.alert(*finding_line(finding, f"line {finding.line}"))
    if verbose:
        show_unchecked(screen, report, with_paths=False)
    show_failures(screen, report, verbose)
    summary = report.in_words(len(answer.repairs))
    if report.errors:
        screen.alert((f"✗ This answer is still wrong. {summary}", "bold red"))
    elif not report.is_complete:
        screen.notice(f"The check could not be finished. {summary}")
    else:
        has_raised = answer.trial and answer.trial.status in ("failed", "raised")
        is_good = report.has_passed and not (answer.omissions or has_raised)
        screen.detail(("✓ ", "green") if is_good else "· ", summary)
