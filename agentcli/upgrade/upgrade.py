"""The project's files during an upgrade, with their unsaved edits and what still breaks."""

from collections.abc import Sequence
from dataclasses import replace

from agentcli.apis.moves import Move
from agentcli.base.errors import UsageError
from agentcli.base.feedback import Feedback
from agentcli.check.applier import Applier
from agentcli.check.checker import Checker
from agentcli.check.documents import Document
from agentcli.check.findings import Finding
from agentcli.check.fixing import file_to_rewrite
from agentcli.check.references import Reference, Report
from agentcli.project.editing.saved import FileEdit, SavedFile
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
        self.mended: list[Finding] = []
        self._gate = gate
        self._feedback = feedback
        self._saved: dict[str, SavedFile | None] = {}  # `None` if it may not be rewritten
        self._references: dict[str, list[Reference]] = {}
        self._compare(documents)

    @property
    def report(self) -> Report:
        return Report(reference for found in self._references.values() for reference in found)

    @property
    def edits(self) -> list[FileEdit]:
        files = ((saved, self.documents[name].text) for name, saved in self._saved.items())
        return [FileEdit(saved, text) for saved, text in files if saved and saved.text != text]

    @property
    def needed(self) -> list[str]:
        """The distributions that the fixes have brought in."""
        return sorted({each.fix.needs for each in self.mended if each.fix and each.fix.needs})

    @property
    def lines(self) -> dict[str, list[str]]:
        return {name: document.lines for name, document in self.documents.items()}

    def findings_in(self, name: str) -> list[Finding]:
        return Report(self._references[name]).findings

    def fix(self, unsafe: bool) -> None:
        """Make every fix that needs no model."""
        for name, document in list(self.documents.items()):
            applier, findings = Applier(self.new, unsafe), self.findings_in(name)
            if any(map(applier.can_fix, findings)) and self.may_rewrite(name):
                self._feedback.status(f"Fixing {name}")
                fixed = applier.apply(document, findings)
                self.put(name, fixed.document.text, fixed.mended)

    def may_rewrite(self, name: str) -> bool:
        if name not in self._saved:
            try:
                saved = file_to_rewrite(self.documents[name], self._gate)
                is_link = any(other and other.path == saved.path for other in self._saved.values())
                self._saved[name] = None if is_link else saved
            except UsageError as error:
                self._saved[name] = None
                self._feedback.notice(str(error))
        return self._saved[name] is not None

    def put(self, name: str, text: str, mended: Sequence[Finding] = ()) -> None:
        """Set the text of a document that may be rewritten, and check it again."""
        if text != self.documents[name].text:
            self.documents[name] = replace(self.documents[name], text=text)
            self.mended += mended
            self._compare([self.documents[name]])

    def _compare(self, documents: Sequence[Document]) -> None:
        moved = {move.name: move for move in self.moves}
        streams = self.old.references(documents), self.new.references(documents)
        for done, (document, old, new) in enumerate(zip(documents, *streams, strict=True), 1):
            self._references[document.name] = difference(old, new, moved)
            if len(documents) > 1:
                self._feedback.count("Comparing", done, len(documents))
