"""A name as users write it, seen through both its source and its stubs."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass

from agentcli.languages.python.api.modules import Modules
from agentcli.languages.python.api.outline import Kind, Signature
from agentcli.languages.python.api.resolver import ModuleNode, Node, Resolver


class Api:
    """Source has the docstrings, while stubs show what is compiled or made at run time."""

    def __init__(self, modules: Modules) -> None:
        self.modules = modules
        self._views = [Resolver(modules, prefers_stubs) for prefers_stubs in (False, True)]

    def module(self, name: str) -> Symbol | None:
        nodes = [node for view in self._views if (node := view.module(name))]
        return Symbol(name, tuple(nodes)) if nodes else None

    def find(self, name: str) -> Symbol | None:
        symbol, missing = self.walk(name)
        return None if missing else symbol

    def walk(self, name: str) -> tuple[Symbol | None, list[str]]:
        """The longest start of a dotted name that exists, and the parts after it."""
        first, *rest = name.split(".")
        symbol = self.module(first)
        while symbol and rest:
            # `a.b.c` may mean the module `a.b` even where `a` has a function `b`.
            module = self.module(f"{symbol.name}.{rest[0]}") if symbol.kind == "module" else None
            inner = symbol.member(rest[0])
            if module and (not inner or (rest[1:] and not inner.member(rest[1]))):
                inner = module
            if inner is None:
                break
            symbol, rest = inner, rest[1:]
        return symbol, rest if symbol else [first, *rest]


@dataclass(frozen=True)
class Symbol:
    name: str
    nodes: tuple[Node, ...]

    def member(self, name: str) -> Symbol | None:
        nodes = [found for node in self.nodes if (found := node.public_member(name))]
        return Symbol(f"{self.name}.{name}", tuple(nodes)) if nodes else None

    def names(self) -> list[str]:
        names = dict.fromkeys(name for node in self.nodes for name in node.names())
        return [name for name in names if not name.startswith("_")]

    @property
    def main(self) -> Node:
        return next((it for it in self.nodes if it.definition.kind != "value"), self.nodes[-1])

    @property
    def kind(self) -> Kind:
        return self.main.definition.kind

    @property
    def is_open(self) -> bool:
        is_module = isinstance(self.main, ModuleNode)
        return (any if is_module else all)(node.is_open for node in self.nodes)

    @property
    def location(self) -> str:
        return f"{self.main.module.file.location}:{self.main.definition.line or 1}"

    @property
    def deprecated(self) -> str:
        return next(filter(None, (node.definition.deprecated for node in self.nodes)), "")

    @property
    def doc(self) -> str:
        written = next(filter(None, (node.definition.doc for node in self._with_overridden())), "")
        if written:
            return written
        from agentcli.languages.python.api.compiled_docs import compiled_doc

        return compiled_doc(self.nodes[-1])

    @property
    def signatures(self) -> list[Signature]:
        """Without `self`. A class has those of its constructor."""
        found = [list(_signatures(node)) for node in self.nodes]
        return max(found, key=lambda each: bool(each and each[0].keywords) + bool(each))

    def keyword_note(self, keyword: str) -> str:
        nodes = [it for node in self.nodes for it in (_callable(node), node) if it]
        return next(filter(None, (it.definition.keyword_notes.get(keyword) for it in nodes)), "")

    def has_keyword(self, keyword: str) -> bool:
        listed = (each.keywords for node in self.nodes for each in _signatures(node))
        return any(keyword in names for names in listed) or bool(self.keyword_note(keyword))

    def _with_overridden(self) -> Iterator[Node]:
        yield from self.nodes
        node = self.main
        if node.definition.doc_from and (source := node.parent.evaluate(node.definition.doc_from)):
            yield source
        if node.parent.definition.kind == "class":
            yield from filter(None, (it.member(node.name) for it in node.parent.lineage[1:]))
        elif node.definition.kind == "class" and (constructor := _callable(node)):
            yield constructor


def _callable(node: Node) -> Node | None:
    """The function that runs when this is called."""
    kind = node.definition.kind
    if kind == "function":
        return node
    wanted = ("__init__", "__new__") if kind == "class" else ("__call__",)
    for owner in node.lineage if kind != "module" else ():
        found = [
            it for name in wanted if name in owner.definition.members if (it := owner.member(name))
        ]
        if found:
            return max(found, key=lambda it: sum(len(s.keywords) for s in it.definition.signatures))
    return None


def _signatures(node: Node) -> Iterator[Signature]:
    function = _callable(node)
    if function is None:
        return
    definition = function.definition
    is_bound = function.parent.definition.kind == "class"
    for signature in definition.signatures:
        parameters = signature.parameters
        if is_bound and "staticmethod" not in definition.decorators and parameters:
            parameters = parameters if parameters[0].startswith("*") else parameters[1:]
        parameters = parameters[1:] if parameters[:1] == ["/"] else parameters
        yield Signature(parameters, "" if node.definition.kind == "class" else signature.returns)
