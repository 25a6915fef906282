"""Offers the check's own fixes for the findings at a failure, and for the same ones elsewhere."""

import re
from collections.abc import Iterator, Sequence
from functools import cache

from msgspec.structs import replace

from agentcli.check.checker import Checker
from agentcli.check.documents import Document
from agentcli.check.findings import Finding
from agentcli.check.fix import Copy
from agentcli.check.neighbours import Neighbours
from agentcli.check.text_edits import without_overlaps
from agentcli.languages.repairs import Basis, Case, Place, Repair
from agentcli.project.files.gate import Gate


class CheckedRepairs:
    def __init__(self, checker: Checker, gate: Gate) -> None:
        self._checker = checker
        self._gate = gate
        self.findings_in = cache(lambda document: checker.check([document]).findings)

    def at(self, case: Case) -> list[Finding]:
        """Return the findings in what failed. Those that the error names leave out the others."""
        failure, found = case.failure, list[Finding]()
        for path, span in failure.places[:1] if failure.name != "AssertionError" else ():
            findings = self.findings_in(case.documents[path])
            found = [each for each in findings if span.line <= each.line <= span.end_line]
        words = set(re.findall(r"[\w$]+", failure.message))
        named = [each for each in found if _word_of(each) in words]
        return named or [each for each in found if each.severity == "error"]

    def repairs(self, case: Case, *kinds: str) -> Iterator[Repair]:
        """A kind is a level of safety, or `copy` for the copy of a removed definition."""
        for finding in self.at(case):
            fix = finding.fix
            kind = fix and ("copy" if isinstance(fix.action, Copy) else fix.safety)
            if fix and not fix.needs and kind in kinds:
                yield from self._repair(finding, case)

    def _repair(self, finding: Finding, case: Case) -> Iterator[Repair]:
        assert finding.fix
        word, texts, passed_over = _word_of(finding), dict[str, str](), list[Place]()
        for name, document in case.documents.items():
            found = self.findings_in(document) if word in document.text else []
            same = [it for it in found if (it.name, it.kind) == (finding.name, finding.kind)]
            text, made = self._fixed(document, [it for it in same if _agree(it, finding)], case)
            texts |= {name: text} if made else {}
            passed_over += (Place(name, each.span) for each in same if each.span not in made)
        text, made = self._fixed(case.documents[finding.path], [finding], case)
        if made:
            basis: Basis = "library" if finding.fix.has_evidence else "guess"
            changes = texts, {finding.path: text}, passed_over, finding.fix.safety == "safe"
            yield Repair(finding.fix.message, finding.message, basis, *changes)

    def _fixed(
        self, document: Document, findings: Sequence[Finding], case: Case
    ) -> tuple[str, set[object]]:
        """Return the new text, and the places of the findings that it mends."""
        if not (findings := [it for it in findings if not case.is_asserted(document, it.span)]):
            return document.text, set()
        project = Neighbours(self._gate, list(case.documents.values()), lambda *_: None)
        spans = case.assertions(document)
        asserted = "\n".join(
            line for it in spans for line in document.lines[it.line - 1 : it.end_line]
        )
        wanted = [
            replace(it, fix=it.fix.keeping_name()) if _word_of(it) in asserted else it
            for it in self._checker.vetted(document, findings, project)
            if it.fix
        ]
        made = without_overlaps(self._checker.edits(document, wanted))
        edits = [edit for own in made.values() for edit in own]
        return document.edited(edits).text, {finding.span for finding in made}


def _agree(first: Finding, second: Finding) -> bool:
    return bool(first.fix and second.fix and first.fix.new == second.fix.new)


def _word_of(finding: Finding) -> str:
    words = re.findall(r"[\w$]+", re.sub(r"\(\d+ arguments\)", "", finding.name))
    return words[-1] if words else ""
