"""The program that is being checked, seen as a module like any other."""

import ast
import re
from collections import Counter
from functools import cached_property, partial
from pathlib import Path

from agentcli.languages.python.api.api import Symbol
from agentcli.languages.python.api.outliner import outline_of_class, outline_of_tree
from agentcli.languages.python.api.resolver import EMPTY_BASES, ModuleNode, Node
from agentcli.languages.python.inference.bodies import facts_of_tree
from agentcli.languages.python.inference.classes import class_views
from agentcli.languages.python.inference.members import Members
from agentcli.languages.python.inference.project_modules import ProjectModules
from agentcli.languages.python.inference.values import Class, Marker, Module, Value
from agentcli.languages.python.syntax import Function, dotted


class OwnModule:
    """Gives the program's own classes and functions their symbols."""

    def __init__(
        self, tree: ast.Module, text: str, path: Path, members: Members, project: ProjectModules
    ) -> None:
        self.path = path
        self.package = project.package_of(path.parent)
        self._tree = tree
        self._text = text
        self._members = members
        self._file = project.file_for(path)

    def function(self, node: Function) -> Value:
        """Return the value of a function at the top level."""
        if self._mentions[node.name] < 2:  # Most are tests, which nothing here calls.
            return Marker.OWN
        member = self._members.member(Module(self._symbol), node.name)
        is_this_one = member and member.symbol.main.definition.line == node.lineno
        return (member and is_this_one and member.value) or Marker.OWN

    def node_named(self, name: str) -> Node | None:
        """Return what a name means at the top level, wherever it is defined or imported."""
        return self._symbol.nodes[-1].member(name)

    def class_(self, node: ast.ClassDef, bases: list[Value]) -> Class:
        """Return the value of a class, whose bases have been worked out where it stands."""
        modules = [view.module for view in self._symbol.nodes]
        defined = modules[0].definition.members.get(node.name)
        if defined and defined.line == node.lineno and not defined.has_rival:
            symbol = self._symbol.member(node.name)
            if symbol and symbol.kind == "class":
                return Class(symbol)
        definition = outline_of_class(node, self.package, self._members.api.modules.version)
        views = tuple(Node(definition, node.name, module) for module in modules)
        kept = [
            base
            for base, written in zip(bases, node.bases, strict=True)
            if dotted(written).removeprefix("typing.") not in EMPTY_BASES
        ]
        for view, position in zip(views, (0, -1), strict=True):
            view.bases = [
                class_views(base.symbol)[position] if isinstance(base, Class) else None
                for base in kept
            ]
        return Class(Symbol(views[0].path, views))

    def close(self) -> None:
        """Let go of the syntax tree. No other program can ask about this one."""
        self._members.facts.given.pop(self._file, None)

    @cached_property
    def _mentions(self) -> Counter[str]:
        return Counter(re.findall(r"\b\w++(?=[(\[])", self._text))

    @cached_property
    def _symbol(self) -> Symbol:
        modules, source = self._members.api.modules, self._text.encode(errors="replace")
        modules.outlines[self._file] = outline_of_tree(
            self._tree, source, self.package, modules.version
        )
        self._members.facts.given[self._file] = partial(facts_of_tree, self._tree, source)
        name = f"{self.package}.<{self.path.stem}>"
        symbol = Symbol(
            name, tuple(ModuleNode(view, name, self._file) for view in self._members.api.views)
        )
        self._members.register(symbol)
        return symbol
