"""Python's implementation of `Analyzer`."""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from copy import copy
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from agentcli.base.markdown import CodeBlock
from agentcli.check.documents import Document
from agentcli.check.findings import Finding, error_on_line
from agentcli.check.fix import Fix
from agentcli.check.neighbours import Neighbours
from agentcli.check.references import Reference
from agentcli.check.spans import TextEdit
from agentcli.languages.python.check.blocks import is_python
from agentcli.languages.python.check.program import Program
from agentcli.languages.python.libraries import PythonLibraries
from agentcli.languages.python.syntax import compile_error, parse
from agentcli.project.project import Project
from agentcli.registries.checker import PackageChecker
from agentcli.registries.fetcher import FRESH_SECONDS_IF_ABSENT
from agentcli.registries.spec import PackageSpec

if TYPE_CHECKING:
    from agentcli.languages.python.check.evidence import Evidence
    from agentcli.languages.python.check.results import ResultCache


class PythonAnalyzer:
    names = ("python",)
    suffixes = (".py", ".pyw")

    def __init__(
        self,
        project: Project,
        libraries: PythonLibraries,
        packages: PackageChecker,
        pinned: Sequence[PackageSpec],
        question: str,
        earlier: PythonAnalyzer | None = None,
    ) -> None:
        """In an upgrade, `earlier` is the analyzer for the versions that the project moves from."""
        self._earlier = earlier
        self._project = project
        self._libraries = libraries
        self._packages = packages
        self._pinned = list(map(libraries.package, pinned))
        self._question = question
        self._unsaved: dict[Path, bytes] = {}

    def language_of(self, block: CodeBlock) -> str:
        return "python" if is_python(block) else ""

    def parses(self, text: str) -> bool:
        return not isinstance(parse(text), SyntaxError)

    def references(self, documents: Sequence[Document]) -> Iterator[list[Reference]]:
        cache = None
        # One file alone is checked as quickly as its result is verified.
        if len(documents) > 1 and not self._unsaved:
            from agentcli.languages.python.check.results import ResultCache

            cache = ResultCache(self._project, self._evidence)
        for document in documents:
            found = cache.load(document) if cache else None
            yield self._check(document, cache) if found is None else found
        if cache:
            cache.save()

    def compile_errors(self, document: Document) -> list[Finding]:
        if not (
            self.parses(document.text) and (error := compile_error(document.text, document.name))
        ):
            return []
        line = error.lineno or 1
        message = f"This is not valid Python: {error.msg}."
        return [error_on_line(document.name, line, "", "syntax", message)]

    def seeing(self, unsaved: Sequence[Document]) -> PythonAnalyzer:
        other = copy(self)
        other._unsaved = {it.path: it.text.encode(errors="replace") for it in unsaved if it.path}
        vars(other).pop("_evidence", None)  # It has read the saved files.
        other._evidence.project.unsaved = other._unsaved
        return other

    def vetted(self, document: Document, finding: Finding, project: Neighbours) -> Fix | None:
        from agentcli.languages.python.fixes.callers import vetted

        return vetted(document, finding, project, self._evidence)

    def edits(
        self, document: Document, findings: Sequence[Finding]
    ) -> dict[Finding, list[TextEdit]]:
        from agentcli.languages.python.fixes.edits import edits_for

        return edits_for(document, findings)

    def _check(self, document: Document, cache: ResultCache | None) -> list[Reference]:
        if not any(map(is_python, document.blocks)):
            return []
        from agentcli.languages.python.check.judge import Judge
        from agentcli.languages.python.fixes.labels import minding_labels
        from agentcli.languages.python.fixes.ruff import with_fixes_of_ruff

        # A page or a notebook imports as a script beside it would.
        path = document.path or self._project.folder / "-"
        path = path if path.suffix == ".py" else path.with_name(f"<{path.name}>.py")
        evidence, references = self._evidence_for(document)
        program = Program(document, evidence.libraries.environment.version)
        judge = Judge(program, path, evidence, self._packages, self._question)
        references += minding_labels(with_fixes_of_ruff(judge.references(), program), program)
        program.close()
        has_failed = any(reference.has_failed for reference in references)
        if cache and evidence is self._evidence and not has_failed:
            seconds = FRESH_SECONDS_IF_ABSENT if judge.absent.has_asked_registry else math.inf
            imported, answers = judge.imports.own_modules, judge.own_names.answers
            cache.store(document, references, imported, answers, seconds)
        return references

    def _evidence_for(self, document: Document) -> tuple[Evidence, list[Reference]]:
        """A script that lists its own requirements is judged by them, and they by the registry."""
        if document.format != "source" or "# /// script" not in document.text:
            return self._evidence, []
        from agentcli.languages.python.check.evidence import Evidence
        from agentcli.languages.python.check.scripts import ScriptReader

        overruled = {package.name for package in self._pinned}
        script = ScriptReader(document, self._packages).environment(self._libraries, overruled)
        if script is None:
            return self._evidence, []
        pinned, earlier = [*self._pinned, *script.packages], self._evidence.earlier
        evidence = Evidence(self._project, script.libraries, pinned, earlier, script.unreadable)
        return evidence, script.references

    @cached_property
    def _evidence(self) -> Evidence:
        from agentcli.languages.python.check.evidence import Evidence

        earlier = self._earlier._evidence if self._earlier else None
        return Evidence(self._project, self._libraries, self._pinned, earlier)
