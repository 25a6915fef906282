"""An `Analyzer` that checks only whether the imported packages exist."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass

from agentcli.base.errors import UsageError
from agentcli.base.language_names import LanguageName
from agentcli.base.markdown import CodeBlock
from agentcli.check.documents import Document
from agentcli.check.findings import Finding, Span, TextEdit
from agentcli.check.packages import check_packages
from agentcli.check.references import Reference
from agentcli.registries.checker import PackageChecker
from agentcli.registries.spec import PackageSpec, parse_spec


@dataclass(frozen=True)
class ImportAnalyzer:
    names: tuple[LanguageName, ...]
    packages: PackageChecker
    imports_on: Callable[[str, Document], Iterable[str]]  # the packages that one line imports
    recognises: Callable[[str], bool]  # whether a block with no label is in this language
    suffixes: tuple[str, ...] = ()

    def declared_encoding(self, data: bytes) -> str:
        return ""

    def language_of(self, block: CodeBlock) -> str:
        if block.language in self.names:
            return block.language
        return self.names[0] if not block.language and self.recognises(block.code) else ""

    def parses(self, text: str) -> bool:
        return False

    def references(self, documents: Sequence[Document]) -> Iterator[list[Reference]]:
        reason = "Only its imports are checked."
        for document in documents:
            blocks = {block: name for block in document.blocks if (name := self.language_of(block))}
            found = check_packages(self.packages, document, self._imports(document, blocks), False)
            for block, language in blocks.items():
                span = Span(block.line, 0, block.line, 0)
                found.append(
                    Reference(document.name, span, f"{language} code", "unknown", "", reason)
                )
            yield found

    def compile_errors(self, document: Document) -> list[Finding]:
        return []

    def edits(
        self, document: Document, findings: Sequence[Finding]
    ) -> dict[Finding, list[TextEdit]]:
        return {}

    def _imports(
        self, document: Document, blocks: Iterable[CodeBlock]
    ) -> Iterator[tuple[int, PackageSpec]]:
        for block in blocks:
            for number, line in enumerate(block.code.split("\n"), block.line):
                is_comment = line.lstrip().startswith(("//", "*"))
                for name in () if is_comment else self.imports_on(line, document):
                    with suppress(UsageError):
                        yield number, parse_spec(name, self.names[0])
