"""Decides how sure it is that a module lacks a name, once its text is seen not to define it."""

import re
from functools import cached_property

from msgspec import Struct

from agentcli.check.rules import Rules
from agentcli.languages.python.api.api import Symbol
from agentcli.languages.python.api.compiled_docs import own_python_has
from agentcli.languages.python.api.module_getattr import Fate
from agentcli.languages.python.api.resolver import ModuleNode
from agentcli.languages.python.api.run_time_names import Supply, supply_of
from agentcli.languages.python.check.evidence import Evidence, text_of
from agentcli.languages.python.check.own_names import OwnNames
from agentcli.languages.python.check.proofs import Level, Proof
from agentcli.languages.python.check.provided_names import ANY
from agentcli.languages.python.check.vocabulary import Vocabulary


class MissingGlobal(Struct, frozen=True, dict=True):
    module: Symbol
    name: str
    fate: Fate  # what the module's `__getattr__` does with the name
    evidence: Evidence
    own: OwnNames

    @property
    def node(self) -> ModuleNode:
        return self.module.nodes[0].module

    @property
    def vocabulary(self) -> Vocabulary:
        return self.evidence.vocabulary(self.node)

    @cached_property
    def makers(self) -> list[ModuleNode]:
        """Return it and its `*` imports, as far as they are compiled or make names as they run."""
        node = self.node
        found = (it for it in node.with_open_stars() if it.outline.is_dynamic or it.file.is_stub)
        is_listed = self.fate is Fate.EXCLUDED and not node.outline.sets_globals
        return [maker for maker in found if not (is_listed and maker is node)]

    @property
    def has_whole_stub(self) -> bool:
        last = self.module.nodes[-1].module
        return last.file.is_stub and not last.is_open

    @property
    def builds_names(self) -> bool:
        return any(maker.outline.is_dynamic for maker in self.makers if not _is_compiled(maker))

    @property
    def may_be_built(self) -> bool:
        words = self.vocabulary
        return self.builds_names and (self.name in words.quoted or words.can_build(self.name))

    @property
    def has_list(self) -> bool:
        """Whether a stub, a table or the text itself shows all of the module's names."""
        has_table = self.fate in (Fate.UNLISTED, Fate.EXCLUDED)
        return self.has_whole_stub or has_table or not self.builds_names


RULES = Rules[MissingGlobal, Level]()


def module_proof(use: MissingGlobal) -> Proof:
    return Proof().after(RULES.first(use))


@RULES.add(Level.NONE, "Your project assigns a member of this name.")
def global_of_project(use: MissingGlobal) -> bool:
    is_built_in = use.node.path == "builtins" and any(map(use.own.provides, (use.name, ANY)))
    return is_built_in or use.own.stores(use.name)


@RULES.add(Level.PROVEN, "Its module's `__getattr__` raises an error for this name.")
def refused_by_module(use: MissingGlobal) -> bool:
    return use.fate is Fate.REFUSED


@RULES.add(Level.NONE, "Other code of its library assigns it.")
def assigned_to_module(use: MissingGlobal) -> bool:
    stored = use.vocabulary.stored
    endings = (f"{use.node.name}.{use.name}", f"*.{use.name}")  # An alias often ends in that name.
    is_stored = use.name in stored and any(target.endswith(endings) for target in stored)
    return is_stored or f"{use.name} := " in text_of(use.node)


@RULES.add(Level.NONE, "Its module takes names from something that has it.")
def copied_to_module(use: MissingGlobal) -> bool:
    return supply_of(use.module, use.name, use.evidence.getters) >= Supply.BORROWED


@RULES.add(Level.IF_GONE, "Its library puts this name among the globals of some module.")
def injected_by_library(use: MissingGlobal) -> bool:
    return use.name in use.vocabulary.injected


@RULES.add(Level.NONE, "Its module makes names as it runs, and spells this one.")
def spelt_by_module(use: MissingGlobal) -> bool:
    """It is in a string, or in one of the module's enums."""
    spelling = re.compile(rf"""["'.]{use.name}["']|^ +{use.name} = \d""", re.MULTILINE)
    return any(spelling.search(text_of(maker)) for maker in use.makers if not maker.file.is_stub)


@RULES.add(Level.PROVEN, "The standard library's stubs lack it, and they cover every platform.")
def not_in_standard_library(use: MissingGlobal) -> bool:
    if not (use.evidence.is_stdlib(use.node) and use.has_whole_stub):
        return False
    return not (use.name.startswith("_") or own_python_has(use.module.nodes[-1].module, use.name))


@RULES.add(Level.NONE, "The standard library's stubs may leave it out.")
def unlisted_in_standard_library(use: MissingGlobal) -> bool:
    return use.evidence.is_stdlib(use.node)


@RULES.add(Level.IF_GONE, "Its module has compiled code, which may have it.")
def in_compiled_code(use: MissingGlobal) -> bool:
    compiled = filter(_is_compiled, use.makers)
    return any(use.evidence.is_in_binaries(maker, use.name) for maker in compiled)


@RULES.add(Level.LIKELY, "Its library spells it somewhere, but its module's list lacks it.")
def spelt_elsewhere(use: MissingGlobal) -> bool:
    return use.may_be_built and use.has_list


@RULES.add(Level.IF_GONE, "Its module makes names as it runs, and its library spells this one.")
def built_by_module(use: MissingGlobal) -> bool:
    return use.may_be_built


@RULES.add(Level.PROVEN, "All of its module's names are known, and this is not among them.")
def no_such_global(use: MissingGlobal) -> bool:
    has_lost_star = len(list(use.node.stars())) < len(use.node.outline.stars)
    return use.has_list and use.fate is not Fate.UNKNOWN and not has_lost_star


@RULES.add(Level.LIKELY, "Its module may get more names as it runs, but nothing spells this one.")
def open_module(use: MissingGlobal) -> bool:
    return True


def _is_compiled(module: ModuleNode) -> bool:
    return module.file.is_stub or not module.file.is_text
