"""Decides whether the decorators of a function or class may change what it accepts."""

import re

from agentcli.languages.python.api.resolver import Node
from agentcli.languages.python.inference.facts import Facts

# Those of the standard library that keep a signature as it is.
_HARMLESS = frozenset(
    """
    abstractmethod asynccontextmanager cache cached_property classmethod contextmanager deprecated
    disjoint_base final lru_cache no_type_check overload override property runtime_checkable
    staticmethod total_ordering type_check_only
    """.split()
)


_SAME_TYPE = re.compile(r"_?[A-Z]|\w+T|[\w.]*Callable\[\[(.+)\], \1\]")


def opaque_decorators(node: Node, facts: Facts) -> list[Node | None]:
    """Return the decorators that may change a signature, with `None` for an unreadable one."""
    names = node.definition.decorators
    if _HARMLESS.issuperset(names) or node.module.file.is_stub:
        return []
    found = [decorator for name, decorator in decorators_of(node, facts) if name not in _HARMLESS]
    return [decorator for decorator in found if not _keeps_signature(decorator, facts)]


def decorators_of(node: Node, facts: Facts) -> list[tuple[str, Node | None]]:
    """Return the short name and the definition of each decorator."""
    own = facts.of_class(node) if node.definition.kind == "class" else facts.of_function(node)
    written = {name.rpartition(".")[2]: name for name in own.decorators}
    return [
        (name, _unwrapped(node.parent.evaluate(written.get(name, name))) if name else None)
        for name in node.definition.decorators
    ]


def keeps_result(decorator: Node | None) -> bool:
    """Return whether a decorator is annotated to give back the same type of function."""
    signatures = decorator.definition.signatures if decorator else []
    return bool(signatures) and all(
        _SAME_TYPE.fullmatch(signature.returns.strip("'")) for signature in signatures
    )


def _unwrapped(decorator: Node | None) -> Node | None:
    """Look through `functools.partial(decorator, ...)`."""
    if (
        decorator
        and decorator.definition.type.endswith("partial")
        and decorator.definition.argument
    ):
        return decorator.parent.evaluate(decorator.definition.argument)
    return decorator


def _keeps_signature(decorator: Node | None, facts: Facts) -> bool:
    if decorator is None or decorator.definition.kind != "function":
        return False
    return facts.of_function(decorator).keeps_signature
