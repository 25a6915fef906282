"""Makes a project's fixes in memory. `--fix`, and every count of fixes, come from here."""

from collections import Counter, defaultdict
from collections.abc import Callable, Container, Mapping, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

from msgspec import Struct, structs

from agentcli.base.feedback import Feedback
from agentcli.base.text import read_text
from agentcli.check.applier import SAFE, UNSAFE, Applier, Fault, Fixed, Policy, fault_of, faults_of
from agentcli.check.checker import Checker
from agentcli.check.documents import Document
from agentcli.check.findings import Finding
from agentcli.check.fix import Safety
from agentcli.check.neighbours import Neighbours
from agentcli.check.references import Reference, Report
from agentcli.check.spans import Span
from agentcli.check.trial_cache import TrialCache
from agentcli.project.files.gate import Gate

_HARMLESS = ("deprecated", "changed-default")  # They show only once a name is found.
_Place = tuple[str, Span, Fault]


class Mended(Struct):
    """A document's new text."""

    text: str
    findings: list[Finding]  # those of the report that it mends
    uncovered: list[Finding]  # those that showed only on the way, and are mended too
    faults: list[Fault]  # that it still has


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
        self._may_rewrite = may_rewrite
        self._feedback = feedback
        self._may_add_packages = may_add_packages
        self._neighbours = Neighbours(gate, documents, self._read)
        self._references: defaultdict[str, list[Reference]] = defaultdict(list)
        for reference in report.references:
            self._references[reference.path].append(reference)

    def fix(self, unsafe: bool) -> dict[str, Mended]:
        """Return each document that changes, by its name. What is to be written is tried anew."""
        return self._fix(UNSAFE if unsafe else SAFE, self._documents, TrialCache(None))

    def promises(self) -> Report:
        """Return the report with only those fixes that `fix` makes, each at its true level."""
        cache, findings = TrialCache(self._gate.root, "fix-levels-1"), self._report.findings
        names, documents = {each.path for each in findings if each.fix}, self._documents.values()
        rewritable = [it.name for it in documents if it.name in names and self._may_rewrite(it)]
        inputs = findings, self._report.origins, rewritable, self._neighbours.state
        shape = list[tuple[_Place, Safety]]
        levels = dict(cache.get(self._may_add_packages, inputs, shape, self._levels))

        def promised(finding: Finding) -> Finding:
            level = levels.get(_place(finding))
            fix = structs.replace(finding.fix, safety=level) if finding.fix and level else None
            return structs.replace(finding, fix=fix)

        return Report(
            structs.replace(each, finding=promised(each.finding)) if each.finding else each
            for each in self._report.references
        )

    def _levels(self) -> list[tuple[_Place, Safety]]:
        """Return each finding that can be fixed, with the safest level at which it is."""
        levels: dict[_Place, Safety] = {}
        for policy in (SAFE, UNSAFE):
            unmade = (each for each in self._report.findings if _place(each) not in levels)
            names = {each.path for each in unmade if each.fix and each.fix.has_evidence}
            for mended in self._fix(policy, names, TrialCache(self._gate.root)).values():
                for finding in mended.findings:
                    levels.setdefault(_place(finding), policy.levels[-1])
        return list(levels.items())

    def _fix(self, policy: Policy, names: Container[str], cache: TrialCache) -> dict[str, Mended]:
        policy = replace(policy, may_add_packages=self._may_add_packages)
        mended: dict[str, Mended] = {}
        for name, document in self._documents.items():
            if name in names and (wanted := self._wanted(document, policy)):
                inputs = document.text, self._references[name], wanted
                work = partial(self._mend, document, policy, None)
                result = cache.get((name, policy), inputs, Mended, work)
                if result.findings and self._may_rewrite(replace(document, text=result.text)):
                    mended[name] = result
        if not (users := self._users_of(mended)):
            return mended
        seen = mended, [(user.text, self._references[user.name]) for user in users]
        return cache.get(policy, seen, dict[str, Mended], partial(self._harmless, mended, policy))

    def _wanted(self, document: Document, policy: Policy) -> Sequence[Finding]:
        findings = list(filter(policy.allows, Report(self._references[document.name]).findings))
        may_fix = findings and self._may_rewrite(document)
        return list(filter(policy.allows, self._vet(document, findings))) if may_fix else []

    def _mend(
        self, document: Document, policy: Policy, beside: Mapping[str, Mended] | None
    ) -> Mended:
        """With the changes `beside` it, each fix is also tried on the files that use it."""
        findings = Report(self._references[document.name]).findings

        def accepts(trial: Fixed) -> bool:
            own = {document.name: _mended(trial, findings)}
            return beside is None or not self._harms_others({**beside, **own})

        self._feedback.status(f"Trying the fixes of {document.name}")
        applier = Applier(self._checker, policy, self._vet, accepts)
        return _mended(applier.apply(document, findings), findings)

    def _harmless(self, mended: dict[str, Mended], policy: Policy) -> dict[str, Mended]:
        """Leave out the fixes that harm other files. That is rare, so all are tried together."""
        if not self._harms_others(mended):
            return mended
        kept: dict[str, Mended] = {}
        for name in mended:
            if (result := self._mend(self._documents[name], policy, kept)).findings:
                kept[name] = result
        return kept

    def _harms_others(self, mended: Mapping[str, Mended]) -> bool:
        """Return whether the fixes add a finding to any file that uses a changed one."""
        if not (users := self._users_of(mended)):
            return False
        checker = self._checker.seeing([self._edited(name, mended) for name in mended])
        for user, references in zip(users, checker.references(users), strict=True):
            if faults := faults_of(Report(references)):
                own = mended.get(user.name)
                before = Counter(own.faults) if own else faults_of(self._checker.check([user]))
                if any(kind not in _HARMLESS for kind, _ in faults - before):
                    return True
        return False

    def _users_of(self, mended: Mapping[str, Mended]) -> list[Document]:
        """Return the files that use a changed one, with their own changes."""
        users = {
            user.name: self._edited(user.name, mended) if user.name in mended else user
            for name in mended
            for user in self._neighbours.users_of(self._documents[name], self._edited(name, mended))
        }
        return [users[name] for name in sorted(users)]

    def _edited(self, name: str, mended: Mapping[str, Mended]) -> Document:
        return replace(self._documents[name], text=mended[name].text)

    def _vet(self, document: Document, findings: Sequence[Finding]) -> Sequence[Finding]:
        return self._checker.vetted(document, findings, self._neighbours)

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
    faults = sorted(fixed.faults.elements())
    return Mended(fixed.document.text, sorted(found, key=_place), uncovered, faults)


def _place(finding: Finding) -> _Place:
    return finding.path, finding.span, fault_of(finding)
