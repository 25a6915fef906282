"""Looks up a dotted name in both the source and the stubs of its module."""

from __future__ import annotations

from collections.abc import Iterator
from functools import cached_property

from msgspec import Struct

from agentcli.languages.python.api.modules import Modules
from agentcli.languages.python.api.outline import Kind
from agentcli.languages.python.api.resolver import ModuleNode, Node, Resolver
from agentcli.languages.python.api.signature import Signature
from agentcli.languages.python.api.stub_notes import note_in_force


class Api:
    """Finds symbols by name, in source and in stubs.

    Source has the docstrings, while stubs show what is compiled or made at run time.
    """

    def __init__(self, modules: Modules) -> None:
        self.modules = modules
        self._modules: dict[str, Symbol] = {}
        self.views = [Resolver(modules, prefers_stubs) for prefers_stubs in (False, True)]

    def module(self, name: str) -> Symbol | None:
        if name not in self._modules:
            if not (nodes := tuple(node for view in self.views if (node := view.module(name)))):
                return None
            self._modules[name] = Symbol(name, nodes)
        return self._modules[name]

    def find(self, name: str) -> Symbol | None:
        """Return the symbol with this dotted name, or `None` if any part of it is missing."""
        symbol, unresolved = self.walk(name)
        return None if unresolved else symbol

    def walk(self, name: str) -> tuple[Symbol | None, list[str]]:
        """Return the symbol for the longest prefix of `name` that exists, and the parts left."""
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


class Symbol(Struct, frozen=True, eq=False, dict=True):
    """A name as users write it, with its definitions from the source and from the stubs."""

    name: str
    nodes: tuple[Node, ...]

    def member(self, name: str) -> Symbol | None:
        nodes = [found for node in self.nodes if (found := node.public_member(name))]
        # If only the source leads to a built-in, that name is bound again at run time.
        own_classes = [node for node in nodes if node.definition.kind == "class"]
        if own_classes[1:] and own_classes[0].module.path == "builtins":
            nodes = [node for node in own_classes if node.module.path != "builtins"] or nodes
        return Symbol(f"{self.name}.{name}", tuple(nodes)) if nodes else None

    def names(self) -> list[str]:
        """Return the names of the public members."""
        names = dict.fromkeys(name for node in self.nodes for name in node.names())
        return [name for name in names if not name.startswith("_")]

    @cached_property
    def main(self) -> Node:
        """Return the most informative node: the first that is not a plain value, else the last."""
        detailed = (node for node in self.nodes if node.definition.kind != "value")
        return next(detailed, self.nodes[-1])

    @property
    def kind(self) -> Kind:
        return self.main.definition.kind

    @property
    def is_open(self) -> bool:
        """Return whether the symbol may have members that appear only at run time."""
        is_module = isinstance(self.main, ModuleNode)
        return (any if is_module else all)(node.is_open for node in self.nodes)

    @property
    def location(self) -> str:
        return f"{self.main.module.file.location}:{self.main.definition.line or 1}"

    @cached_property
    def deprecated(self) -> str:
        """Return the library's deprecation note, or "" if there is none."""
        return note_in_force(self.nodes)

    @property
    def doc(self) -> str:
        """Return the docstring, which may be inherited or come from a compiled module."""
        written = next(filter(None, (node.definition.doc for node in self._doc_sources())), "")
        if written:
            return written
        from agentcli.languages.python.api.compiled_docs import compiled_doc

        return compiled_doc(self.nodes[-1])

    @property
    def parameter_docs(self) -> str:
        functions = filter(None, map(_called_function, self.nodes))
        return next(filter(None, (each.definition.parameter_docs for each in functions)), "")

    @property
    def is_context_manager(self) -> bool:
        """Whether a decorator makes a context manager of what is annotated as an iterator."""
        names = (name for node in self.nodes for name in node.definition.decorators)
        return any(name.endswith("contextmanager") for name in names)

    @property
    def signatures(self) -> list[Signature]:
        """Return the signatures, without `self`. A class has those of its constructor."""
        candidates = [list(_signatures(node)) for node in self.nodes]
        return max(candidates, key=_detail)

    @property
    def implementation(self) -> Signature | None:
        """Return the signature that runs, unless only overloads or `*args` are written down."""
        for node in self.nodes:
            function, signatures = _called_function(node), list(_signatures(node))
            is_overload = function and "overload" in function.definition.decorators
            if signatures and not (is_overload or signatures[0].is_opaque):
                return signatures[0]
        return None

    def keyword_note(self, keyword: str) -> str:
        """Return the deprecation note on a parameter, or "" if there is none."""
        nodes = [owner for node in self.nodes for owner in (_called_function(node), node) if owner]
        notes = (node.definition.keyword_notes.get(keyword) for node in nodes)
        return next(filter(None, notes), "")

    def has_keyword(self, keyword: str) -> bool:
        """Return whether a signature or a deprecation note names this parameter."""
        listed = (signature.keywords for node in self.nodes for signature in _signatures(node))
        return any(keyword in names for names in listed) or bool(self.keyword_note(keyword))

    @property
    def keyword_takers(self) -> Iterator[Symbol]:
        """Itself, and then each base class that `**kwargs` leads to."""
        bases = self.nodes[0].lineage[1:] if self.kind == "class" else []
        for symbol in (self, *(Symbol(base.path, (base,)) for base in bases)):
            yield symbol
            if not any(signature.takes_any_keyword for signature in symbol.signatures):
                break

    def taker_of(self, keyword: str) -> Symbol | None:
        return next((it for it in self.keyword_takers if it.has_keyword(keyword)), None)

    def _doc_sources(self) -> Iterator[Node]:
        """Yield the nodes that may hold this symbol's docstring, the best first."""
        yield from self.nodes
        node = self.main
        if node.definition.doc_from and (source := node.parent.evaluate(node.definition.doc_from)):
            yield source
        if node.parent.definition.kind == "class":
            yield from filter(None, (base.member(node.name) for base in node.parent.lineage[1:]))
        elif node.definition.kind == "class" and (constructor := _called_function(node)):
            yield constructor


def _called_function(node: Node) -> Node | None:
    """Return the function that runs when `node` is called."""
    kind = node.definition.kind
    if kind == "function":
        return node
    method_names = ("__init__", "__new__") if kind == "class" else ("__call__",)
    for owner in node.lineage if kind != "module" else ():
        defined = (name for name in method_names if name in owner.definition.members)
        if methods := list(filter(None, map(owner.member, defined))):
            return max(methods, key=_keyword_count)
    return None


def _detail(signatures: list[Signature]) -> int:
    """Rank signatures that name keywords above those that do not, and those above none."""
    return bool(signatures and signatures[0].keywords) + bool(signatures)


def _keyword_count(function: Node) -> int:
    return sum(len(signature.keywords) for signature in function.definition.signatures)


def _signatures(node: Node) -> Iterator[Signature]:
    """Yield the signatures as a caller sees them, without `self` or `cls`."""
    function = _called_function(node)
    if function is None:
        return
    definition = function.definition
    is_method = function.parent.definition.kind == "class"
    is_bound = is_method and "staticmethod" not in definition.decorators
    for written in definition.signatures:
        signature = written.without_self() if is_bound else written
        yield Signature(signature.parameters) if node.definition.kind == "class" else signature
