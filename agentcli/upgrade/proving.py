"""Runs the user's tests with the old and the new versions, and feeds the difference back."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass

from msgspec.structs import replace

from agentcli.base.errors import UsageError
from agentcli.base.text import one_line
from agentcli.check.findings import Finding, Fix
from agentcli.languages.protocol import Trial, Upgrader
from agentcli.project.sandbox.sandbox import CANNOT_START, Job, Sandbox, in_shell
from agentcli.upgrade.upgrade import Upgrade

MAX_ROUNDS = 6  # One failure often hides the next.
MAX_FAILURES = 10  # that one round mends
KEPT_LINES = 15


@dataclass(frozen=True)
class Run:
    trial: Trial
    findings: list[Finding]


@dataclass(frozen=True)
class Proof:
    """`findings` are the failures and deprecations that only the new versions bring."""

    before: Trial
    after: Trial
    findings: list[Finding]


@dataclass(frozen=True)
class Prover:
    upgrade: Upgrade
    upgrader: Upgrader
    command: str
    old: Sandbox
    new: Sandbox

    def prove(self, may_fix: bool, mend: Callable[[Finding], bool] | None) -> Proof:
        """Mend failures and run again, for as long as that changes anything."""
        before = self._run(self.old, with_edits=False)
        after = self._run(self.new)
        for _ in range(MAX_ROUNDS if may_fix else 0):
            texts = {name: document.text for name, document in self.upgrade.documents.items()}
            count = len(self.upgrade.mended)
            tried = self._mend(_added(before, after), mend)
            if not tried:
                break
            after = self._run(self.new)
            helped = {each.path for each in tried if not self._persists(each, texts, after)}
            if in_vain := {finding.path for finding in tried} - helped:
                for name in in_vain:
                    self.upgrade.put(name, texts[name])
                recent = self.upgrade.mended[count:]
                self.upgrade.mended[count:] = [each for each in recent if each.path in helped]
                after = self._run(self.new)
        return Proof(before.trial, after.trial, _added(before, after))

    def _persists(self, failure: Finding, old_texts: Mapping[str, str], run: Run) -> bool:
        """Return whether the same failure is still there, as far as its line may have moved."""
        text = self.upgrade.documents[failure.path].text
        shift = abs(text.count("\n") - old_texts[failure.path].count("\n"))
        return any(
            (other.path, other.message) == (failure.path, failure.message)
            and abs(other.line - failure.line) <= shift
            for other in run.findings
        )

    def _mend(
        self, findings: Sequence[Finding], mend: Callable[[Finding], bool] | None
    ) -> list[Finding]:
        """Return the findings for which the code was changed."""
        upgrade, changed = self.upgrade, []
        for finding in findings:  # These edits keep every line in its place.
            document = upgrade.documents[finding.path]
            text = self.upgrader.with_advised_value(document.text, finding)
            if text != document.text and upgrade.may_rewrite(finding.path):
                fix = Fix(finding.name, "", "safe", "Use the value that the library advises.")
                upgrade.put(finding.path, text, [replace(finding, fix=fix)])
                changed.append(finding)
        if changed or not mend:
            return changed
        # A failed assertion points at a test, and the test must not be bent to fit.
        known = {(error.path, error.line) for error in upgrade.report.errors}  # and tried already
        findings = [each for each in findings if (each.path, each.line) not in known]
        errors = [
            each for each in findings if each.severity == "error" and "Assert" not in each.name
        ]
        lines_from_end = {
            error: len(upgrade.documents[error.path].lines) - error.line
            for error in sorted(errors[:MAX_FAILURES], key=lambda error: error.line)
        }
        for error, distance in lines_from_end.items():
            line = len(upgrade.documents[error.path].lines) - distance
            if mend(replace(error, span=error.span._replace(line=line, end_line=line))):
                changed.append(error)
        return changed

    def _run(self, sandbox: Sandbox, with_edits: bool = True) -> Run:
        upgrade = self.upgrade
        sandbox.feedback.status(
            f"Running the tests with the {'new' if with_edits else 'old'} versions"
        )
        files = {str(edit.before.path): edit.data for edit in upgrade.edits} if with_edits else {}
        job = Job(in_shell(self.command), self.command, sandbox.settings.test_timeout, files)
        finished = sandbox.run(job)
        if finished.code in CANNOT_START:
            raise UsageError(
                f"The test command cannot start: {one_line(finished.output)}",
                "Install it in your environment, or list its folder as `readable` under [run].",
            )
        lines = finished.output.split("\n")[-KEPT_LINES:]
        lines += [f"Stopped: {finished.stopped}."] if finished.stopped else []
        has_failed = bool(finished.code or finished.stopped)
        sources = {name for name, each in upgrade.documents.items() if each.format == "source"}
        findings = self.upgrader.failures_in(finished.output, sources)
        if not has_failed:  # A test may print an error that it expects.
            findings = [finding for finding in findings if finding.severity != "error"]
        trial = Trial("failed" if has_failed else "passed", self.command, "\n".join(lines))
        return Run(trial, findings)


def _added(before: Run, after: Run) -> list[Finding]:
    """Return what is new. An error takes along the old version's warning about its line."""
    known = {(finding.path, finding.message) for finding in before.findings}
    deprecations = (finding for finding in before.findings if finding.kind == "deprecated")
    advice = {(finding.path, finding.line): finding.message for finding in deprecations}
    return [
        replace(finding, help=advice.get((finding.path, finding.line), ""))
        for finding in after.findings
        if (finding.path, finding.message) not in known
    ]
