"""Walks one program, and gives every reference in it an outcome."""

import ast
import re
from pathlib import Path

from agentcli.check.findings import Finding
from agentcli.check.references import Reference
from agentcli.check.spans import Span
from agentcli.languages.python.check.absent import AbsentImports
from agentcli.languages.python.check.attributes import AttributeCheck
from agentcli.languages.python.check.calls import CallCheck
from agentcli.languages.python.check.evidence import Evidence
from agentcli.languages.python.check.imports import ImportCheck
from agentcli.languages.python.check.indirect import IndirectUses
from agentcli.languages.python.check.own_names import OwnNames
from agentcli.languages.python.check.program import Program
from agentcli.languages.python.check.recorder import Recorder
from agentcli.languages.python.check.undefined import UndefinedNames
from agentcli.languages.python.check.unheard import UnheardMethods
from agentcli.languages.python.docs.mentions import meant_packages, subjects_of
from agentcli.languages.python.inference.guards import Guards
from agentcli.languages.python.inference.own_module import OwnModule
from agentcli.languages.python.inference.statements import ProgramWalker
from agentcli.languages.python.inference.values import Certainty, Instance, Value
from agentcli.registries.checker import PackageChecker

_CUSTOMARY = {
    re.compile(r"(?:\w+_)?(?:df|dataframe)\d?(?:_\w+)?"): "pandas.DataFrame",
    re.compile(r"(?:\w+_)?series\d?|ser"): "pandas.Series",
    re.compile(r"ax\d?"): "matplotlib.axes.Axes",
}
_OTHER_FRAMES = frozenset({"polars", "pyspark", "dask", "modin", "cudf", "geopandas"})


class Judge:
    """The `Observer` of a check. `question` is what the code answers, if anything."""

    def __init__(
        self,
        program: Program,
        path: Path,
        evidence: Evidence,
        registry: PackageChecker,
        question: str,
    ) -> None:
        self._program = program
        self._evidence = evidence
        self._question = question
        self._subjects = subjects = subjects_of(question, evidence.libraries) if question else {}
        self._recorder = recorder = Recorder(program)
        self._module = OwnModule(
            program.tree, program.text, path, evidence.members, evidence.project
        )
        self.own_names = own = OwnNames(evidence, program.text)
        self.absent = AbsentImports(evidence, registry, recorder)
        attributes = AttributeCheck(evidence, own, recorder)
        self.imports = ImportCheck(
            evidence, self._module, attributes, self.absent, program.is_fragment
        )
        self.imports.targets += subjects.values()
        if question:  # A forgotten import is likely to be from a library that the user named.
            named = meant_packages(evidence.libraries, question)
            self.imports.targets += (root for package in named for root in package.roots[:1])
        self._undefined = UndefinedNames(evidence, own, recorder, self.imports.targets, question)
        self.imported = self.imports.check
        self.accessed = attributes.check
        self.called = CallCheck(evidence, own, recorder).check

    def references(self) -> list[Reference]:
        program, found = self._program, self._recorder.references
        path = program.document.name
        for first_line, error in program.unparsed:
            line, column = first_line + (error.lineno or 1) - 1, max((error.offset or 1) - 1, 0)
            message = f"This is not valid Python: {error.msg}."
            span = Span(line, column, line, column + 1)
            found.append(Reference.of(Finding(path, span, "", "syntax", "error", message)))
        try:
            ProgramWalker(self._evidence.members, self, self._module, program.text).walk(
                program.tree
            )
        except RecursionError:
            found.append(Reference.failed(path, path, "It is nested too deeply."))
        self._module.close()
        if earlier := self._evidence.earlier:
            IndirectUses(self._evidence, earlier, self._recorder).check()
        if self._question:
            unheard = UnheardMethods(program, self._question, self._evidence, self.own_names)
            return unheard.flagged(found, self.imports.targets)
        return found

    def undefined(self, node: ast.Name, active: Guards) -> None:
        self._undefined.check(node, active)

    def guess(self, parameter: str, position: int) -> Value:
        name = parameter.lower()
        customary = (meant for pattern, meant in _CUSTOMARY.items() if pattern.fullmatch(name))
        classes = set(self._subjects.values())
        only_subject = classes.pop() if len(classes) == 1 and not position else ""
        is_placed = any(not full.lower().endswith(key) for key, full in self._subjects.items())
        meant = self._subjects.get(name) or next(customary, "" if is_placed else only_subject)
        if not meant or name in ("self", "cls"):
            return None
        libraries = {target.partition(".")[0] for target in self.imports.targets}
        if libraries & _OTHER_FRAMES:
            libraries.discard("pandas")
        symbol = self._evidence.api.find(meant) if meant.partition(".")[0] in libraries else None
        # The question's word for a parameter is as good as an annotation.
        certainty = Certainty.DECLARED if name in self._subjects else Certainty.GUESSED
        return Instance(symbol, certainty) if symbol and symbol.kind == "class" else None
