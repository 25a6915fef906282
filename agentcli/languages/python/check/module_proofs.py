"""Decides how sure it is that a module lacks a name, once its text is seen not to define it."""

import re

from agentcli.languages.python.api.api import Symbol
from agentcli.languages.python.api.compiled_docs import own_python_has
from agentcli.languages.python.api.module_getattr import Fate
from agentcli.languages.python.api.resolver import ModuleNode
from agentcli.languages.python.api.run_time_names import Supply, supply_of
from agentcli.languages.python.check.evidence import Evidence, text_of
from agentcli.languages.python.check.own_names import OwnNames
from agentcli.languages.python.check.proofs import ASSIGNED, Level, Proof
from agentcli.languages.python.check.provided_names import ANY


def module_proof(module: Symbol, name: str, fate: Fate, evidence: Evidence, own: OwnNames) -> Proof:
    """`fate` is what the module's `__getattr__` does with the name."""
    node, last = module.nodes[0].module, module.nodes[-1].module
    vocabulary = evidence.vocabulary(node)
    if fate is Fate.REFUSED and not own.stores(name):
        return Proof(Level.PROVEN)
    endings = (f"{node.name}.{name}", f"*.{name}")  # An alias often ends in the module's name.
    is_stored = name in vocabulary.stored and any(
        target.endswith(endings) for target in vocabulary.stored
    )
    is_stored |= node.path == "builtins" and (own.provides(name) or own.provides(ANY))
    if is_stored or own.stores(name) or f"{name} := " in text_of(node):
        return Proof(Level.NONE, ASSIGNED)
    if supply_of(module, name, evidence.getters) >= Supply.BORROWED:
        return Proof(Level.NONE)
    if name in vocabulary.injected:
        return Proof(Level.IF_GONE, ASSIGNED)
    unread = _partly_unread(node)
    if fate is Fate.EXCLUDED and not node.outline.sets_globals:
        unread = [maker for maker in unread if maker is not node]
    if not (unread or node.is_open):
        return Proof(Level.PROVEN)
    if any(_spells(maker, name) for maker in unread if not maker.file.is_stub):
        return Proof(Level.NONE)
    is_described = last.file.is_stub and not last.is_open
    if evidence.is_stdlib(node):  # Its stubs' public names are tested against every platform.
        is_absent = is_described and not (name.startswith("_") or own_python_has(last, name))
        return Proof(Level.PROVEN if is_absent else Level.NONE)
    compiled = [maker for maker in unread if maker.file.is_stub or not maker.file.is_text]
    if any(evidence.is_in_binaries(maker, name) for maker in compiled):
        return Proof(Level.IF_GONE if node.file.is_text else Level.NONE)
    may_build = any(maker.outline.is_dynamic for maker in unread if maker not in compiled)
    is_bounded = is_described or fate in (Fate.UNLISTED, Fate.EXCLUDED) or not may_build
    if may_build and (name in vocabulary.quoted or vocabulary.can_build(name)):
        # The library has the name somewhere. A stub or a table suggests that it is not here.
        return Proof(Level.LIKELY if is_bounded else Level.IF_GONE)
    has_lost_star = len(list(node.stars())) < len(node.outline.stars)
    is_proven = is_bounded and fate is not Fate.UNKNOWN and not has_lost_star
    return Proof(Level.PROVEN if is_proven else Level.LIKELY)


def _partly_unread(module: ModuleNode) -> list[ModuleNode]:
    """Return those of a module and its `*` imports that are compiled, or make names as they run."""
    return [it for it in module.with_open_stars() if it.outline.is_dynamic or it.file.is_stub]


def _spells(module: ModuleNode, name: str) -> bool:
    """Return whether a module has a name in a string or assigns it, as in one of its enums."""
    return bool(re.search(rf"""["'.]{name}["']|^ +{name} = \d""", text_of(module), re.MULTILINE))
