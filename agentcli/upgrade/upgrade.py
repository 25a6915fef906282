"""The project's files during an upgrade, with their unsaved edits and what still breaks."""

from collections.abc import Callable, Sequence
from dataclasses import replace

from agentcli.apis.moves import Move
from agentcli.base.feedback import Feedback
from agentcli.check.checker import Checker
from agentcli.check.documents import Document, changed_texts
from agentcli.check.findings import Finding
from agentcli.check.fixer import Fixer
from agentcli.check.fixing import Rewritable
from agentcli.check.references import Reference, Report
from agentcli.project.editing.saved import FileEdit
from agentcli.project.files.gate import Gate
from agentcli.upgrade.difference import difference


class Upgrade:
    """`old` and `new` check against the versions before and after the moves. Nothing is written."""

    def __init__(
        self,
        moves: Sequence[Move],
        checkers: tuple[Checker, Checker],
        documents: Sequence[Document],
        gate: Gate,
        feedback: Feedback,
    ) -> None:
        self.moves = moves
        self.old, self.new = checkers
        self.documents = {document.name: document for document in documents}
        self.saved = dict(self.documents)
        self.mended: list[Finding] = []
        self._gate = gate
        self._feedback = feedback
        self.rewritable = Rewritable(gate, feedback)
        self._uncovered: list[Finding] = []  # by the fixes, and mended too
        self._references: dict[str, list[Reference]] = {}
        self._compare(documents)

    @property
    def report(self) -> Report:
        return Report(reference for found in self._references.values() for reference in found)

    @property
    def edits(self) -> list[FileEdit]:
        saved_files = self.rewritable.files.items()
        files = ((saved, self.documents[name].text) for name, saved in saved_files)
        return [saved.edited(text) for saved, text in files if saved.text != text]

    @property
    def texts(self) -> dict[str, str]:
        """Those that have changed."""
        return changed_texts(self.documents, self.saved)

    @property
    def needed(self) -> list[str]:
        """The distributions that the fixes have brought in."""
        fixes = (each.fix for each in (*self.mended, *self._uncovered))
        return sorted({fix.needs for fix in fixes if fix and fix.needs})

    @property
    def lines(self) -> dict[str, list[str]]:
        return {name: document.lines for name, document in self.documents.items()}

    def findings_in(self, name: str) -> list[Finding]:
        return Report(self._references[name]).findings

    def fix(self, unsafe: bool) -> None:
        """Make every fix that needs no model."""
        for name, mended in self._fixer(self.rewritable.allows_or_says_why).fix(unsafe).items():
            self.put(name, mended.text, mended.findings)
            self._uncovered += mended.uncovered

    def promises(self) -> Report:
        """Return the report with only those fixes that `fix` would make."""
        return self._fixer(self.rewritable.allows).promises()

    def may_rewrite(self, name: str) -> bool:
        return self.rewritable.allows_or_says_why(self.documents[name])

    def put(self, name: str, text: str, mended: Sequence[Finding] = ()) -> None:
        """Set the text of a document that may be rewritten, and check it again."""
        if text != self.documents[name].text:
            self.documents[name] = replace(self.documents[name], text=text)
            self.mended += mended
            self._compare([self.documents[name]])

    def _fixer(self, may_rewrite: Callable[[Document], bool]) -> Fixer:
        documents, feedback = list(self.documents.values()), self._feedback
        return Fixer(
            self.new,
            self._gate,
            documents,
            self.report,
            may_rewrite,
            feedback,
            may_add_packages=True,
        )

    def _compare(self, documents: Sequence[Document]) -> None:
        moved = {move.name: move for move in self.moves}
        streams = self.old.references(documents), self.new.references(documents)
        for done, (document, old, new) in enumerate(zip(documents, *streams, strict=True), 1):
            self._references[document.name] = difference(old, new, moved)
            if len(documents) > 1:
                self._feedback.count("Comparing", done, len(documents))
