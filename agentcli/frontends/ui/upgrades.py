"""Shows the outcome of `agent upgrade`, as text or JSON."""

from dataclasses import asdict
from typing import Any

from agentcli.apis.moves import Move
from agentcli.base.text import one_line, plural
from agentcli.check.findings import Finding
from agentcli.check.references import Report
from agentcli.frontends.ui.findings import STYLES, report_json, show_failures, show_unchecked
from agentcli.frontends.ui.screen import Screen
from agentcli.frontends.ui.trials import show_trial
from agentcli.upgrade.difference import causes, findings_of, status_of
from agentcli.upgrade.outcome import Outcome

MAX_PLACES = 5  # of one cause, without -v
_STATUS_STYLES = {"safe": "green", "mendable": "yellow", "needs work": "red"}
_HOW_TO_FIX = {"safe": "--fix", "unsafe": "--fix --unsafe-fixes"}


def show_outcome(screen: Screen, outcome: Outcome, verbose: bool, is_table: bool) -> None:
    """Print the packages, what was mended, and what is left."""
    _show_packages(screen, outcome)
    if is_table and not (verbose or outcome.edits or outcome.proof):
        return
    for finding in outcome.mended if verbose else ():
        how = finding.fix.message if finding.fix else f"Rewritten for {finding.name}."
        screen.detail(("↻ ", "green"), f"{finding.path}:{finding.line}: {how}")
    groups = causes(outcome.remaining)
    if groups and outcome.mended:
        screen.result(("\nLeft after the edits:", "bold"))
    for group in groups:
        _show_cause(screen, group, outcome, verbose)
    if proof := outcome.proof:
        if proof.before.status == "failed":
            screen.notice(
                "Your tests fail with the old versions too. Only new failures are listed."
            )
        show_trial(screen, proof.after, verbose)


def show_summary(screen: Screen, outcome: Outcome, was_fixing: bool, verbose: bool) -> None:
    """Say what could not be seen, count the findings, and name the next step."""
    report, plan = outcome.standing, outcome.plan
    show_failures(screen, report, verbose)
    if not plan.moves:
        return
    if verbose:
        show_unchecked(screen, report)
    errors, unseen = len(report.errors), len(report.reasons)
    counts = [
        plural(errors, "error") if errors else "No errors",
        plural(len(report.findings) - errors, "warning"),
        outcome.mended
        and f"{len(outcome.mended):,} mended{'' if outcome.written else ' in the diff'}",
        unseen
        and f"{plural(unseen, 'name')} could not be checked{'' if verbose else ' (-v lists them)'}",
    ]
    screen.detail(("; ".join(str(count) for count in counts if count) + ".", "dim"))
    if not outcome.proof:
        screen.detail(("Changed values and results show only with --test COMMAND.", "dim"))
    if not was_fixing and (fixable := _count_safe(report)):
        screen.detail(f"--fix can mend {plural(fixable, 'finding')}.")
    for name in sorted({each.fix.needs for each in outcome.mended if each.fix and each.fix.needs}):
        screen.notice(f"The code now needs {name}. Add it to your dependencies.")
    if outcome.written and outcome.lock_command:
        screen.detail(f"Next, run: {outcome.lock_command}")


def outcome_json(outcome: Outcome) -> dict[str, Any]:
    report, proof = outcome.standing, outcome.proof
    return {
        "packages": [
            {
                "name": move.name,
                "from": move.old,
                "to": move.new,
                "status": status_of(move, outcome.found),
                "needed_by": move.needed_by or None,
            }
            for move in outcome.plan.moves
        ],
        **report_json(report),
        "edits": [
            {"path": edit.name, "diff": edit.diff, "written": edit in outcome.written}
            for edit in outcome.edits
        ],
        "run": asdict(proof.after) | {"before": proof.before.status} if proof else None,
        "lock_command": outcome.lock_command or None,
    }


def _show_packages(screen: Screen, outcome: Outcome) -> None:
    plan = outcome.plan
    if not plan.moves and plan.current:
        only = plan.current[0]
        has_more = plan.current[1:]
        screen.result(
            f"{plural(len(plan.current), 'package')} are up to date."
            if has_more
            else f"{only.name} is at {only.new} already."
        )
    width = max((len(str(move)) for move in plan.moves), default=0)
    for move in plan.moves:
        status = status_of(move, outcome.found)
        label = (f"{status:<10}", _STATUS_STYLES[status])
        screen.result(
            (f"{move!s:<{width}}  ", "bold"), label, (_remark(move, outcome.found), "dim")
        )


def _remark(move: Move, report: Report) -> str:
    findings = findings_of(move, report)
    errors = sum(finding.severity == "error" for finding in findings)
    parts = [
        errors and plural(errors, "error"),
        len(findings) - errors and plural(len(findings) - errors, "warning"),
        move.needed_by and f"moves with {move.needed_by}",
    ]
    return f"  {', '.join(str(part) for part in parts if part)}".rstrip()


def _show_cause(screen: Screen, group: list[Finding], outcome: Outcome, verbose: bool) -> None:
    first = group[0]
    screen.result("\n", (f"{first.severity}: ", STYLES[first.severity]), first.advice)
    if first.help:
        screen.indented(2, one_line(first.help, 400), "dim")
    for finding in group[: None if verbose else MAX_PLACES]:
        lines = outcome.documents[finding.path].lines[finding.line - 1 : finding.line]
        code = one_line("".join(lines), 100)
        screen.result((f"  {finding.path}:{finding.line}", "cyan"), f"  {code}")
    if len(group) > MAX_PLACES and not verbose:
        screen.result((f"  and {len(group) - MAX_PLACES:,} more", "dim"))
    fixes = [each.fix for each in group if each.fix and each.fix.safety in _HOW_TO_FIX]
    if fixes and not (outcome.edits and fixes[0].safety == "safe"):
        share = "" if len(fixes) == len(group) else f" ({len(fixes)} of {len(group)})"
        screen.result((f"  {_HOW_TO_FIX[fixes[0].safety]}{share}: ", "green"), fixes[0].message)


def _count_safe(report: Report) -> int:
    return sum(bool(finding.fix and finding.fix.safety == "safe") for finding in report.findings)
