"""Gives each class one symbol, under the name by which users import it."""

from collections.abc import Iterator
from functools import lru_cache

from agentcli.languages.python.api.api import Api, Symbol
from agentcli.languages.python.api.resolver import Node
from agentcli.languages.python.inference.values import Certainty, Instance, Value


class Classes:
    def __init__(self, api: Api) -> None:
        self._api = api
        self._symbols: dict[Node, Symbol] = {}
        self._literals: dict[str, Instance | None] = {}
        self._built_in: dict[str, Symbol | None] = {}

    def symbol_of(self, node: Node) -> Symbol:
        """Return the symbol for a class, with its definitions in both source and stubs."""
        if node not in self._symbols:
            found = filter(None, map(self._api.find, _possible_names(node)))
            same = (symbol for symbol in found if node in symbol.nodes)
            self._symbols[node] = next(same, None) or Symbol(node.path, (node,))
        return self._symbols[node]

    def built_in(self, name: str) -> Symbol | None:
        if name not in self._built_in:
            self._built_in[name] = self._api.find(f"builtins.{name}")
        return self._built_in[name]

    def literal(self, name: str, *arguments: Value) -> Instance | None:
        """Return an instance of a built-in class."""
        if name not in self._literals:
            symbol = self.built_in(name)
            self._literals[name] = Instance(symbol, Certainty.EXACT) if symbol else None
        plain = self._literals[name]
        return Instance(plain.symbol, Certainty.EXACT, arguments) if plain and arguments else plain


def class_views(symbol: Symbol) -> list[Node]:
    """Return the definitions of a class: from its source, from its stub, or both."""
    return [node for node in symbol.nodes if node.definition.kind == "class"]


def ancestors(symbol: Symbol) -> Iterator[Node]:
    """Yield a class and its ancestors, first from their source and then from their stubs."""
    return (ancestor for node in class_views(symbol) for ancestor in node.lineage)


def derives_from(symbol: Symbol, base: Symbol) -> bool:
    paths = {node.path for node in base.nodes}
    return any(ancestor.path in paths for ancestor in ancestors(symbol))


def has_unread_base(symbol: Symbol) -> bool:
    """Return whether a class has an ancestor that neither its source nor its stub shows."""
    views = class_views(symbol)
    return all(any(None in ancestor.bases for ancestor in view.lineage) for view in views)


@lru_cache(maxsize=1024)  # Each argument of an overloaded call asks.
def is_interface(symbol: Symbol) -> bool:
    """Return whether a class has no instances of its own, being abstract or structural."""
    members = (
        member for node in class_views(symbol) for member in node.definition.members.values()
    )
    return is_structural(symbol) or any("abstractmethod" in member.decorators for member in members)


def is_structural(symbol: Symbol) -> bool:
    """Return whether a class only describes others, so that its instances may be anything."""
    for node in class_views(symbol):
        is_protocol = any(
            name.endswith("Protocol")
            and (base := node.parent.evaluate(name))
            and base.module.path.startswith("typing")
            for name in node.definition.bases
        )
        if is_protocol or node.module.path == "typing":
            return True
    return symbol.name == "builtins.object"


def metaclass_of(symbol: Symbol) -> Node | None:
    for ancestor in ancestors(symbol):
        if name := ancestor.definition.metaclass:
            found = ancestor.parent.evaluate(name)
            if not found or found.name != "ABCMeta":
                return found or ancestor  # An unreadable one is stood in for by its class.
    return None


def _possible_names(node: Node) -> Iterator[str]:
    """Yield names that may lead to a class, the shortest first."""
    parts = node.module.path.split(".")
    inner = node.path.removeprefix(node.module.path)
    if not parts[0].startswith("@"):
        public_top = parts[0].lstrip("_")
        yield from (
            ".".join([public_top, *parts[1:end]]) + inner for end in range(1, len(parts) + 1)
        )
    yield node.path
