"""Turns annotations into values, and fills in their type variables."""

import ast
from collections.abc import Callable, Iterator, Mapping
from functools import lru_cache

from agentcli.languages.python.api.resolver import Node
from agentcli.languages.python.inference.classes import Classes, derives_from, is_interface
from agentcli.languages.python.inference.parameters import Argument
from agentcli.languages.python.inference.values import (
    Certainty,
    Class,
    Instance,
    Marker,
    TypeVariable,
    Value,
    join,
)
from agentcli.languages.python.syntax import dotted, parse

Lookup = Callable[[str], Node | None]  # what a dotted name means where the annotation stands
Bindings = Mapping[str, Value]

SELF = "Self"
MAX_DEPTH = 12  # of aliases and arguments
_TRANSPARENT = frozenset({"Annotated", "ClassVar", "Final", "Optional", "Required", "Union"})
_BUILT_IN = {name: name.lower() for name in ("Dict", "FrozenSet", "List", "Set", "Tuple", "Type")}
_BUILT_IN |= {"LiteralString": "str", "Text": "str"}
_TYPING = ("typing", "typing_extensions")


class Annotations:
    def __init__(self, classes: Classes) -> None:
        self._classes = classes
        self._templates: dict[tuple[str, Node], Value] = {}
        self._choices: dict[tuple[str, Node], list[Value | str]] = {}

    def read(self, text: str, scope: Node) -> Value:
        """Return the value that an annotation describes. It may hold type variables."""
        key = text, scope
        if key not in self._templates:
            self._templates[key] = self.read_node(_parsed(text), scope.evaluate)
        return self._templates[key]

    def read_node(self, node: ast.expr | None, look_up: Lookup, depth: int = 0) -> Value:
        choices = self._read_choices(node, look_up, depth)
        return join(
            self._literal(choice) if isinstance(choice, str) else choice for choice in choices
        )

    def accepts(self, text: str, scope: Node, argument: Argument) -> bool | None:
        """Return whether an argument fits an annotation, or `None` if that is not known."""
        key = text, scope
        if key not in self._choices:
            self._choices[key] = list(self._read_choices(_parsed(text), scope.evaluate, 0))
        verdicts = {_fits(argument, choice) for choice in self._choices[key]}
        return True if True in verdicts else None if None in verdicts else False

    def bindings(self, instance: Instance, ancestor: Node) -> dict[str, Value]:
        """Return the values of an ancestor's type variables, for one instance."""
        arguments = (join(instance.arguments),) if instance.is_fixed else instance.arguments
        start = next((node for node in instance.symbol.nodes if ancestor in node.lineage), None)
        return self._bindings(start, arguments, ancestor) if start else {}

    def _bindings(
        self, node: Node, arguments: tuple[Value, ...], ancestor: Node
    ) -> dict[str, Value]:
        bases = {text: self.read(text, node.parent) for text in node.definition.generic_bases}
        own = dict(zip(_type_parameters(bases), arguments, strict=False))
        next_base = next((base for base in node.bases if base and ancestor in base.lineage), None)
        if node is ancestor or next_base is None:
            return own
        for template in bases.values():
            base = substitute(template, own, Certainty.EXACT)
            if isinstance(base, Instance) and next_base in base.symbol.nodes:
                return self._bindings(next_base, base.arguments, ancestor)
        return self._bindings(next_base, (), ancestor)

    def _read_choices(
        self, node: ast.expr | None, look_up: Lookup, depth: int
    ) -> Iterator[Value | str]:
        """Yield each member of a union. A `Literal` yields the `repr` of its values."""
        match node if depth < MAX_DEPTH else None:
            case ast.Constant(None):
                yield Marker.NONE
            case ast.Constant(str(text)):
                yield from self._read_choices(_parsed(text), look_up, depth + 1)
            case ast.BinOp(left, ast.BitOr(), right):
                yield from self._read_choices(left, look_up, depth)
                yield from self._read_choices(right, look_up, depth)
            case ast.Subscript(ast.Name() | ast.Attribute() as name, inner):
                arguments = inner.elts if isinstance(inner, ast.Tuple) else [inner]
                yield from self._read_named(dotted(name), arguments, look_up, depth + 1)
            case ast.Name() | ast.Attribute():
                yield from self._read_named(dotted(node), [], look_up, depth + 1)
            case _:
                yield None

    def _read_named(
        self, name: str, arguments: list[ast.expr], look_up: Lookup, depth: int
    ) -> Iterator[Value | str]:
        found = look_up(name)
        leaf = name.rpartition(".")[2]
        if found is None or found.module.path in _TYPING or found.name == "MaybeNone":
            form = found.name if found else leaf
            if form in (*_TRANSPARENT, *_BUILT_IN, "Any", "Literal", "MaybeNone", SELF):
                yield from self._read_form(form, arguments, look_up, depth)
                return
        if found is None:  # Such is a type parameter, which no module defines.
            yield TypeVariable(name) if name == leaf and not arguments else None
        elif found.definition.kind == "class" and not found.definition.has_rival:
            yield self._read_class(found, arguments, look_up, depth)
        elif found.definition.type.endswith("TypeVar"):
            yield TypeVariable(leaf)
        elif alias := found.definition.alias:
            for choice in self._read_choices(_parsed(alias), found.parent.evaluate, depth):
                yield choice if isinstance(choice, str) else substitute(choice, {}, Certainty.EXACT)
        else:
            yield None

    def _read_form(
        self, form: str, arguments: list[ast.expr], look_up: Lookup, depth: int
    ) -> Iterator[Value | str]:
        """Read one of the special forms of `typing`."""
        if form in _BUILT_IN and (symbol := self._classes.built_in(_BUILT_IN[form])):
            yield self._read_class(symbol.nodes[-1], arguments, look_up, depth)
        elif form == "Literal":
            for argument in arguments:
                yield repr(argument.value) if isinstance(argument, ast.Constant) else None
        elif form in _TRANSPARENT and arguments:
            for argument in arguments if form == "Union" else arguments[:1]:
                yield from self._read_choices(argument, look_up, depth)
            yield from [Marker.NONE] if form == "Optional" else []
        else:
            yield (
                TypeVariable(SELF) if form == SELF else Marker.NONE if form == "MaybeNone" else None
            )

    def _read_class(
        self, node: Node, arguments: list[ast.expr], look_up: Lookup, depth: int
    ) -> Value:
        symbol = self._classes.symbol_of(node)
        is_fixed = symbol.name == "builtins.tuple" and bool(arguments)
        if is_fixed and isinstance(arguments[-1], ast.Constant) and arguments[-1].value is ...:
            arguments, is_fixed = arguments[:1], False
        values = tuple(self.read_node(argument, look_up, depth) for argument in arguments)
        return Instance(symbol, Certainty.EXACT, values, is_fixed)

    def _literal(self, text: str) -> Value:
        return Marker.NONE if text == "None" else self._classes.literal(_class_of_literal(text))


def substitute(template: Value, bindings: Bindings, certainty: Certainty) -> Value:
    """Fill in the type variables of an annotation's value, and give it this certainty."""
    if isinstance(template, TypeVariable):
        return bindings.get(template.name)
    if not isinstance(template, Instance):
        return template
    arguments = tuple(substitute(inner, bindings, certainty) for inner in template.arguments)
    if template.symbol.name == "builtins.type" and certainty is not Certainty.EXACT:
        described = arguments[0] if arguments else None
        return (
            Class(described.symbol, Certainty.DECLARED) if isinstance(described, Instance) else None
        )
    return Instance(template.symbol, certainty, arguments, template.is_fixed)


def _fits(argument: Argument, choice: Value | str) -> bool | None:
    value = argument.value
    if isinstance(choice, str):
        if argument.literal:
            return argument.literal == choice
        is_other = isinstance(value, Instance) and value.symbol.main.name != _class_of_literal(
            choice
        )
        return False if is_other or value is Marker.NONE else None
    if choice is Marker.NONE:
        return None if value is None else value is Marker.NONE
    if (
        isinstance(choice, Instance)
        and isinstance(value, Instance)
        and derives_from(value.symbol, choice.symbol)
    ):
        return True
    if not isinstance(choice, Instance) or is_interface(choice.symbol):
        return None
    if isinstance(value, Instance):
        is_number = choice.symbol.name in ("builtins.float", "builtins.complex")
        return None if is_number or is_interface(value.symbol) else False
    return False if value is Marker.NONE else None


def _class_of_literal(text: str) -> str:
    if text in ("True", "False"):
        return "bool"
    return "str" if text[0] in "'\"" else "bytes" if text[0] == "b" else "int"


def _type_parameters(bases: Mapping[str, Value]) -> list[str]:
    """Return the type variables of a generic class, in the order of its arguments."""
    for text in bases:
        name, _, inner = text.partition("[")
        if name.rpartition(".")[2] in ("Generic", "Protocol"):
            return [part.strip().rpartition(".")[2] for part in inner.removesuffix("]").split(",")]
    return list(dict.fromkeys(name for base in bases.values() for name in _variables_in(base)))


def _variables_in(template: Value) -> Iterator[str]:
    if isinstance(template, TypeVariable):
        yield template.name
    elif isinstance(template, Instance):
        for argument in template.arguments:
            yield from _variables_in(argument)


@lru_cache(maxsize=4096)
def _parsed(text: str) -> ast.expr | None:
    match parse(text.strip()):
        case ast.Module([ast.Expr(expression)]):
            return expression
    return None
