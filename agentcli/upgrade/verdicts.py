"""Says of each moved package whether the project is known to work with it."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Literal

from agentcli.apis.moves import Move
from agentcli.base.text import listed
from agentcli.check.findings import Finding
from agentcli.check.references import Report
from agentcli.upgrade.difference import package_of

if TYPE_CHECKING:
    from agentcli.upgrade.proving import Proof

Status = Literal["safe", "unproven", "mendable", "needs work"]


@dataclass(frozen=True)
class Verdict:
    move: Move
    status: Status
    findings: Sequence[Finding]
    reasons: Sequence[str]  # why it is not safe, apart from the findings


@dataclass(frozen=True)
class Evidence:
    """What is known of the moves."""

    moves: Sequence[Move]
    report: Report
    proof: Proof | None
    mended: Sequence[Finding] = ()
    is_preview: bool = False  # The edits that were tested will not be written.

    def verdict(self, move: Move) -> Verdict:
        findings, proof = self._findings_of(move), self.proof
        breaks = list(filter(may_break, findings))
        failures = [each for each in self.mended if each.kind == "test-failure"]
        reasons = [*self._test_doubts(move), *self._unchecked_files()]
        is_mendable = all(each.fix and each.fix.safety == "safe" for each in breaks + failures)
        status: Status = "unproven" if reasons else "safe"
        if not is_mendable or (proof and proof.has_broken and not self._is_explained(proof)):
            status = "needs work"
        elif breaks or failures:
            status = "mendable"
        return Verdict(move, status, findings, reasons)

    def obstacle(self, move: Move) -> str:
        """Return why the package's pins must stay, or "". Passing tests overrule a mere warning."""
        breaks, proof = list(filter(may_break, self._findings_of(move))), self.proof
        if errors := [each for each in breaks if each.severity == "error"]:
            return f"errors remain in {_paths(errors)}"
        if proof and proof.after.status == "failed":
            return "the tests fail"
        if breaks and self._test_doubts(move):
            return f"{_paths(breaks)} may still break"
        return next(iter(self._unchecked_files()), "")

    def _findings_of(self, move: Move) -> list[Finding]:
        """A finding that no one package accounts for is held against each."""
        others = {each.name for each in self.moves} - {move.name}
        own = (each for each in self.report.references if package_of(each) not in others)
        return [reference.finding for reference in own if reference.finding]

    def _is_explained(self, proof: Proof) -> bool:
        """Return whether the tests fail only where the check has found an error."""
        failures = {(it.path, it.line) for it in proof.findings if it.severity == "error"}
        known = {(error.path, error.line) for error in self.report.errors}
        return bool(failures) and failures <= known and not self.mended

    def _test_doubts(self, move: Move) -> list[str]:
        if not self.proof:
            return ["no tests were run"]
        if doubt := self.proof.doubt(move):
            return [doubt]
        return ["the tests passed only with the diff"] if self.is_preview and self.mended else []

    def _unchecked_files(self) -> list[str]:
        paths = list(dict.fromkeys(each.path or each.name for each in self.report.failures))
        return [f"{listed(paths, 3)} could not be checked"] if paths else []


def may_break(finding: Finding) -> bool:
    return finding.kind not in ("deprecated", "changed-default", "package-warning")


def _paths(findings: Sequence[Finding]) -> str:
    return listed(list(dict.fromkeys(each.path or "the requirements" for each in findings)), 3)
