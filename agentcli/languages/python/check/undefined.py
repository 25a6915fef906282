"""Judges the names that a program uses but never binds."""

import ast
import re
import sys
from collections.abc import Sequence
from functools import cached_property

from agentcli.base.markdown import prose_of
from agentcli.check.findings import Finding
from agentcli.check.fix import AddImport, Fix
from agentcli.check.references import Reference
from agentcli.languages.python.aliases import ALIASES
from agentcli.languages.python.api.api import Symbol
from agentcli.languages.python.api.lenders import fills_own_globals
from agentcli.languages.python.check.evidence import Evidence
from agentcli.languages.python.check.hosts import names_from_host
from agentcli.languages.python.check.own_names import OwnNames
from agentcli.languages.python.check.program import Program
from agentcli.languages.python.check.provided_names import ANY
from agentcli.languages.python.check.recorder import Recorder
from agentcli.languages.python.docs.questions import requested_function
from agentcli.languages.python.inference import guards
from agentcli.languages.python.inference.guards import Guards
from agentcli.registries.import_names import distribution_of

_USUAL_HOMES = ("typing", "pathlib", "collections", "dataclasses", "functools", "io", "enum")
_RUNS_CODE = re.compile(r"^\s*exec\(", re.MULTILINE)
_NOT_DEFINED = "It is not defined here."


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
        self._question = question
        self._evidence = evidence
        self._api = evidence.api
        self._own = own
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
        if self._own.provides(name):
            self._recorder.unknown(node, name, "The project puts it in scope as it runs.")
            return
        line = self._forgotten_import(node)
        is_left_to_reader = program.is_fragment and not line and not _is_called(program, node)
        if is_left_to_reader and requested_function(self._question)[0]:
            # A whole function was asked for, so only what the user speaks of is given.
            is_left_to_reader = name in re.findall(r"\w+", prose_of(self._question))
        if is_left_to_reader or self._may_be_injected(name, line):
            self._recorder.unknown(node, name, _NOT_DEFINED)
            return
        if line and program.is_indented(node.lineno):  # The import belongs at the top of its file.
            self._recorder.unknown(node, name, f"Its file needs `{line}`.")
            return
        is_harmless = (program.is_fragment and not line) or guards.NEVER_RUN in active
        finding = Finding(
            self._recorder.path,
            program.span(node),
            name,
            "undefined-name",
            "warning" if is_harmless else "error",
            f"{name} is not defined.{line and f' Add `{line}`.'}",
            (line,) if line else (),
            Fix(name, line, "safe", f"Add `{line}`.", AddImport()) if line else None,
        )
        self._recorder.references.append(Reference.of(finding))

    def _is_submodule(self, name: str) -> bool:
        """Importing a submodule, from anywhere, binds its name in its package's `__init__.py`."""
        path = self._program.document.path
        if not path or path.name != "__init__.py":
            return False
        return bool(self._api.module(f"{self._evidence.project.package_of(path.parent)}.{name}"))

    def _may_be_injected(self, name: str, forgotten_import: str) -> bool:
        """Return whether code may put the name among the globals or the built-ins.

        Code that copies names in bulk seldom brings in a whole module without spelling it.
        """
        if self._fills_globals or self._own.provides(ANY):
            return not forgotten_import.startswith("import ") or self._own.quotes(name)
        if forgotten_import:
            return False
        if name == "_" or self._runs_code:
            return True
        # In a fragment it is only a warning, which is not worth reading whole libraries for.
        return not self._program.is_fragment and name in self._evidence.built_ins_of(self._imported)

    @cached_property
    def _fills_globals(self) -> bool:
        return fills_own_globals(self._program.tree)

    @cached_property
    def _runs_code(self) -> bool:
        return bool(_RUNS_CODE.search(self._program.text))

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
