"""What a check needs from a language."""

from collections.abc import Sequence
from typing import Protocol

from agentcli.base.markdown import CodeBlock
from agentcli.check.documents import Document
from agentcli.check.findings import Finding, Report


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

    def check(self, documents: Sequence[Document], report: Report) -> None:
        """Check its own blocks of the documents, and add the results to the report."""

    def compile_errors(self, document: Document) -> list[Finding]:
        """Return the faults of a whole source file that parsing alone does not show."""

    def import_line(self, document: Document, line: int) -> int:
        """Return the line before which to put an import that `line` needs."""
