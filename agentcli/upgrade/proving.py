"""Runs the user's tests with the old and the new versions, and mends what the new ones break."""

from dataclasses import dataclass, replace

from msgspec import structs

from agentcli.apis.moves import Move
from agentcli.base.text import plural
from agentcli.check.findings import Finding
from agentcli.check.fix import Fix, Rewrite
from agentcli.languages.trial import Trial
from agentcli.project.sandbox.tally import hides_failures
from agentcli.upgrade.repair.loop import Loop
from agentcli.upgrade.repair.steps import State, Step
from agentcli.upgrade.repair.suite import Run, Suite
from agentcli.upgrade.upgrade import Upgrade


@dataclass(frozen=True)
class Proof:
    """The runs with the old and the new versions. The old ones may be the same, or not be had."""

    old: Run | None
    new: Run

    @property
    def after(self) -> Trial:
        return self.new.trial

    @property
    def findings(self) -> list[Finding]:
        """The failures and deprecations that only the new versions bring.

        An error takes along the old version's warning about its line.
        """
        earlier = _findings_of(self.old) if self.old else []
        known = {(finding.path, finding.message) for finding in earlier}
        deprecations = (finding for finding in earlier if finding.kind == "deprecated")
        advice = {(finding.path, finding.line): finding.message for finding in deprecations}
        return [
            structs.replace(finding, help=advice.get((finding.path, finding.line), ""))
            for finding in _findings_of(self.new)
            if (finding.path, finding.message) not in known
        ]

    @property
    def has_broken(self) -> bool:
        """Whether a test fails that did not fail before."""
        old, new = self.old, self.new
        if new.trial.status != "failed" or not old or old.trial.status != "failed":
            return new.trial.status == "failed"
        has_more = bool(old.tally and new.tally and new.tally.passed < old.tally.passed)
        return has_more or any(finding.severity == "error" for finding in self.findings)

    def doubt(self, move: Move) -> str:
        """Return why the runs do not show that the project works with a new version, or ""."""
        old, new = self.old and self.old.tally, self.new.tally
        if self.after.status == "failed":
            return "the tests fail" if self.has_broken else "the tests fail with both versions"
        if self.after.status != "passed":
            return "the command ran no test"
        if not new and hides_failures(self.after.command):
            return "the command may hide a failure, so join its parts with && only"
        if move.name not in self.new.seen.loaded:
            return f"the tests did not load {move.name} {move.new}"
        if old and new and new.passed < old.passed:
            return f"{plural(old.passed - new.passed, 'test')} no longer ran"
        return ""


def prove(upgrade: Upgrade, old: Suite | None, new: Suite, loop: Loop | None) -> Proof:
    """With a `loop`, its repairs are made in the upgrade's texts."""
    new.sandbox.feedback.status("Running the tests with the old versions")
    before = old.run({}) if old else None
    proof = Proof(before, tested(upgrade, new))
    if not loop:
        return proof
    known, warnings = (before.seen.failures, before.seen.warnings) if before else ((), ())
    end = loop.mend(State(dict(upgrade.documents), proof.new), known, warnings)
    for step in end.steps:
        for number, (name, text) in enumerate(step.after.items()):
            upgrade.put(name, text, [] if number else [_as_mended(step)])
    return replace(proof, new=end.run)


def tested(upgrade: Upgrade, suite: Suite) -> Run:
    suite.sandbox.feedback.status("Running the tests with the new versions")
    return suite.run(upgrade.texts)


def _findings_of(run: Run) -> list[Finding]:
    return [*(each.finding for each in run.uncaught if each.places), *run.seen.warnings]


def _as_mended(step: Step) -> Finding:
    """A finding without a fix was mended by the model."""
    repair = step.repair
    message = f"{repair.summary} {repair.evidence}"
    fix = Fix("", "", "safe" if repair.basis == "library" else "unsafe", message, Rewrite())
    return structs.replace(step.failure.finding, fix=None if repair.basis == "model" else fix)
