"""Makes the fixes of one document, checks it again, and keeps those that worked."""

from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass

from msgspec import Struct

from agentcli.check.checker import Checker
from agentcli.check.documents import Document
from agentcli.check.findings import Finding
from agentcli.check.fix import AddImport, Copy, Inline, Rename, RenameKeyword, Safety
from agentcli.check.references import Reference, Report
from agentcli.check.spans import TextEdit
from agentcli.check.text_edits import EditedText, without_overlaps

MAX_PASSES = 3  # A fix may uncover another finding: a name is judged only once it is imported.
MAX_TRIALS = 100  # checks of one document
_BAD_IMPORT = frozenset(
    {"syntax", "undefined-name", "missing-module", "package-missing", "package-unsafe"}
)

Fault = tuple[str, str]  # a kind and a name, which stay the same when the code moves
Edits = Mapping[Finding, Sequence[TextEdit]]


@dataclass(frozen=True)
class Policy:
    """Which fixes may be made."""

    levels: tuple[Safety, ...]
    may_add_packages: bool = False  # The new name may be in a package that is not installed.

    def allows(self, finding: Finding) -> bool:
        fix = finding.fix
        return bool(fix and fix.safety in self.levels and (self.may_add_packages or not fix.needs))


SAFE = Policy(("safe",))
UNSAFE = Policy(("safe", "unsafe"))
# A model's fresh answer has never run, so it has no behaviour to keep. Only it gets guesses.
FRESH_ANSWER = Policy(("safe", "unsafe", "guess"), may_add_packages=True)


class Fixed(Struct, frozen=True):
    """A document after its fixes, with its new report and the findings that were mended."""

    document: Document
    report: Report
    faults: Counter[Fault]
    mended: tuple[Finding, ...] = ()


class Applier:
    """Use one for each document.

    `vet` adapts the fixes of findings to the rest of the project, and `accepts` may refuse a
    result for its effect there.
    """

    def __init__(
        self,
        checker: Checker,
        policy: Policy,
        vet: Callable[[Document, Sequence[Finding]], Sequence[Finding]] = lambda _, found: found,
        accepts: Callable[[Fixed], bool] = lambda _: True,
    ) -> None:
        self._checker = checker
        self._policy = policy
        self._vet = vet
        self._accepts = accepts
        self._trials_left = MAX_TRIALS

    def apply(self, document: Document, findings: Sequence[Finding]) -> Fixed:
        """Fix these findings, and any that fixing them uncovers."""
        return self._apply(self.check(document), findings, MAX_PASSES)

    def check(self, document: Document, mended: tuple[Finding, ...] = ()) -> Fixed:
        report = self._checker.check([document])
        faults = faults_of(report)
        if document.format == "source":
            faults.update(map(fault_of, self._checker.compile_errors(document)))
        return Fixed(document, report, faults, mended)

    def _apply(self, start: Fixed, findings: Sequence[Finding], passes: int) -> Fixed:
        """Try the fixes together. Where that fails, try each half, to find the ones at fault."""
        vetted = self._vet(start.document, list(filter(self._policy.allows, findings)))
        wanted = list(filter(self._policy.allows, vetted))
        # The uses of one name stand together, since they tend to fail together.
        changes = sorted((each for each in wanted if not _adds_import(each)), key=fault_of)
        waiting = [  # The last is tried first.
            [finding for finding in changes if not _is_safe(finding)],
            [finding for finding in changes if _is_safe(finding)],
            [finding for finding in wanted if _adds_import(finding)],
        ]
        accepted: list[Finding] = []
        best = start
        while waiting and self._trials_left > 0:
            if not (batch := waiting.pop()):
                continue
            possible = self._checker.edits(start.document, accepted + batch)
            if not (made := without_overlaps(possible)):
                continue
            trial = self._try(start, made)
            unproven = self._unproven(start, trial, made)
            if blamed := set(batch) & _sole_owners(unproven, made):
                waiting.append([finding for finding in batch if finding not in blamed])
                continue
            if not unproven:
                trial = self._follow_up(start, trial, possible, passes)
            if not (unproven or self._does_harm(best, trial, batch)) and self._accepts(trial):
                accepted, best = accepted + batch, trial
            elif len(batch) > 1:
                waiting += batch[len(batch) // 2 :], batch[: len(batch) // 2]
        return best

    def _try(self, start: Fixed, made: Edits) -> Fixed:
        self._trials_left -= 1
        edits = [edit for own in made.values() for edit in own]
        return self.check(start.document.edited(edits), (*start.mended, *made))

    def _follow_up(self, start: Fixed, trial: Fixed, possible: Edits, passes: int) -> Fixed:
        """Fix what a trial has uncovered, and what had to wait because two fixes overlapped."""
        if passes == 1:
            return trial
        left_alone = start.faults - Counter(map(fault_of, possible))
        rest = [found for found in trial.report.findings if fault_of(found) not in left_alone]
        return self._apply(trial, rest, passes - 1)

    def _unproven(self, start: Fixed, trial: Fixed, made: Edits) -> set[TextEdit]:
        """Return the edits that wrote a name which is not known to be right."""
        edits = (edit for own in made.values() for edit in own)
        edited = EditedText("\n".join([*start.document.lines, ""]), edits)
        written = Counter(
            edited.writer_of(each.span) for each in trial.report.references if self._doubts(each)
        )
        mended = {finding.span for finding in made}
        carried_over = Counter(  # as the caller's own arguments are
            edited.replacer_of(each.span)
            for each in start.report.references
            if self._doubts(each) and each.span not in mended
        )
        judged = {edit for each, own in made.items() if self._needs_proof(each) for edit in own}
        # A word that leads into the project's own code may get no outcome at all.
        references = trial.report.references
        seen = {edited.writer_of(each.span) for each in references if each.origin}
        words = (own[0] for each, own in made.items() if _only_changes_a_word(each))
        return judged.intersection(written - carried_over) | (set(words) - seen)

    def _doubts(self, reference: Reference) -> bool:
        is_deprecated = reference.finding is not None and reference.finding.kind == "deprecated"
        is_unchecked = bool(reference.reason) and not reference.has_failed
        return is_unchecked or (is_deprecated and self._policy != FRESH_ANSWER)

    def _needs_proof(self, finding: Finding) -> bool:
        """A copy is the library's old code, in which no parameter has a known type."""
        excused = (Copy, Inline) if self._policy == FRESH_ANSWER else Copy
        return finding.fix is not None and not isinstance(finding.fix.action, excused)

    def _does_harm(self, before: Fixed, after: Fixed, batch: list[Finding]) -> bool:
        """Return whether the fixes of `batch` leave their faults in place, or add others."""
        mended = Counter(map(fault_of, after.mended)) - Counter(map(fault_of, before.mended))
        kinds = {kind for kind, _ in after.faults - (before.faults - mended)}
        if any(finding.fix and finding.fix.needs for finding in batch):
            kinds -= {"not-installed", "package-warning"}
        # These show only once a name is found, so they were there behind the error.
        if all(finding.kind != "deprecated" for finding in batch):
            kinds.discard("deprecated")
        kinds.discard("changed-default")
        if not all(map(_adds_import, batch)):
            return bool(kinds)
        # An import only brings to light what was already wrong with the uses of its name.
        is_absent = "not-installed" in kinds and not self._policy.may_add_packages
        return bool(kinds & _BAD_IMPORT) or is_absent


def fault_of(finding: Finding) -> Fault:
    return finding.kind, finding.name


def faults_of(report: Report) -> Counter[Fault]:
    """Count the findings, and the references whose finding may only be hidden."""
    hidden = (
        ("hidden", reference.name)
        for reference in report.references
        if reference.is_guarded or reference.has_failed or reference.is_ignored
    )
    return Counter([*map(fault_of, report.findings), *hidden])


def _sole_owners(edits: set[TextEdit], made: Edits) -> set[Finding]:
    """Return the findings that have one of these edits to themselves."""
    owners = Counter(edit for own in made.values() for edit in edits.intersection(own))
    return {finding for finding, own in made.items() if any(owners[edit] == 1 for edit in own)}


def _adds_import(finding: Finding) -> bool:
    return finding.fix is not None and isinstance(finding.fix.action, AddImport)


def _only_changes_a_word(finding: Finding) -> bool:
    action = finding.fix.action if finding.fix else None
    return isinstance(action, RenameKeyword) or (isinstance(action, Rename) and not action.module)


def _is_safe(finding: Finding) -> bool:
    return finding.fix is not None and finding.fix.safety == "safe"
