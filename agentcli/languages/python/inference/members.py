"""Finds the members of modules, classes and instances, and works out their values."""

from __future__ import annotations

from typing import NamedTuple

from agentcli.languages.python.api.api import Api, Symbol
from agentcli.languages.python.api.outline import Definition
from agentcli.languages.python.api.resolver import ModuleNode, Node
from agentcli.languages.python.inference import availability, terms
from agentcli.languages.python.inference.annotations import Annotations, substitute
from agentcli.languages.python.inference.calls import Calls
from agentcli.languages.python.inference.classes import (
    Classes,
    ancestors,
    class_views,
    has_unread_base,
    is_interface,
    metaclass_of,
)
from agentcli.languages.python.inference.fact_store import Facts
from agentcli.languages.python.inference.parameters import Arguments
from agentcli.languages.python.inference.terms import Term
from agentcli.languages.python.inference.values import (
    Certainty,
    Class,
    Function,
    Instance,
    Marker,
    Module,
    Value,
    at_most,
    derived,
    join,
)

Owner = Module | Class | Instance | Function
Receiver = Instance | Class | None


class Member(NamedTuple):
    symbol: Symbol
    value: Value


class Members:
    """Answers questions about values. The answers are kept for the whole check."""

    def __init__(self, api: Api) -> None:
        self.api = api
        self.facts = Facts()
        self.classes = Classes(api)
        self.annotations = Annotations(self.classes)
        self.calls = Calls(self)
        self._members: dict[tuple[type, Owner, str], Member | None] = {}
        self._symbols: dict[tuple[Symbol, str], Symbol | None] = {}
        self._module_symbols: dict[Node, Symbol] = {}

    def member(self, owner: Owner, name: str) -> Member | None:
        key = type(owner), owner, name
        if key not in self._members:
            symbol = self._symbol(owner.symbol, name)
            if isinstance(owner, Class) and (symbol is None or _is_overruled(owner.symbol, name)):
                symbol = self._of_metaclass(owner.symbol, name)
            # A value that is defined through itself meets this entry, and is unknown.
            self._members[key] = Member(symbol, None) if symbol else None
            if symbol:
                self._members[key] = Member(symbol, self.value_of(symbol, owner))
        return self._members[key]

    def has(self, owner: Symbol, name: str) -> bool:
        return self._symbol(owner, name) is not None

    def attribute(self, owner: Value, name: str) -> Value:
        member = self.member(owner, name) if isinstance(owner, Owner) else None
        return member.value if member else None

    def value_of(self, symbol: Symbol, owner: Owner | None = None) -> Value:
        node = symbol.main
        receiver = owner if isinstance(owner, Instance | Class) else None
        if availability.names_a_version(
            symbol.name.rpartition(".")[2]
        ) or availability.describes_platform(symbol.name):
            return Marker.FLAG
        match node.definition.kind:
            case "module" if node.path == symbol.name:  # The source may only show a stand-in.
                return Module(self.api.module(symbol.name) or symbol)
            case "module":
                return None if self._is_shadowed(symbol) else Module(symbol)
            case _ if all(view.definition.has_rival for view in symbol.nodes):
                return None
            case "class" if receiver and node.parent.definition.kind != "class":
                return None  # A field that holds a class is there to be replaced.
            case "class":
                return Class(symbol)
            case "function":
                return Function(symbol, receiver)
            case "property" if isinstance(owner, Instance):
                return self.calls.result(Function(symbol, owner), Arguments())
            case "value" if isinstance(owner, Module) and self.api.module(symbol.name):
                return None  # A submodule has the same name, and may take its place.
            case "value":
                return self._variable(symbol, receiver)
        return None

    def evaluate(self, term: Term, module: ModuleNode, receiver: Receiver) -> Value:
        """Work out a term that was written in a module, or in a method of `receiver`."""
        value = self._start(term[0], module, receiver)
        for step in term[1:]:
            if value is Marker.FLAG:
                break
            if step == terms.CALL:
                value = self.calls.result(value, None)
            else:
                value = self.attribute(value, step)
        return value

    def global_value(self, module: ModuleNode, name: str) -> Value:
        """Return what a name means at the top level of a module."""
        symbol = self._module_symbol(module)
        if name in module.definition.members or module.outline.stars:
            found = self.member(Module(symbol), name)
            if found:
                return found.value
        built_in = self.classes.built_in(name)
        return self.value_of(built_in) if built_in else None

    def register(self, symbol: Symbol) -> None:
        """Make a module known that is not on any search path."""
        for node in symbol.nodes:
            self._module_symbols[node] = symbol

    def _module_symbol(self, module: ModuleNode) -> Symbol:
        if module not in self._module_symbols:
            found = self.api.module(module.path)
            self._module_symbols[module] = found or Symbol(module.path, (module,))
        return self._module_symbols[module]

    def _is_shadowed(self, imported: Symbol) -> bool:
        """Return whether a submodule of the same name takes its place, once that is imported."""
        submodule = self.api.module(imported.name)
        return bool(submodule and not submodule.nodes[0].module.file.is_stub)

    def _start(self, start: str, module: ModuleNode, receiver: Receiver) -> Value:
        if start == terms.SELF:
            return receiver if isinstance(receiver, Instance) else None
        if start == terms.CLS:
            return Class(receiver.symbol, receiver.certainty) if receiver else None
        if start.startswith(terms.ANNOTATED):
            return substitute(self.annotations.read(start[1:], module), {}, Certainty.DECLARED)
        if start.startswith(terms.LITERAL):
            return self.classes.literal(start[1:])
        if start in (terms.UNKNOWN, terms.NONE, terms.FLAG):
            return {terms.NONE: Marker.NONE, terms.FLAG: Marker.FLAG}.get(start)
        return self.global_value(module, start)

    def _symbol(self, owner: Symbol, name: str) -> Symbol | None:
        key = owner, name
        if key not in self._symbols:
            self._symbols[key] = owner.member(name) or self._assigned_in_a_body(owner, name)
        return self._symbols[key]

    def _assigned_in_a_body(self, owner: Symbol, name: str) -> Symbol | None:
        """Find a name that only a function assigns, as `self.name` or as a global."""
        first = owner.nodes[0]
        for scope in [first] if isinstance(first, ModuleNode) else first.lineage:
            assigned = self._terms(scope, name)
            # A module's own statements are in its outline, unless they delete the name again.
            if assigned is not None and (scope.module is not scope or (terms.UNKNOWN,) in assigned):
                return Symbol(f"{owner.name}.{name}", (Node(Definition("value"), name, scope),))
        return None

    def _of_metaclass(self, symbol: Symbol, name: str) -> Symbol | None:
        metaclass = metaclass_of(symbol)
        owners = [self.classes.symbol_of(metaclass)] if metaclass else []
        if is_interface(symbol) or any(node.definition.metaclass for node in ancestors(symbol)):
            owners += filter(None, [self.api.find("abc.ABCMeta")])
        for owner in filter(None, (*owners, self.classes.built_in("type"))):
            if found := owner.member(name):
                # It is not bound as the class's own methods are, so its value stays unknown.
                return Symbol(found.name, (Node(Definition("value"), name, found.main.parent),))
        return None

    def _terms(self, scope: Node, name: str) -> list[Term] | None:
        if isinstance(scope, ModuleNode):
            return self.facts.of_module(scope).variables.get(name)
        return self.facts.of_class(scope).variables.get(name)

    def _variable(self, symbol: Symbol, receiver: Receiver) -> Value:
        node = symbol.nodes[-1]
        in_class = node.parent.definition.kind == "class"
        if in_class and not isinstance(receiver, Instance):
            return None  # Enums and descriptors are not what their assignments say.
        annotated = next(
            (view for view in symbol.nodes[::-1] if view.definition.is_annotated), None
        )
        if annotated:
            template = self.annotations.read(annotated.definition.type, annotated.parent)
            bindings = self.calls.receiver_bindings(receiver, annotated.parent)
            value = substitute(template, bindings, Certainty.RETURNED)
        else:
            value = self._assigned(symbol.nodes[0], receiver)
        if not (isinstance(receiver, Instance) and isinstance(value, Instance)):
            return at_most(Certainty.RETURNED, value)
        if self._symbol(value.symbol, "__get__"):
            return self._accessor(symbol.nodes[0], receiver)
        if not annotated and self._may_replace(receiver.symbol, symbol.nodes[0]):
            return None
        return at_most(min(derived(receiver), Certainty.DECLARED), value)  # Anyone may assign it.

    def _assigned(self, node: Node, receiver: Receiver) -> Value:
        """Join all that is assigned to a variable, in the receiver's class and its ancestors."""
        scopes = [node.parent]
        if receiver and node.parent.definition.kind == "class":
            scopes = receiver.symbol.nodes[0].lineage
        values = [
            self.evaluate(term, scope.module, receiver)
            for scope in scopes
            for term in self._terms(scope, node.name) or ()
        ]
        value = join(values)
        is_data = isinstance(value, Instance) or value is Marker.FLAG
        if receiver is None and value is None and availability.looks_like_flag(node.name):
            return Marker.FLAG
        return value if is_data else None

    def _accessor(self, node: Node, receiver: Instance) -> Value:
        """A descriptor that is given a class, such as `Series.str`, returns an instance of it."""
        given = node.class_named(node.definition.argument) if node.definition.argument else None
        return Instance(self.classes.symbol_of(given), derived(receiver)) if given else None

    def _may_replace(self, owner: Symbol, node: Node) -> bool:
        """Return whether a metaclass or a decorator may swap a field for its value."""
        is_decorated = any(view.definition.decorators for view in class_views(owner))
        is_field = bool(node.definition.type)
        return is_field and (
            is_decorated or metaclass_of(owner) is not None or has_unread_base(owner)
        )


def _is_overruled(symbol: Symbol, name: str) -> bool:
    """Return whether a property of the metaclass goes before the class's own member."""
    metaclass = metaclass_of(symbol)
    member = metaclass.member(name) if metaclass else None
    return member is not None and member.definition.kind == "property"
