"""Judges the names that a program uses but never binds."""

import ast
import sys
from collections.abc import Sequence
from functools import cached_property

from agentcli.check.findings import Finding
from agentcli.check.fix import AddImport, Fix
from agentcli.check.references import Reference
from agentcli.check.rules import Citation
from agentcli.languages.python.aliases import ALIASES
from agentcli.languages.python.api.api import Symbol
from agentcli.languages.python.check.evidence import Evidence
from agentcli.languages.python.check.hosts import names_from_host
from agentcli.languages.python.check.own_names import OwnNames
from agentcli.languages.python.check.program import Program
from agentcli.languages.python.check.recorder import Recorder
from agentcli.languages.python.check.rules import excuses
from agentcli.languages.python.check.rules.names import RULES, Scope, UndefinedName
from agentcli.languages.python.inference import guards
from agentcli.languages.python.inference.guards import Guards
from agentcli.registries.import_names import distribution_of

_USUAL_HOMES = ("typing", "pathlib", "collections", "dataclasses", "functools", "io", "enum")


class UndefinedNames:
    """`imported` holds the dotted names that the program imports."""

    def __init__(
        self,
        evidence: Evidence,
        own: OwnNames,
        recorder: Recorder,
        imported: Sequence[str],
        question: str,
    ) -> None:
        self._scope = Scope(recorder.program, imported, question, evidence, own)
        self._evidence = evidence
        self._api = evidence.api
        self._recorder = recorder
        self._program = recorder.program
        self._imported = imported

    def check(self, node: ast.Name, active: Guards) -> None:
        name, program = node.id, self._program
        if name.startswith("__") or name in self._from_host or self._is_submodule(name):
            return
        if guards.NAME in active:
            self._recorder.guarded(node, name)
            return
        line = self._forgotten_import(node)
        use = UndefinedName(name, node.lineno, _is_called(program, node), line, self._scope)
        ruling = RULES.first(use)
        citations: tuple[Citation, ...] = (ruling.citation,) if ruling else ()
        if not (ruling and (severity := ruling.verdict)):
            self._recorder.unproven(node, name, citations, line and f" Its file may need `{line}`.")
            return
        severity, citations = excuses.excused(severity, citations, excuses.Place(active))
        finding = Finding(
            self._recorder.path,
            program.span(node),
            name,
            "undefined-name",
            severity,
            f"{name} is not defined.{line and f' Add `{line}`.'}",
            (line,) if line else (),
            Fix(name, line, "safe", f"Add `{line}`.", AddImport()) if line else None,
            citations=citations,
        )
        self._recorder.references.append(Reference.of(finding))

    def _is_submodule(self, name: str) -> bool:
        """Importing a submodule, from anywhere, binds its name in its package's `__init__.py`."""
        path = self._program.document.path
        if not path or path.name != "__init__.py":
            return False
        return bool(self._api.module(f"{self._evidence.project.package_of(path.parent)}.{name}"))

    @cached_property
    def _from_host(self) -> set[str]:
        return names_from_host(self._program.document, self._program.text)

    def _forgotten_import(self, node: ast.Name) -> str:
        """Return the import that was forgotten, if only one fits how the name is used."""
        name, parent = node.id, self._program.parents[node]
        parts = (
            (target.partition(".")[0], target.rsplit(".", 1)[0], target)
            for target in self._imported
        )
        nearby = list(dict.fromkeys(module for modules in parts for module in modules))
        if isinstance(parent, ast.Attribute) and (
            line := self._module_import(name, parent, nearby)
        ):
            return line
        is_called = _is_called(self._program, node) or isinstance(parent, ast.FunctionDef)
        for modules in (nearby, _USUAL_HOMES) if is_called or name[0].isupper() else ():
            owners = filter(None, map(self._api.find, modules))
            offering = [
                owner for owner in owners if owner.kind == "module" and name in owner.names()
            ]
            if len({found.location for owner in offering if (found := owner.member(name))}) == 1:
                home = offering[0].name
                return "" if self._has_rival(home, name) else f"from {home} import {name}"
        return ""

    def _has_rival(self, home: str, name: str) -> bool:
        """Return whether the standard library has the name twice, as it has `time`."""
        is_standard = {home, name} <= sys.stdlib_module_names
        return is_standard and home != name and self._api.find(f"{name}.{name}") is not None

    def _module_import(self, name: str, use: ast.Attribute, nearby: list[str]) -> str:
        if name in ALIASES:
            return f"import {ALIASES[name]} as {name}"
        if self._api.find(f"{name}.{use.attr}") or distribution_of(name):
            return f"import {name}"
        if self._api.find(f"{name}.{name}.{use.attr}"):
            return f"from {name} import {name}"
        homes = [
            home for home in nearby if _is_module_with(self._api.find(f"{home}.{name}"), use.attr)
        ]
        if len(homes) == 1 and not _may_be_variable(self._program, name, use):
            return f"from {homes[0]} import {name}"
        return ""


def _is_called(program: Program, node: ast.expr) -> bool:
    parent = program.parents.get(node)
    return isinstance(parent, ast.Call) and parent.func is node


def _is_module_with(symbol: Symbol | None, member: str) -> bool:
    if not symbol or symbol.kind != "module":
        return False
    return symbol.main.path == symbol.name and member in symbol.names()


def _may_be_variable(program: Program, name: str, use: ast.Attribute) -> bool:
    """`path.exists()` and `engine.url` also fit the modules `os.path` and `sqlalchemy.engine`."""
    call = program.parents[use]
    has_arguments = isinstance(call, ast.Call) and call.func is use and bool(call.args)
    return name.islower() and use.attr.islower() and not has_arguments
