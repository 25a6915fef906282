"""Makes a project's fixes in memory. `--fix`, and every count of fixes, come from here."""

from collections import defaultdict
from collections.abc import Callable, Container, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path

from msgspec import structs

from agentcli.base.feedback import Feedback
from agentcli.base.text import read_text
from agentcli.check.applier import SAFE, UNSAFE, Applier, Fault, Fixed, Policy, fault_of, faults_of
from agentcli.check.checker import Checker
from agentcli.check.documents import Document
from agentcli.check.findings import Finding, Safety, Span
from agentcli.check.neighbours import Neighbours
from agentcli.check.references import Report
from agentcli.project.files.gate import Gate

_HARMLESS = ("deprecated", "changed-default")  # They show only once a name is found.
_Place = tuple[str, Span, Fault]


@dataclass(frozen=True)
class Mended:
    """A document's new text."""

    text: str
    findings: list[Finding]  # those of the report that it mends
    uncovered: list[Finding]  # those that showed only on the way, and are mended too


class Fixer:
    """Fixes the findings of a report on these documents, wherever `may_rewrite` allows."""

    def __init__(
        self,
        checker: Checker,
        gate: Gate,
        documents: Sequence[Document],
        report: Report,
        may_rewrite: Callable[[Document], bool],
        feedback: Feedback,
        may_add_packages: bool = False,
    ) -> None:
        self._checker = checker
        self._gate = gate
        self._documents = {document.name: document for document in documents}
        self._report = report
        self._may_rewrite = cache(may_rewrite)
        self._feedback = feedback
        self._may_add_packages = may_add_packages
        self._neighbours = Neighbours(gate, documents, self._read)
        self._checked = cache(Applier(checker, SAFE).check)
        self._findings: defaultdict[str, list[Finding]] = defaultdict(list)
        for finding in report.findings:
            self._findings[finding.path].append(finding)

    def fix(self, unsafe: bool) -> dict[str, Mended]:
        """Return each document that changes, by its name."""
        return self._fix(UNSAFE if unsafe else SAFE, self._documents)

    def promises(self) -> Report:
        """Return the report with only those fixes that `fix` makes, each at its true level."""
        levels: dict[_Place, Safety] = {}
        for policy in (SAFE, UNSAFE):
            unmade = (each for each in self._report.findings if _place(each) not in levels)
            for mended in self._fix(policy, {each.path for each in unmade if each.fix}).values():
                for finding in mended.findings:
                    levels.setdefault(_place(finding), policy.levels[-1])

        def promised(finding: Finding) -> Finding:
            level = levels.get(_place(finding))
            fix = structs.replace(finding.fix, safety=level) if finding.fix and level else None
            return structs.replace(finding, fix=fix)

        return Report(
            structs.replace(each, finding=promised(each.finding)) if each.finding else each
            for each in self._report.references
        )

    def _fix(self, policy: Policy, names: Container[str]) -> dict[str, Mended]:
        policy = replace(policy, may_add_packages=self._may_add_packages)
        fixed = self._fix_each(policy, names, is_wary=False)
        if self._harms_others(fixed):  # That is rare, so only now is each fix tried on them.
            fixed = self._fix_each(policy, names, is_wary=True)
        return {name: _mended(each, self._findings[name]) for name, each in fixed.items()}

    def _fix_each(self, policy: Policy, names: Container[str], is_wary: bool) -> dict[str, Fixed]:
        fixed: dict[str, Fixed] = {}

        def accepts(trial: Fixed) -> bool:
            return not (is_wary and self._harms_others(fixed | {trial.document.name: trial}))

        for name, document in self._documents.items():
            applier = Applier(self._checker, policy, self._vet, accepts)
            findings = self._findings[name] if name in names else []
            if any(map(applier.can_fix, findings)) and self._may_rewrite(document):
                self._feedback.status(f"Trying the fixes of {name}")
                result = applier.apply(document, findings)
                if result.document.text != document.text:
                    fixed[name] = result
        return fixed

    def _vet(self, document: Document, findings: Sequence[Finding]) -> Sequence[Finding]:
        return self._checker.vetted(document, findings, self._neighbours)

    def _harms_others(self, fixed: Mapping[str, Fixed]) -> bool:
        """Return whether the fixes add a finding to any file that uses a changed one."""
        users = {
            user.name: fixed[user.name].document if user.name in fixed else user
            for name, each in fixed.items()
            for user in self._neighbours.users_of(self._documents[name], each.document)
        }
        if not users:
            return False
        checker = self._checker.seeing([each.document for each in fixed.values()])
        # TypeScript's compiler reads a changed file from the documents that it is given.
        documents = [*({name: each.document for name, each in fixed.items()} | users).values()]
        for document, references in zip(documents, checker.references(documents), strict=True):
            faults = faults_of(Report(references))
            before = faults and (fixed.get(document.name) or self._checked(document)).faults
            if any(kind not in _HARMLESS for kind, _ in faults - before):
                return True
        return False

    def _read(self, path: Path, name: str) -> Document | None:
        checker = self._checker
        if not (checker.can_read(path) and self._gate.allows(path)):
            return None
        document = checker.document(name, read_text(path, name), path)
        document.require_valid()
        return None if document.is_too_large else document


def _mended(fixed: Fixed, findings: Sequence[Finding]) -> Mended:
    """Tell the report's findings from uncovered ones. One that had to wait has moved since."""
    places = set(map(_place, findings))
    own = {_place(each): each for each in reversed(fixed.mended) if _place(each) in places}
    later = [each for each in fixed.mended if own.get(_place(each)) is not each]
    waiting = [each for each in findings if each.fix and _place(each) not in own]
    found, uncovered = list(own.values()), []
    for finding in later:
        if same := next((each for each in waiting if fault_of(each) == fault_of(finding)), None):
            waiting.remove(same)
            found.append(same)
        else:
            uncovered.append(finding)
    return Mended(fixed.document.text, sorted(found, key=_place), uncovered)


def _place(finding: Finding) -> _Place:
    return finding.path, finding.span, fault_of(finding)
