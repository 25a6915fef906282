"""The parts of an `Analyzer` that are the same for each language that tree-sitter parses."""

from collections.abc import Sequence
from typing import Self

from agentcli.base.grammars import faults_in, has_grammar, syntax_tree
from agentcli.check.documents import Document
from agentcli.check.findings import Finding
from agentcli.check.fix import Fix
from agentcli.check.neighbours import Neighbours
from agentcli.check.spans import Span, TextEdit


class TreeAnalyzer:
    """Its fixes carry their own edits, and its files are UTF-8."""

    names: tuple[str, ...]
    suffixes: tuple[str, ...]

    def parses(self, text: str) -> bool:
        return not syntax_tree(f"a{self.suffixes[0]}", text.encode(errors="replace")).has_error

    def compile_errors(self, document: Document) -> list[Finding]:
        if not (document.path and document.language in self.names):
            return []
        name = document.path if has_grammar(document.path) else f"a{self.suffixes[0]}"
        faults = faults_in(syntax_tree(name, document.blocks[0].code.encode(errors="replace")))
        spans = (Span(node.start_point.row + 1, 0, node.start_point.row + 1, 0) for node in faults)
        message = "It does not parse."
        return [Finding(document.name, span, "", "syntax", "error", message) for span in spans]

    def seeing(self, unsaved: Sequence[Document]) -> Self:
        return self

    def vetted(self, document: Document, finding: Finding, project: Neighbours) -> Fix | None:
        return finding.fix

    def edits(
        self, document: Document, findings: Sequence[Finding]
    ) -> dict[Finding, list[TextEdit]]:
        return {}
