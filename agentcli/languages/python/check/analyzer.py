"""Python's implementation of `Analyzer`."""

import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from agentcli.base.errors import ServiceError
from agentcli.base.markdown import CodeBlock
from agentcli.check.documents import Document
from agentcli.check.findings import Finding, Report
from agentcli.languages.python.check.blocks import is_python
from agentcli.languages.python.check.fixes import import_line
from agentcli.languages.python.check.imports import Imports
from agentcli.languages.python.check.names import NameCheck
from agentcli.languages.python.check.probes import ProbedProgram
from agentcli.languages.python.check.program import Program
from agentcli.languages.python.check.symbols import Symbols
from agentcli.languages.python.check.ty import Diagnostic, run_ty
from agentcli.languages.python.docs.mentions import subjects_of
from agentcli.languages.python.libraries import PythonLibraries
from agentcli.languages.python.syntax import compile_error, parse
from agentcli.project.project import Project
from agentcli.registries.checker import PackageChecker
from agentcli.registries.spec import PackageSpec


class PythonAnalyzer:
    names = ("python",)
    suffixes = (".py", ".pyw")

    def __init__(
        self,
        project: Project,
        library: PythonLibraries,
        packages: PackageChecker,
        pinned: Sequence[PackageSpec],
        question: str,
    ) -> None:
        self._library = library
        self._imports = Imports(project, library, packages, list(map(library.package, pinned)))
        self._subjects = subjects_of(question, library)

    def language_of(self, block: CodeBlock) -> str:
        return "python" if is_python(block) else ""

    def parses(self, text: str) -> bool:
        return not isinstance(parse(text), SyntaxError)

    def check(self, documents: Sequence[Document], report: Report) -> None:
        self._check_python([Program(document) for document in documents], report)

    def compile_errors(self, document: Document) -> list[Finding]:
        if not (
            self.parses(document.text) and (error := compile_error(document.text, document.name))
        ):
            return []
        message = f"This is not valid Python: {error.msg}."
        return [Finding(document.name, error.lineno or 1, "", "syntax", "error", message)]

    def import_line(self, document: Document, line: int) -> int:
        return import_line(document, line)

    def _check_python(self, programs: list[Program], report: Report) -> None:
        for program in programs:
            self._check_syntax(program, report)
        programs = [program for program in programs if program.tree.body]
        local = [self._imports.local_names(program) for program in programs]
        for program, names in zip(programs, local, strict=True):
            with _unless_too_deep(program, report):
                self._imports.check(program, names, report)
        twins = [ProbedProgram(program, self._subjects) for program in programs]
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


@contextmanager
def _unless_too_deep(program: Program, report: Report) -> Iterator[None]:
    try:
        yield
    except RecursionError:
        report.unchecked[program.document.name] = "It is nested too deeply."
