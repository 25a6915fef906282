"""Shows the result of `agent fix`: the diff by cause, and what is left."""

from collections.abc import Sequence
from dataclasses import asdict
from typing import Any

from agentcli.base.text import listed, one_line, plural
from agentcli.check.findings import Finding
from agentcli.check.references import Reference, Report
from agentcli.frontends.ui.approval import Approval
from agentcli.frontends.ui.ci_formats import Remark, show_for_ci
from agentcli.frontends.ui.ci_log import on_one_line
from agentcli.frontends.ui.edits import show_edits
from agentcli.frontends.ui.findings import STYLES
from agentcli.frontends.ui.screen import Screen
from agentcli.frontends.ui.trials import show_trial
from agentcli.project.editing.saved import FileEdit
from agentcli.project.project import Project
from agentcli.upgrade.difference import causes
from agentcli.upgrade.repair.result import Change, Result

MAX_CAUSES = 10
MAX_PLACES = 5
CAUTIONS = {
    "library": "",
    "guess": "Only your tests vouch for this, so read it.",
    "model": "A model wrote this, so read it.",
}


class GroupedApproval(Approval):
    def __init__(self, screen: Screen, is_result: bool, changes: Sequence[Change]) -> None:
        super().__init__(screen, is_result)
        self._changes = changes

    def _show(self, edits: Sequence[FileEdit], will_ask: bool) -> None:
        show_changes(self._screen, self._changes, self._is_result and not will_ask)


def show_changes(screen: Screen, changes: Sequence[Change], is_result: bool) -> None:
    """Each part applies after those above it, so the whole is a patch."""
    for number, change in enumerate(changes, 1):
        failure, repair = change.step.failure, change.step.repair
        notes = (one_line(str(failure), 300), repair.evidence, CAUTIONS[repair.basis])
        is_quoted = failure.message[:40] in repair.evidence
        lines = [(f"\n   {on_one_line(it)}", "dim") for it in notes[is_quoted:] if it]
        screen.verbatim([(on_one_line(f"{number}. {repair.summary}"), "bold"), *lines], is_result)
        show_edits(screen, change.edits, is_result)
        screen.verbatim([("", "")], is_result)


def show_result(
    screen: Screen, result: Result, is_written: bool, format: str, project: Project, has_model: bool
) -> None:
    report, last = Report(map(Reference.of, result.left)), result.last
    if format == "json":
        screen.json(_as_json(result, is_written))
    elif format == "text":
        _show_left(screen, causes(report))
    else:
        remarks = [Remark("notice", change.step.repair.summary) for change in result.changes]
        is_mended = last.has_passed and (is_written or not result.edits)
        remarks += [] if is_mended else [Remark("error", f"Your tests fail: {last.trial.command}")]
        show_for_ci(screen, report, format, project, remarks)
    if last.trial.status == "not-run" or not (last.has_passed or result.left):
        show_trial(screen, last.trial, verbose=False)
    if last.trial.status == "not-run":
        return
    when = "" if is_written or not result.edits else " with this diff"
    if not last.has_passed:
        screen.alert((f"✗ Your tests still fail{when}.", "bold red"), (_counts(result), "dim"))
        if names := sorted(filter(None, last.seen.failed)):
            screen.detail((on_one_line(f"Failing: {listed(names, 3)}"), "dim"))
        if not has_model:
            screen.detail("With --edit, a model tries what is left.")
    elif result.edits:
        work = f" {plural(len(result.changes), 'cause')} mended in {plural(result.runs, 'run')}."
        screen.detail(("✓ ", "green"), f"Your tests pass{when}.", (work + _counts(result), "dim"))
    else:
        screen.detail(("✓ ", "green"), "Your tests pass already, so nothing was changed.")


def _counts(result: Result) -> str:
    before = f", up from {result.first.passes:,}" * (result.last.passes > result.first.passes)
    return f" Passing: {result.last.passes:,}{before}." if result.last.tally else ""


def _show_left(screen: Screen, groups: list[list[Finding]]) -> None:
    for number, group in enumerate(groups[:MAX_CAUSES]):
        first = group[0]
        screen.result(
            ("Left:\n" * (not number), "bold"),
            (f"{first.severity}: ", STYLES[first.severity]),
            on_one_line(one_line(first.message, 300)),
        )
        places = [f"{each.path}:{each.line}" for each in group if each.path]
        more = f" and {len(places) - MAX_PLACES:,} more" if places[MAX_PLACES:] else ""
        if places:
            screen.result((on_one_line(f"  {', '.join(places[:MAX_PLACES])}{more}"), "cyan"))
        if first.help:
            screen.indented(2, on_one_line(first.help), "dim")
    if groups[MAX_CAUSES:]:
        screen.result((f"and {plural(len(groups) - MAX_CAUSES, 'more cause')}", "dim"))


def _as_json(result: Result, is_written: bool) -> dict[str, Any]:
    return {
        "passed": result.last.has_passed and (is_written or not result.edits),
        "changes": [
            {
                "summary": change.step.repair.summary,
                "failure": str(change.step.failure),
                "evidence": change.step.repair.evidence,
                "basis": change.step.repair.basis,
                "diff": "".join(edit.diff for edit in change.edits),
            }
            for change in result.changes
        ],
        "findings": [each.as_json() | {"reason": each.help} for each in result.left],
        "edits": [{"path": it.name, "diff": it.diff, "written": is_written} for it in result.edits],
        "run": asdict(result.last.trial) | {"before": result.first.trial.status},
        "runs": result.runs,
    }
