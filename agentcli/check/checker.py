"""Checking documents: their syntax, their packages, and the names that they use."""

import re
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from agentcli.base.markdown import PROSE_LANGUAGES
from agentcli.base.text import check_size, with_plain_line_ends
from agentcli.check.analyzer import Analyzer
from agentcli.check.documents import FORMATS, MAX_CHECKED_SIZE, TOO_LARGE, Document, Format
from agentcli.check.findings import Finding, Fix, Report
from agentcli.check.packages import check_packages, installed_in
from agentcli.registries.checker import PackageChecker

FILES_AT_ONCE = 200
_DATA_LANGUAGES = ("", *PROSE_LANGUAGES, "json", "toml", "yaml", "yml", "csv")


class Checker:
    """Checks documents with the analyzers of their languages. The first is the main language's."""

    def __init__(self, analyzers: Sequence[Analyzer], packages: PackageChecker) -> None:
        self._analyzers = analyzers
        self._packages = packages

    def can_read(self, path: Path) -> bool:
        return path.suffix.lower() in FORMATS or self._language_of_file(path) != ""

    def document(self, name: str, text: str, path: Path | None = None) -> Document:
        """Make a document of a text. Its format comes from the path, or else from the text."""
        if path is None:
            check_size(len(text), name)
            text = with_plain_line_ends(text.removeprefix("\ufeff"))
        folder = path.parent if path else None
        if path and (language := self._language_of_file(path)):
            return Document(name, text, "source", language, folder)
        format = (path and FORMATS.get(path.suffix.lower())) or self._format_of(text)
        return Document(name, text, format, self._analyzers[0].names[0], folder)

    def check(self, documents: Sequence[Document]) -> Report:
        report = Report()
        for batch in _batches(documents, report):
            for document in batch:
                installs = installed_in(document)
                check_packages(self._packages, document, installs, report, is_install=True)
                self._note_other_languages(document, report)
            for analyzer in self._analyzers:
                analyzer.check(batch, report)
        order = {document.name: position for position, document in enumerate(documents)}
        distinct = {(it.path, it.line, it.name, it.kind, it.fix): it for it in report.findings}
        report.findings = sorted(distinct.values(), key=lambda it: (order[it.path], it.line))
        return report

    def compile_errors(self, document: Document) -> list[Finding]:
        return [
            error for analyzer in self._analyzers for error in analyzer.compile_errors(document)
        ]

    def placed(self, document: Document, findings: Iterable[Finding]) -> dict[Fix, int]:
        """Return each fix, with the line before which its import belongs."""
        places: dict[Fix, int] = {}
        for finding in findings:
            if (fix := finding.fix) and fix not in places:
                line = finding.line
                places[fix] = (
                    self._analyzers[0].import_line(document, line) if fix.import_line else line
                )
        return places

    def _language_of_file(self, path: Path) -> str:
        suffix = path.suffix.lower()
        return next((each.names[0] for each in self._analyzers if suffix in each.suffixes), "")

    def _format_of(self, text: str) -> Format:
        if text.lstrip().startswith("{") and '"cell_type"' in text:
            return "notebook"
        if len(text) > MAX_CHECKED_SIZE:  # It is not worth parsing.
            return "source"
        has_fence = re.search(r"^[ \t]*(?:```|~~~)", text, re.MULTILINE)
        return "markdown" if has_fence and not self._analyzers[0].parses(text) else "source"

    def _note_other_languages(self, document: Document, report: Report) -> None:
        for block in document.blocks:
            is_code = block.language not in ("shell", *_DATA_LANGUAGES)
            if is_code and not any(analyzer.language_of(block) for analyzer in self._analyzers):
                report.unchecked[f"{block.language} code"] = "That language is not checked."


def _batches(documents: Sequence[Document], report: Report) -> Iterator[list[Document]]:
    """As many as can be held in memory at once. One that is too large by itself is reported."""
    batch: list[Document] = []
    room = MAX_CHECKED_SIZE
    for document in documents:
        if document.is_too_large:
            report.unchecked[document.name] = TOO_LARGE
            report.is_incomplete = True
            continue
        if len(batch) == FILES_AT_ONCE or document.size > room:
            yield batch
            batch, room = [], MAX_CHECKED_SIZE
        batch.append(document)
        room -= document.size
    yield batch
