"""Finds the names under which a library's objects are written and imported."""

from collections.abc import Iterator

from agentcli.languages.python.api.api import Api, Symbol


def is_same_object(first: Symbol | None, second: Symbol | None) -> bool:
    if not (first and second):
        return False
    return not {node.path for node in first.nodes}.isdisjoint(node.path for node in second.nodes)


def public_name(api: Api, name: str, beside: str = "") -> str:
    """Return a public name for the object called `name`, or "" if it has none.

    One in the module or class `beside` is preferred.
    """
    symbol, leaf = api.find(name), name.rpartition(".")[2]
    for candidate in (f"{beside}.{leaf}" if beside else name, *spellings_of(name)):
        if "._" not in f".{candidate}" and is_same_object(symbol, api.find(candidate)):
            return candidate
    return ""


def spellings_of(name: str) -> Iterator[str]:
    """Yield a full name, and then the names under which its packages may re-export it."""
    parts = name.split(".")
    yield name
    for start in range(1, len(parts)):
        for end in range(len(parts) - 1, start, -1):
            yield ".".join(parts[:start] + parts[end:])


def module_to_import(api: Api, name: str) -> str:
    """Return the outermost module whose import makes a full name usable."""
    module = name.rpartition(".")[0]
    while "." in module and not _needs_own_import(api, module):
        module = module.rpartition(".")[0]
    return module or "builtins"


def _needs_own_import(api: Api, name: str) -> bool:
    """Return whether `name` is a submodule that its package does not import."""
    parent_name, _, leaf = name.rpartition(".")
    parent = api.module(parent_name)
    return bool(parent and api.module(name) and leaf not in parent.nodes[0].definition.members)
