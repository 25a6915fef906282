"""What a check needs from a language."""

from collections.abc import Iterator, Sequence
from typing import Protocol

from agentcli.base.markdown import CodeBlock
from agentcli.check.documents import Document
from agentcli.check.findings import Finding
from agentcli.check.fix import Fix
from agentcli.check.neighbours import Neighbours
from agentcli.check.references import Reference
from agentcli.check.spans import TextEdit


class Analyzer(Protocol):
    """One language's part of a check."""

    @property
    def names(self) -> tuple[str, ...]:
        """The names of its language. The first is used for a source file."""

    @property
    def suffixes(self) -> tuple[str, ...]:
        """The endings of the source files that it checks."""

    def language_of(self, block: CodeBlock) -> str:
        """Return the language of a block, or "" if the block is not this analyzer's."""

    def parses(self, text: str) -> bool:
        """Return whether the whole text is valid source code."""

    def references(self, documents: Sequence[Document]) -> Iterator[list[Reference]]:
        """Yield, for each document in turn, the references in its own blocks."""

    def compile_errors(self, document: Document) -> list[Finding]:
        """Return the faults of a whole source file that parsing alone does not show."""

    def seeing(self, unsaved: Sequence[Document]) -> "Analyzer":
        """Return an analyzer for which imports lead to these texts, and not to their files."""

    def vetted(self, document: Document, finding: Finding, project: Neighbours) -> Fix | None:
        """Return a finding's fix as far as the project's other code allows it."""

    def edits(
        self, document: Document, findings: Sequence[Finding]
    ) -> dict[Finding, list[TextEdit]]:
        """Return the edits for the fixes of its own findings. Leave out any that cannot be made."""
