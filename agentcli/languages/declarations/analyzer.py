"""An `Analyzer` that checks only whether the imported packages exist."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass

from agentcli.base.errors import UsageError
from agentcli.base.language_names import LanguageName
from agentcli.base.markdown import CodeBlock
from agentcli.check.documents import Document
from agentcli.check.findings import Finding, Report
from agentcli.check.packages import check_packages
from agentcli.registries.checker import PackageChecker
from agentcli.registries.spec import PackageSpec, parse_spec


@dataclass(frozen=True)
class ImportAnalyzer:
    names: tuple[LanguageName, ...]
    packages: PackageChecker
    imports_on: Callable[[str, Document], Iterable[str]]  # the packages that one line imports
    recognises: Callable[[str], bool]  # whether a block with no label is in this language
    suffixes: tuple[str, ...] = ()

    def language_of(self, block: CodeBlock) -> str:
        if block.language in self.names:
            return block.language
        return self.names[0] if not block.language and self.recognises(block.code) else ""

    def parses(self, text: str) -> bool:
        return False

    def check(self, documents: Sequence[Document], report: Report) -> None:
        for document in documents:
            imports = self._imports(document, report)
            check_packages(self.packages, document, imports, report, is_install=False)

    def compile_errors(self, document: Document) -> list[Finding]:
        return []

    def import_line(self, document: Document, line: int) -> int:
        return line

    def _imports(self, document: Document, report: Report) -> Iterator[tuple[int, PackageSpec]]:
        for block in document.blocks:
            if not (language := self.language_of(block)):
                continue
            report.unchecked[f"{language} code"] = "Only its imports are checked."
            for number, line in enumerate(block.code.split("\n"), block.line):
                is_comment = line.lstrip().startswith(("//", "*"))
                for name in () if is_comment else self.imports_on(line, document):
                    with suppress(UsageError):
                        yield number, parse_spec(name, self.names[0])
