"""Makes the fixes of one document, checks it again, and keeps those that worked."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

from agentcli.check.checker import Checker
from agentcli.check.documents import Document
from agentcli.check.findings import Finding
from agentcli.check.references import Report
from agentcli.check.text_edits import EditedText, without_overlaps

MAX_PASSES = 3  # A fix may uncover another finding: a name is judged only once it is imported.
MAX_TRIALS = 100  # checks of one document
_BAD_IMPORT = frozenset(
    {"syntax", "undefined-name", "missing-module", "package-missing", "package-unsafe"}
)

Fault = tuple[str, str]  # a kind and a name, which stay the same when the code moves


@dataclass(frozen=True)
class Fixed:
    """A document after its fixes, with its new report and the findings that were mended."""

    document: Document
    report: Report
    faults: Counter[Fault]
    mended: tuple[Finding, ...] = ()


class Applier:
    """Applies safe fixes, and unsafe ones too if `unsafe` is set. Use one for each document."""

    def __init__(self, checker: Checker, unsafe: bool) -> None:
        self._checker = checker
        self._unsafe = unsafe
        self._trials_left = MAX_TRIALS

    def can_fix(self, finding: Finding) -> bool:
        allowed = ("safe", "unsafe") if self._unsafe else ("safe",)
        return finding.fix is not None and finding.fix.safety in allowed

    def apply(self, document: Document, findings: Sequence[Finding]) -> Fixed:
        """Fix these findings, and any that fixing them uncovers."""
        return self._apply(self.check(document), findings, MAX_PASSES)

    def _apply(self, start: Fixed, findings: Sequence[Finding], passes: int) -> Fixed:
        """Try the fixes together. Where that fails, try each half, to find the ones at fault."""
        wanted = list(filter(self.can_fix, findings))
        # The uses of one name stand together, since they tend to fail together.
        changes = sorted((finding for finding in wanted if not _adds_import(finding)), key=_fault)
        waiting = [  # The last is tried first.
            [finding for finding in changes if not _is_checkable(finding)],
            [finding for finding in changes if _is_checkable(finding)],
            [finding for finding in wanted if _adds_import(finding)],
        ]
        accepted: list[Finding] = []
        best = start
        while waiting and self._trials_left > 0:
            if not (batch := waiting.pop()):
                continue
            trial = self._try(start, accepted + batch, passes)
            if trial and not self._does_harm(best, trial, batch):
                accepted, best = accepted + batch, trial
            elif len(batch) > 1:
                waiting += batch[len(batch) // 2 :], batch[: len(batch) // 2]
        return best

    def _try(self, start: Fixed, findings: list[Finding], passes: int) -> Fixed | None:
        """Return the result of these fixes, or `None` if a new name cannot be checked."""
        possible = self._checker.edits(start.document, findings)
        made = without_overlaps(possible)
        if not made:
            return start
        self._trials_left -= 1
        edits = [edit for own in made.values() for edit in own]
        trial = self.check(start.document.edited(edits), (*start.mended, *made))
        edited = EditedText("\n".join([*start.document.lines, ""]), edits)
        unchecked = (unknown for unknown in trial.report.unchecked if not unknown.has_failed)
        if _is_checkable(findings[-1]) and any(edited.is_written(each.span) for each in unchecked):
            return None
        if passes == 1:
            return trial
        left_alone = start.faults - Counter(map(_fault, possible))
        uncovered = [found for found in trial.report.findings if _fault(found) not in left_alone]
        return self._apply(trial, uncovered, passes - 1)

    def _does_harm(self, before: Fixed, after: Fixed, batch: list[Finding]) -> bool:
        """Return whether the fixes of `batch` leave their faults in place, or add others."""
        mended = Counter(map(_fault, after.mended)) - Counter(map(_fault, before.mended))
        kinds = {kind for kind, _ in after.faults - (before.faults - mended)}
        if any(finding.fix and finding.fix.needs for finding in batch):
            kinds -= {"not-installed", "package-warning"}
        if all(finding.kind != "deprecated" for finding in batch):  # It is better than an error.
            kinds.discard("deprecated")
        kinds.discard("changed-default")  # It shows only once the call's function is found.
        if not all(map(_adds_import, batch)):
            return bool(kinds)
        # An import only brings to light what was already wrong with the uses of its name.
        return bool(kinds & _BAD_IMPORT) or ("not-installed" in kinds and not self._unsafe)

    def check(self, document: Document, mended: tuple[Finding, ...] = ()) -> Fixed:
        report = self._checker.check([document])
        findings = list(report.findings)
        if document.format == "source":
            findings += self._checker.compile_errors(document)
        faults = Counter(map(_fault, findings))
        faults.update(
            ("hidden", reference.name)
            for reference in report.references
            if reference.is_guarded or reference.has_failed
        )
        return Fixed(document, report, faults, mended)


def _fault(finding: Finding) -> Fault:
    return finding.kind, finding.name


def _adds_import(finding: Finding) -> bool:
    return finding.fix is not None and finding.fix.action == "import"


def _is_checkable(finding: Finding) -> bool:
    return finding.fix is None or finding.fix.is_checkable
