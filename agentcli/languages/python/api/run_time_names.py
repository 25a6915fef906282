"""Says whether a module or a class supplies a name that its text does not define."""

from enum import IntEnum, auto

from agentcli.languages.python.api.api import Api, Symbol
from agentcli.languages.python.api.module_getattr import Fate, ModuleGetters
from agentcli.languages.python.api.resolver import ModuleNode, Node


class Supply(IntEnum):
    NO = auto()  # There is no sign of it.
    UNREADABLE = auto()  # It copies from something that cannot be read.
    BORROWED = auto()  # It takes members from something that has this one.
    SERVED = auto()  # Its `__getattr__` lists the name, and returns a value.


def supply_of(owner: Symbol, name: str, getters: ModuleGetters) -> Supply:
    node = owner.nodes[0]
    if not isinstance(node, ModuleNode):
        return max((_from_lenders(each, name) for each in node.lineage), default=Supply.NO)
    fate = getters.fate(node, name)
    if fate is Fate.REFUSED:
        return Supply.NO
    if fate in (Fate.SERVED, Fate.DEPRECATED):
        return Supply.SERVED
    if fate is Fate.UNKNOWN and any(each.member(name) for each in getters.consulted(node)):
        return Supply.BORROWED
    return max(_from_lenders(each, name) for each in node.with_open_stars())


def is_only_promised(symbol: Symbol, api: Api) -> bool:
    """Return whether only a stub lists a member, which its class's `__getattr__` must then find."""
    if not all(node.module.file.is_stub for node in symbol.nodes):
        return False
    owner = api.find(symbol.name.rpartition(".")[0])
    source = owner.nodes[0] if owner and owner.kind == "class" else None
    return bool(source and not source.module.file.is_stub and source.member("__getattr__"))


def _from_lenders(node: Node, name: str) -> Supply:
    definition = node.definition
    listed = [node.module.evaluate(each) if each else None for each in definition.lenders]
    possible = filter(None, map(node.module.evaluate, definition.possible_lenders))
    if any(each and each.member(name) for each in (*listed, *possible)):
        return Supply.BORROWED
    return Supply.UNREADABLE if any(not each or each.is_open for each in listed) else Supply.NO
