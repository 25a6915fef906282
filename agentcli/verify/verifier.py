"""Checking documents: their syntax, their packages, and the names that they use."""

import sys
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace
from functools import partial

from agentcli.errors import ServiceError
from agentcli.library.library import Library
from agentcli.library.package import PythonPackage
from agentcli.markdown import PROSE_LANGUAGES
from agentcli.threads import in_parallel
from agentcli.verify.documents import MAX_CHECKED_SIZE, TOO_LARGE, Document
from agentcli.verify.findings import Finding, Report
from agentcli.verify.fixes import word_edit
from agentcli.verify.imports import Imports
from agentcli.verify.names import NameCheck
from agentcli.verify.package_findings import judge, packages_in, within_limit
from agentcli.verify.probes import Twin
from agentcli.verify.program import Program
from agentcli.verify.symbols import Symbols
from agentcli.verify.ty import Diagnostic, run_ty

FILES_AT_ONCE = 200
PACKAGES_AT_ONCE = 8
_READ_LANGUAGES = ("javascript", "typescript", "rust")
_DATA_LANGUAGES = ("", *PROSE_LANGUAGES, "json", "toml", "yaml", "yml", "csv")


class Verifier:
    """`subjects` are classes that untyped parameters may be, by their names in lower case."""

    def __init__(
        self,
        library: Library,
        pinned: Sequence[PythonPackage] = (),
        subjects: Mapping[str, str] | None = None,
    ) -> None:
        self._library = library
        self._imports = Imports(library, pinned)
        self._subjects = subjects or {}

    def check(self, documents: Sequence[Document]) -> Report:
        report = Report()
        for batch in _batches(documents, report):
            for document in batch:
                self._check_packages(document, report)
            self._check_python([Program(document) for document in batch], report)
        order = {document.name: position for position, document in enumerate(documents)}
        distinct = {(it.path, it.line, it.name, it.kind, it.fix): it for it in report.findings}
        report.findings = sorted(distinct.values(), key=lambda it: (order[it.path], it.line))
        return report

    def _check_packages(self, document: Document, report: Report) -> None:
        blocks = document.blocks()
        found = list(dict.fromkeys(packages_in(document, blocks)))
        found = within_limit(found, document.name, report)
        jobs = [partial(self._library.packages.check, wanted) for _, wanted, _ in found]
        own = Report(unchecked=report.unchecked, checked=report.checked)
        for (line, _, is_install), verdict in zip(
            found, in_parallel(jobs, PACKAGES_AT_ONCE), strict=True
        ):
            judge(own, document.name, line, verdict, is_install)
        for finding in own.findings:
            if fix := finding.fix:
                edit = word_edit(document, finding.line, fix.old, fix.new)
                finding = replace(finding, fix=replace(fix, edit=edit))
            report.findings.append(finding)
        report.is_incomplete |= own.is_incomplete
        for block in blocks:
            if block.language not in ("python", "shell", *_DATA_LANGUAGES):
                is_read = block.language in _READ_LANGUAGES
                reason = (
                    "Only its imports are checked." if is_read else "That language is not checked."
                )
                report.unchecked[f"{block.language} code"] = reason

    def _check_python(self, programs: list[Program], report: Report) -> None:
        for program in programs:
            self._check_syntax(program, report)
        programs = [program for program in programs if program.tree.body]
        local = [self._imports.local_names(program) for program in programs]
        for program, names in zip(programs, local, strict=True):
            with _unless_too_deep(program, report):
                self._imports.check(program, names, report)
        twins = [Twin(program, self._subjects) for program in programs]
        diagnostics = self._ask_ty([it.text for it in programs] + [it.text for it in twins], report)
        for at, (program, twin) in enumerate(zip(programs, twins, strict=True)):
            types = twin.types(diagnostics[len(programs) + at])
            symbols = Symbols(program, self._imports, local[at], types)
            symbols.homes += [*twin.guessed, *self._subjects.values()]
            with _unless_too_deep(program, report):
                NameCheck(self._library, program, symbols, diagnostics[at], report).run()

    def _check_syntax(self, program: Program, report: Report) -> None:
        path = program.document.name
        is_newer = self._library.environment.version > sys.version_info[:2]
        for first_line, code, error in program.unparsed:
            line = first_line + (error.lineno or 1) - 1
            if is_newer and not any(
                it.rule == "invalid-syntax" for it in self._ask_ty([code], report)[0]
            ):
                reason = "Its syntax is newer than the Python that agent runs on."
                report.unchecked[f"{path}:{line}"] = reason
            else:
                message = f"This is not valid Python: {error.msg}."
                report.findings.append(Finding(path, line, "", "syntax", "error", message))

    def _ask_ty(self, texts: list[str], report: Report) -> list[list[Diagnostic]]:
        library = self._library
        try:
            wheels = [
                package.wheel.unpacked() for package in self._imports.packages if package.wheel
            ]
            folders = [*wheels, *(folder.root for folder in library.sites)]
            return run_ty(texts, folders, library.environment.version) if texts else []
        except ServiceError as error:
            report.unchecked["types"] = error.message
            report.is_incomplete = True
            return [[] for _ in texts]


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


@contextmanager
def _unless_too_deep(program: Program, report: Report) -> Iterator[None]:
    try:
        yield
    except RecursionError:
        report.unchecked[program.document.name] = "It is nested too deeply."
