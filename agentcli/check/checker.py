"""Checking documents: their syntax, their packages, and the names that they use."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from msgspec import structs

from agentcli.base.markdown import PROSE_LANGUAGES, CodeBlock
from agentcli.base.text import check_size, with_plain_line_ends
from agentcli.check.analyzer import Analyzer
from agentcli.check.comments import may_have_ignore_comment
from agentcli.check.documents import FORMATS, MAX_CHECKED_SIZE, TOO_LARGE, Document, Format
from agentcli.check.findings import Finding
from agentcli.check.fix import AddImport, Fix, RenamePackage, Rewrite
from agentcli.check.ignores import Ignores
from agentcli.check.neighbours import Neighbours
from agentcli.check.packages import check_packages, installed_in, overlong_installs
from agentcli.check.references import Reference, Report
from agentcli.check.scripts import first_line, script_suffix
from agentcli.check.spans import Span, TextEdit
from agentcli.registries.checker import PackageChecker

_DATA_LANGUAGES = ("", *PROSE_LANGUAGES, "json", "toml", "yaml", "yml", "csv")


class Checker:
    """Checks documents with the analyzers of their languages. The first is the main language's."""

    def __init__(
        self,
        analyzers: Sequence[Analyzer],
        packages: PackageChecker,
        ignores: Ignores | None = None,
    ) -> None:
        self._analyzers = analyzers
        self.packages = packages
        self._ignores = ignores

    def ignoring(self, ignores: Ignores) -> Checker:
        """Return a checker for the user's own code. Only such a one obeys ignore comments."""
        return Checker(self._analyzers, self.packages, ignores)

    def seeing(self, unsaved: Sequence[Document]) -> Checker:
        """Return a checker for which imports lead to these texts, and not to their files."""
        analyzers = [analyzer.seeing(unsaved) for analyzer in self._analyzers]
        return Checker(analyzers, self.packages, self._ignores)

    def can_read(self, path: Path) -> bool:
        """Go by the file's name, or else by its `#!` line."""
        if path.suffix.lower() in FORMATS or self._analyzer_of(path):
            return True
        return self._analyzer_of(path, first_line(path)) is not None

    def document(self, name: str, text: str, path: Path | None = None) -> Document:
        """Make a document of a text. Its format comes from the path, or else from the text."""
        if path is None:
            check_size(len(text), name)
            text = with_plain_line_ends(text.removeprefix("\ufeff"))
        if path and (analyzer := self._analyzer_of(path, text)):
            return Document(name, text, "source", analyzer.names[0], path)
        format = (path and FORMATS.get(path.suffix.lower())) or self._format_of(text)
        return Document(name, text, format, self._analyzers[0].names[0], path)

    def check(self, documents: Sequence[Document]) -> Report:
        return Report(reference for found in self.references(documents) for reference in found)

    def references(self, documents: Sequence[Document]) -> Iterator[list[Reference]]:
        """Yield the references of each document in turn, in the order of their places."""
        readable = [document for document in documents if not document.is_too_large]
        streams = [analyzer.references(readable) for analyzer in self._analyzers]
        for document in documents:
            if document.is_too_large:
                reason = f"{TOO_LARGE} Split it or leave it out."
                yield [Reference.failed(document.name, document.name, reason)]
                continue
            found = check_packages(self.packages, document, installed_in(document), is_install=True)
            found += self._other_languages(document)
            found += _unread_parts(document)
            found += (reference for stream in streams for reference in next(stream))
            found.sort(key=lambda reference: reference.span)
            ignores = self._ignores
            yield ignores.apply(document, self._commented(document), found) if ignores else found
        for stream in streams:
            next(stream, None)  # It may have results to save.

    def compile_errors(self, document: Document) -> list[Finding]:
        return [
            error for analyzer in self._analyzers for error in analyzer.compile_errors(document)
        ]

    def vetted(
        self, document: Document, findings: Sequence[Finding], project: Neighbours
    ) -> list[Finding]:
        """Return the findings with their fixes as far as the project's other code allows them."""
        analyzer = next((each for each in self._analyzers if document.language in each.names), None)
        if not analyzer or document.format == "markdown":  # No other code depends on a page.
            return list(findings)
        return [
            structs.replace(finding, fix=analyzer.vetted(document, finding, project))
            for finding in findings
        ]

    def edits(
        self, document: Document, findings: Sequence[Finding]
    ) -> dict[Finding, list[TextEdit]]:
        """Return the edits that make the fixes of these findings, as far as they can be made."""
        found = {finding: edits for finding in findings if (edits := _ready_edits(finding))}
        for analyzer in self._analyzers:
            rest = [finding for finding in findings if finding.fix and finding not in found]
            found |= analyzer.edits(document, rest) if rest else {}
        return found

    def _analyzer_of(self, path: Path, text: str = "") -> Analyzer | None:
        suffixes = (path.suffix.lower(), script_suffix(text))
        return next((it for end in suffixes for it in self._analyzers if end in it.suffixes), None)

    def _commented(self, document: Document) -> Iterator[CodeBlock]:
        """Yield the blocks that may hold an ignore comment, each labelled with its language."""
        for block in document.blocks:
            if may_have_ignore_comment(block.code):
                languages = (analyzer.language_of(block) for analyzer in self._analyzers)
                # In any other block, only install commands are checked.
                yield replace(block, language=next(filter(None, languages), "shell"))

    def _format_of(self, text: str) -> Format:
        if text.lstrip().startswith("{") and '"cell_type"' in text:
            return "notebook"
        if len(text) > MAX_CHECKED_SIZE:  # It is not worth parsing.
            return "source"
        has_fence = re.search(r"^[ \t>]*(?:```|~~~)", text, re.MULTILINE)
        return "markdown" if has_fence and not self._analyzers[0].parses(text) else "source"

    def _other_languages(self, document: Document) -> Iterator[Reference]:
        for block in document.blocks:
            is_code = block.language not in ("shell", *_DATA_LANGUAGES)
            if is_code and not any(analyzer.language_of(block) for analyzer in self._analyzers):
                span, name = Span(block.line, 0, block.line, 0), f"{block.language} code"
                yield Reference(
                    document.name, span, name, "unknown", reason="That language is not checked."
                )


def _unread_parts(document: Document) -> Iterator[Reference]:
    reasons = [f"The code at line {it} is nested too deeply." for it in document.hidden_fences[:1]]
    reasons += (f"The command at line {it} is too long." for it in overlong_installs(document))
    return (Reference.failed(document.name, document.name, reason) for reason in reasons)


def _ready_edits(finding: Finding) -> list[TextEdit]:
    """Return the edits of a fix that needs no analyzer."""
    match finding.fix:
        case Fix(action=Rewrite(edits) | AddImport(edits)):
            return list(edits)
        case Fix(new=new, action=RenamePackage()):
            return [TextEdit(finding.span, new)]
    return []
