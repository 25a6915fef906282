"""Runs the user's tests with the old and the new versions, and feeds the difference back."""

import os
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass

from msgspec.structs import replace

from agentcli.apis.moves import Move
from agentcli.base.errors import UsageError
from agentcli.base.paths import relative_name
from agentcli.base.text import one_line, plural
from agentcli.check.findings import Finding, Fix
from agentcli.languages.protocol import LOADED, Upgrader
from agentcli.languages.trial import Trial
from agentcli.project.sandbox.sandbox import CANNOT_START, Job, Sandbox, in_shell
from agentcli.project.sandbox.tally import Tally, has_failed, hides_failures, tally_of
from agentcli.upgrade.upgrade import Upgrade

MAX_ROUNDS = 6  # One failure often hides the next.
MAX_FAILURES = 10  # that one round mends
KEPT_LINES = 15


@dataclass(frozen=True)
class Run:
    trial: Trial
    findings: list[Finding]
    tally: Tally | None
    loaded: frozenset[str]  # the moved packages whose new versions it imported


@dataclass(frozen=True)
class Proof:
    """The runs with the old and the new versions. There is no `old` one if no package changes."""

    old: Run | None
    new: Run

    @property
    def after(self) -> Trial:
        return self.new.trial

    @property
    def findings(self) -> list[Finding]:
        """The failures and deprecations that only the new versions bring."""
        return _added(self.old, self.new)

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
        if move.name not in self.new.loaded:
            return f"the tests did not load {move.name} {move.new}"
        if old and new and new.passed < old.passed:
            return f"{plural(old.passed - new.passed, 'test')} no longer ran"
        return ""


@dataclass(frozen=True)
class Prover:
    upgrade: Upgrade
    upgrader: Upgrader
    command: str
    old: Sandbox | None
    new: Sandbox

    def prove(self, may_fix: bool, mend: Callable[[Finding], bool] | None) -> Proof:
        """Mend failures and run again, for as long as that changes anything."""
        before = self._run(self.old, with_edits=False) if self.old else None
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
        return Proof(before, after)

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
        seconds = sandbox.settings.test_timeout
        job = Job(in_shell(self.command), self.command, seconds, files, LOADED)
        finished = sandbox.run(job)
        if finished.code in CANNOT_START:
            raise UsageError(
                f"The test command cannot start: {one_line(finished.output)}",
                "Install it in your environment, or list its folder as `readable` under [run].",
            )
        lines = finished.output.split("\n")[-KEPT_LINES:]
        lines += [f"Stopped: {finished.stopped}."] if finished.stopped else []
        tally = tally_of(finished.output)
        fails = has_failed(finished, tally)
        project = sandbox.project  # Documents are named from the user's folder, as are its files.
        way_up = f"{relative_name(project.root, project.folder)}/".removeprefix("./")
        output = finished.output.replace(f"{project.root}{os.sep}", way_up)
        sources = {name for name, each in upgrade.documents.items() if each.format == "source"}
        findings = self.upgrader.failures_in(output, sources)
        if not fails:  # A test may print an error that it expects.
            findings = [finding for finding in findings if finding.severity != "error"]
        trial = Trial("failed" if fails else "passed", self.command, "\n".join(lines))
        if tally and not (tally.passed or fails):
            trial = Trial("not-run", self.command, "Every test was skipped, or none was found.")
        return Run(trial, findings, tally, frozenset(finished.marker_text.split()))


def _added(before: Run | None, after: Run) -> list[Finding]:
    """Return what is new. An error takes along the old version's warning about its line."""
    earlier = before.findings if before else []
    known = {(finding.path, finding.message) for finding in earlier}
    deprecations = (finding for finding in earlier if finding.kind == "deprecated")
    advice = {(finding.path, finding.line): finding.message for finding in deprecations}
    return [
        replace(finding, help=advice.get((finding.path, finding.line), ""))
        for finding in after.findings
        if (finding.path, finding.message) not in known
    ]
