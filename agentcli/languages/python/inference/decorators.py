"""Decides whether the decorators of a function or class may change what it accepts."""

import re
import sys
from typing import NamedTuple

from agentcli.languages.python.api.resolver import Node
from agentcli.languages.python.inference.fact_store import Facts
from agentcli.languages.python.inference.facts import Effect
from agentcli.languages.python.inference.terms import CALL

# Those of the standard library that keep a signature as it is.
_HARMLESS = frozenset(
    """
    abstractmethod asynccontextmanager cache cached_property classmethod contextmanager deprecated
    disjoint_base final lru_cache no_type_check overload override property runtime_checkable
    staticmethod total_ordering type_check_only
    """.split()
)
_SAME_TYPE = re.compile(r"_?[A-Z]|\w+T|[\w.]*Callable\[\[(.+)\], \1\]")


class Decorator(NamedTuple):
    name: str  # its last part
    node: Node | None  # `None` if it cannot be read
    effect: Effect

    @property
    def keeps_result(self) -> bool:
        """Return whether it is annotated to give back the same type of function."""
        signatures = self.node.definition.signatures if self.node else []
        return bool(signatures) and all(
            _SAME_TYPE.fullmatch(signature.returns.strip("'")) for signature in signatures
        )


def opaque_decorators(node: Node, facts: Facts) -> list[Decorator]:
    """Return the decorators that may change a signature."""
    if node.module.file.is_stub or all(_is_harmless(it, node) for it in node.definition.decorators):
        return []
    return [
        decorator
        for decorator in decorators_of(node, facts)
        if decorator.effect is not Effect.KEEPS and not _is_harmless(decorator.name, node)
    ]


def decorators_of(node: Node, facts: Facts) -> list[Decorator]:
    own = facts.of_class(node) if node.definition.kind == "class" else facts.of_function(node)
    by_name = {text.removesuffix(CALL).rpartition(".")[2]: text for text in own.decorators}
    found = []
    for name in node.definition.decorators:
        written = by_name.get(name, name)
        decorator = _unwrapped(node.parent.evaluate(written.removesuffix(CALL))) if name else None
        found.append(Decorator(name, decorator, _effect(decorator, written.endswith(CALL), facts)))
    return found


def is_stdlib(node: Node | None) -> bool:
    return node is not None and node.module.path.partition(".")[0] in sys.stdlib_module_names


def _is_harmless(name: str, decorated: Node) -> bool:
    """A library's own `cache` may take arguments, such as one that bypasses it."""
    is_own = name.endswith("cache") and name in decorated.module.definition.members
    return name in _HARMLESS and (not is_own or is_stdlib(decorated.module.member(name)))


def _unwrapped(decorator: Node | None) -> Node | None:
    """Look through `functools.partial(decorator, ...)`."""
    if (
        decorator
        and decorator.definition.type.endswith("partial")
        and decorator.definition.argument
    ):
        return decorator.parent.evaluate(decorator.definition.argument)
    return decorator


def _effect(decorator: Node | None, is_called: bool, facts: Facts) -> Effect:
    if not decorator or decorator.definition.kind != "function":
        return Effect.REPLACES
    if decorator.definition.has_rival:  # Its body may not be the one that runs, but its module is.
        return Effect.WRAPS
    found = facts.of_function(decorator)
    return found.effect_if_called if is_called else found.effect
