"""The result of an upgrade."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from agentcli.check.findings import Finding
from agentcli.check.references import Reference, Report
from agentcli.project.editing.saved import FileEdit
from agentcli.upgrade.pins.planning import PinPlan
from agentcli.upgrade.planning import Plan
from agentcli.upgrade.verdicts import Verdict

if TYPE_CHECKING:
    from agentcli.upgrade.proving import Proof


@dataclass
class Outcome:
    plan: Plan
    found: Report = field(default_factory=Report)  # in the saved files
    left: Report = field(default_factory=Report)  # with the edits made
    mended: Sequence[Finding] = ()  # One without a fix was mended by the model.
    verdicts: Sequence[Verdict] = ()
    pins: PinPlan = field(default_factory=PinPlan)
    proof: Proof | None = None
    lock_command: str = ""
    lines: Mapping[str, Sequence[str]] = field(default_factory=dict)  # with the code's edits made
    written: Sequence[FileEdit] = ()

    @property
    def edits(self) -> Sequence[FileEdit]:
        return self.pins.edits

    @property
    def has_empty_tests(self) -> bool:
        """Whether tests were asked for, and show nothing about any of the new versions."""
        if not (proof := self.proof):
            return False
        return proof.after.status == "not-run" or (
            bool(self.plan.moves) and all(map(proof.doubt, self.plan.moves))
        )

    @property
    def has_model_edits(self) -> bool:
        return any(finding.fix is None for finding in self.mended)

    @property
    def has_failed_tests(self) -> bool:
        return self.proof is not None and self.proof.after.status == "failed"

    @property
    def remaining(self) -> Report:
        """What is left once the edits are made, with what only the tests have shown."""
        return self._whole(self.left)

    @property
    def standing(self) -> Report:
        """What holds for the files as they are now saved."""
        return self.remaining if len(self.written) == len(self.edits) else self._whole(self.found)

    def _whole(self, report: Report) -> Report:
        shown = {(finding.path, finding.line) for finding in self.left.errors}
        failures = self.proof.findings if self.proof else []
        new = (finding for finding in failures if (finding.path, finding.line) not in shown)
        left_out = (Reference.failed(name, name, why) for name, why in self.plan.left_out.items())
        return Report([*left_out, *report.references, *map(Reference.of, new)])
