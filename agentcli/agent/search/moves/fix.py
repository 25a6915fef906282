"""Makes the checker's own fixes, which need no model."""

from collections.abc import Sequence
from dataclasses import replace

from agentcli.agent.answer import Repair
from agentcli.agent.events import Revised
from agentcli.agent.run import Run
from agentcli.agent.search.candidate import Candidate
from agentcli.check.applier import FRESH_ANSWER, Applier
from agentcli.check.findings import Finding
from agentcli.check.fix import AddImport, Rename


def whole_fixes(run: Run, candidate: Candidate) -> Candidate | None:
    return _fixed(run, candidate, list(filter(is_whole, candidate.wrong_uses)))


def any_fixes(run: Run, candidate: Candidate) -> Candidate | None:
    return _fixed(run, candidate, candidate.wrong_uses)


def is_whole(finding: Finding) -> bool:
    """A model that went on from the new name alone would leave out an import, or new arguments."""
    action = finding.fix.action if finding.fix else None
    return isinstance(action, AddImport) or (isinstance(action, Rename) and bool(action.calls))


def repair_of(finding: Finding) -> Repair:
    fix = finding.fix
    assert fix, "It was chosen for having a fix."
    is_import = isinstance(fix.action, AddImport)
    return Repair(
        fix.old, fix.new, f"{fix.old} was not imported." if is_import else finding.message
    )


def _fixed(run: Run, candidate: Candidate, findings: Sequence[Finding]) -> Candidate | None:
    if not (run.checker and (allowed := list(filter(FRESH_ANSWER.allows, findings)))):
        return None
    fixed = Applier(run.checker, FRESH_ANSWER).apply(candidate.document, allowed)
    if not fixed.mended:
        return None
    run.log.add(Revised(fixed.document.text))
    repairs = dict.fromkeys(map(repair_of, fixed.mended))
    return replace(candidate.revised(fixed.document.text, *repairs), cut=candidate.cut)
