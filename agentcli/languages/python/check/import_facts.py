"""What a program's own text says about its imports."""

import ast
from collections import defaultdict
from functools import cached_property

from agentcli.languages.python.check.page_modules import modules_defined_in
from agentcli.languages.python.check.program import Program
from agentcli.languages.python.syntax import dotted, nodes_in

_IMPORT_STATE = ("sys.path", "sys.meta_path", "sys.modules")
_ADDING_METHODS = ("append", "insert", "extend", "setdefault", "update")


class ImportFacts:
    def __init__(self, program: Program) -> None:
        self._program = program

    @cached_property
    def own_modules(self) -> set[str]:
        """Return the modules that other blocks of the same page define."""
        return modules_defined_in(self._program.document)

    @cached_property
    def changes_search_path(self) -> bool:
        """Return whether the program adds to the places where Python looks for modules."""
        adders = {f"{state}.{method}" for state in _IMPORT_STATE for method in _ADDING_METHODS}
        for node in nodes_in(self._program.tree):
            match node:
                case ast.Call(function) if self._full_name(function) in {
                    *adders,
                    "site.addsitedir",
                }:
                    return True
                case ast.Attribute(ctx=ast.Store()) | ast.Subscript(ctx=ast.Store()):
                    if self._full_name(node) in _IMPORT_STATE:
                        return True
        return False

    @cached_property
    def unconditional(self) -> list[str]:
        """Return the dotted names that the program imports outside any block or function."""
        return [name for node in self._program.tree.body for name in _imported_by(node)]

    def names_used(self, top: str) -> list[str]:
        """Return the dotted names that the program takes from a top-level module."""
        return list(dict.fromkeys(self._names_by_module[top]))

    @cached_property
    def _names_by_module(self) -> dict[str, list[str]]:
        names = []
        for node in nodes_in(self._program.tree):
            names += _imported_by(node)
            match node:
                case ast.Attribute(ast.Name(owner), name) if not name.startswith("__"):
                    names += [self._full_name(node)] if owner in self._imported else []
        by_module: dict[str, list[str]] = defaultdict(list)
        for name in names:
            top, _, rest = name.partition(".")
            by_module[top] += [name] if rest else []
        return by_module

    @cached_property
    def _imported(self) -> dict[str, str]:
        """Map each name that an import binds to the dotted name that it stands for."""
        imported = {}
        for node in nodes_in(self._program.tree):
            match node:
                case ast.Import(aliases):
                    for alias in aliases:
                        top = alias.name.partition(".")[0]
                        imported[alias.asname or top] = alias.name if alias.asname else top
                case ast.ImportFrom(module, aliases, 0):
                    for alias in aliases:
                        imported[alias.asname or alias.name] = f"{module}.{alias.name}"
        return imported

    def _full_name(self, node: ast.expr) -> str:
        first, dot, rest = dotted(node).partition(".")
        return self._imported.get(first, first) + dot + rest


def _imported_by(node: ast.AST) -> list[str]:
    match node:
        case ast.Import(aliases):
            return [alias.name for alias in aliases]
        case ast.ImportFrom(module, aliases, 0):
            return [f"{module}.{alias.name}".removesuffix(".*") for alias in aliases]
    return []
