"""Shows the outcome of `agent upgrade`, as text or JSON."""

from dataclasses import asdict
from typing import TYPE_CHECKING, Any

from agentcli.base.text import listed, one_line, plural
from agentcli.check.findings import Finding
from agentcli.check.references import Report
from agentcli.frontends.ui.ci_formats import Remark
from agentcli.frontends.ui.ci_log import on_one_line
from agentcli.frontends.ui.findings import (
    STYLES,
    report_json,
    show_citations,
    show_failures,
    show_unchecked,
)
from agentcli.frontends.ui.screen import Screen
from agentcli.frontends.ui.trials import show_trial
from agentcli.upgrade.difference import causes
from agentcli.upgrade.outcome import Outcome
from agentcli.upgrade.verdicts import Verdict

if TYPE_CHECKING:
    from agentcli.upgrade.proving import Proof

MAX_PLACES = 5  # of one cause, without -v
_STATUS_STYLES = {"safe": "green", "unproven": "yellow", "mendable": "yellow", "needs work": "red"}
_UNTESTED = "Changed values and results show only in tests. Add --test COMMAND."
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


def show_summary(screen: Screen, outcome: Outcome, was_fixing: bool, verbose: bool) -> None:
    """Say what could not be seen, count the findings, and name the next step."""
    report, plan = outcome.standing, outcome.plan
    show_failures(screen, report, verbose)
    if proof := outcome.proof:
        _show_tests(screen, proof, verbose)
    if not plan.moves:
        return
    for notice in _pin_notices(outcome):
        screen.notice(on_one_line(notice))
    if verbose:
        show_unchecked(screen, report)
    files = {failure.path for failure in report.failures}
    errors, unseen = len(report.errors), [name for name in report.reasons if name not in files]
    unseen.sort(key=lambda name: not name.lower().startswith(plan.moves[0].name))
    examples = "" if verbose else f": {listed(unseen, 3)}{' (-v lists them)' * (len(unseen) > 3)}"
    counts = [
        outcome.has_failed_tests and "The tests fail",
        plural(errors, "error") if errors else not outcome.has_failed_tests and "No errors found",
        plural(len(report.findings) - errors, "warning"),
        outcome.mended
        and f"{len(outcome.mended):,} mended{'' if outcome.written else ' in the diff'}",
        unseen and on_one_line(f"{plural(len(unseen), 'name')} could not be checked{examples}"),
    ]
    screen.detail(("; ".join(str(count) for count in counts if count) + ".", "dim"))
    if not outcome.proof:
        screen.detail((_UNTESTED, "dim"))
    if not was_fixing and (fixable := _count_safe(report)):
        screen.detail(f"--fix can mend {plural(fixable, 'finding')}.")
    for name in sorted({each.fix.needs for each in outcome.mended if each.fix and each.fix.needs}):
        screen.notice(f"The code now needs {name}. Add it to your dependencies.")
    if outcome.written and outcome.pins.moving and outcome.lock_command:
        screen.detail(f"Next, run: {outcome.lock_command}")


def verdict_lines(outcome: Outcome) -> list[str]:
    """Say in plain text what became of each package."""
    if not outcome.plan.moves:
        return [f"{move.name} is at {move.new} already." for move in outcome.plan.current]
    return [f"{it.move}: {it.status}, {_remark(it)}".rstrip(", ") for it in outcome.verdicts]


def ci_remarks(outcome: Outcome) -> list[Remark]:
    remarks = [Remark("notice", line) for line in verdict_lines(outcome)]
    remarks += (Remark("warning", notice) for notice in _pin_notices(outcome))
    if outcome.proof and outcome.has_failed_tests:
        remarks.append(Remark("error", f"Your tests fail: {outcome.proof.after.command}"))
    elif outcome.has_empty_tests:
        remarks.append(Remark("error", "Your tests show nothing about the new versions."))
    return remarks


def outcome_json(outcome: Outcome) -> dict[str, Any]:
    report, proof = outcome.standing, outcome.proof
    return {
        "packages": [
            {
                "name": verdict.move.name,
                "from": verdict.move.old,
                "to": verdict.move.new,
                "status": verdict.status,
                "reasons": list(verdict.reasons),
                "needed_by": verdict.move.needed_by or None,
                "pins_held": outcome.pins.held.get(verdict.move.name),
            }
            for verdict in outcome.verdicts
        ],
        **report_json(report),
        "edits": [
            {"path": edit.name, "diff": edit.diff, "written": edit in outcome.written}
            for edit in outcome.edits
        ],
        "notices": list(outcome.pins.notices),
        "run": proof and asdict(proof.after) | {"before": proof.old and proof.old.trial.status},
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
    for verdict in (each for each in outcome.verdicts if each.move in plan.moves):
        label, remark = (f"{verdict.status:<10}", _STATUS_STYLES[verdict.status]), _remark(verdict)
        screen.result(
            (f"{verdict.move!s:<{width}}  ", "bold"), label, (remark and f"  {remark}", "dim")
        )


def _remark(verdict: Verdict) -> str:
    findings, move = verdict.findings, verdict.move
    errors = sum(finding.severity == "error" for finding in findings)
    parts = [
        errors and plural(errors, "error"),
        len(findings) - errors and plural(len(findings) - errors, "warning"),
        move.needed_by and f"moves with {move.needed_by}",
        *(verdict.reasons if verdict.status == "unproven" or not errors else ()),
    ]
    return on_one_line(", ".join(str(part) for part in parts if part))


def _show_tests(screen: Screen, proof: "Proof", verbose: bool) -> None:
    if proof.old and proof.old.trial.status == "failed":
        screen.notice("Your tests fail with the old versions too. Only new failures are listed.")
    show_trial(screen, proof.after, verbose)


def _pin_notices(outcome: Outcome) -> list[str]:
    held = [f"The pins of {name} stay, since {why}." for name, why in outcome.pins.held.items()]
    if held and outcome.mended and outcome.written:
        held.append("The mended code may need the new version. Mend the rest, and run this again.")
    return [*held, *outcome.pins.notices]


def _show_cause(screen: Screen, group: list[Finding], outcome: Outcome, verbose: bool) -> None:
    first = group[0]
    screen.result("\n", (f"{first.severity}: ", STYLES[first.severity]), first.advice)
    if first.help:
        screen.indented(2, one_line(first.help, 400), "dim")
    if verbose:
        show_citations(screen, first)
    for finding in group[: None if verbose else MAX_PLACES] if first.path else ():
        lines = outcome.lines.get(finding.path, [])[finding.line - 1 : finding.line]
        code = one_line("".join(lines), 100)
        screen.result((on_one_line(f"  {finding.path}:{finding.line}"), "cyan"), f"  {code}")
    if len(group) > MAX_PLACES and not verbose:
        screen.result((f"  and {len(group) - MAX_PLACES:,} more", "dim"))
    fixes = [each.fix for each in group if each.fix and each.fix.safety in _HOW_TO_FIX]
    if fixes and not (outcome.edits and fixes[0].safety == "safe"):
        share = "" if len(fixes) == len(group) else f" ({len(fixes)} of {len(group)})"
        screen.result((f"  {_HOW_TO_FIX[fixes[0].safety]}{share}: ", "green"), fixes[0].message)


def _count_safe(report: Report) -> int:
    return sum(bool(finding.fix and finding.fix.safety == "safe") for finding in report.findings)
