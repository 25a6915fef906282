"""Decides how sure it is that a value lacks a member, once its class is seen not to define it."""

from fnmatch import fnmatchcase

from agentcli.check.rules import Rules
from agentcli.languages.python.api.api import Symbol
from agentcli.languages.python.api.resolver import Node
from agentcli.languages.python.api.run_time_names import Supply
from agentcli.languages.python.check.missing_member import MissingMember
from agentcli.languages.python.check.proofs import UNREAD_BASE, Level, Proof
from agentcli.languages.python.inference import terms
from agentcli.languages.python.inference.classes import (
    ancestors,
    has_unread_base,
    is_structural,
    metaclass_of,
)
from agentcli.languages.python.inference.facts import ANY_NAME
from agentcli.languages.python.inference.values import Certainty, Function, Instance

_ANY_CLASS = ("*", "cls", "klass", "class_", "owner")
_RECORD_MEMBERS = 100  # A larger class that calls `setattr` sets options, and holds no data.


RULES = Rules[MissingMember, Level]()
DATA_RULES = Rules[MissingMember, Level]()  # They lower the level of a name that may be data.


def member_proof(use: MissingMember) -> Proof:
    proof = Proof().after(RULES.first(use))
    may_be_data = proof.level in (Level.SUSPECT, Level.IF_REMOVED)
    return proof.after(DATA_RULES.first(use)) if may_be_data else proof


@RULES.add(Level.NONE, "Private members are often assigned from outside their class.")
def private_member(use: MissingMember) -> bool:
    return use.name.startswith("_")


@RULES.add(Level.NONE, UNREAD_BASE)
def unread_base(use: MissingMember) -> bool:
    return has_unread_base(use.owner.symbol)


@RULES.add(Level.NONE, "Its class is an interface, which unrelated classes fit.")
def interface(use: MissingMember) -> bool:
    return use.library is use.owner.symbol and is_structural(use.library) and not use.is_exact


@RULES.add(Level.NONE, "Your project assigns a member of this name.")
def assigned_by_project(use: MissingMember) -> bool:
    return use.own.stores(use.name) and not (use.is_called and use.is_sealed)


@RULES.add(Level.NONE, "Its class copies the members of something that has it.")
def copied_to_class(use: MissingMember) -> bool:
    return use.supply is Supply.BORROWED


@RULES.add(Level.LIKELY, "Its class warns of unknown names, and nothing declares this one.")
def undeclared(use: MissingMember) -> bool:
    if not (use.getter and use.evidence.members.facts.of_function(use.getter).warns):
        return False
    own, plugins = use.evidence.vocabulary(use.getter), use.evidence.plugin_vocabularies(use.getter)
    is_quoted = any(use.name in words.quoted for words in (own, *plugins))
    return not (use.own.declares(use.name) or is_quoted)


@RULES.add(Level.LIKELY, "It is called, but its class's `__getattr__` seems to serve only data.")
def data_is_called(use: MissingMember) -> bool:
    if not (use.getter and use.is_called):
        return False
    return _serves_only_data(use, use.getter) and not use.own.defines(use.name)


@RULES.add(Level.SUSPECT, "Its class's `__getattr__` may serve it.")
def served_by_class(use: MissingMember) -> bool:
    return use.getter is not None


@RULES.add(Level.NONE, "Tuples and exceptions are usually of a subclass with more members.")
def open_built_in(use: MissingMember) -> bool:
    if use.is_exact or not use.is_built_in:
        return False
    return any(node.name in ("BaseException", "tuple") for node in ancestors(use.library))


@RULES.add(Level.NONE, "The value may be of a subclass in your project, which has it.")
def subclass_in_project(use: MissingMember) -> bool:
    is_returned = use.owner.certainty is Certainty.RETURNED
    if use.is_exact or (use.is_built_in and is_returned) or not use.own.defines(use.name):
        return False
    # What a library returns is of the project's class only if that derives from it.
    lineage = (node.name for node in ancestors(use.library) if node.module.path != "builtins")
    is_from_library = is_returned and use.library is use.owner.symbol
    return not is_from_library or any(map(use.own.extends, lineage))


@RULES.add(Level.NONE, "The value may be of a subclass that has it.")
def subclass_in_library(use: MissingMember) -> bool:
    if use.is_exact or use.is_built_in:
        return False
    if use.library is not use.owner.symbol:  # A subclass of the project's class may mix another in.
        return use.name in use.evidence.vocabulary(use.library.main).members
    return use.evidence.subclasses_with(use.library, use.name) != []


@RULES.add(Level.SUSPECT, "Other code of its library assigns a member of this name.")
def assigned_by_library(use: MissingMember) -> bool:
    may_be_field = not use.is_called and isinstance(use.owner, Instance)
    for node, words in zip(use.setters.library_classes, use.vocabularies, strict=True):
        holders = (node.name, *_ANY_CLASS)
        if any(f"{holder}.{use.name}" in words.stored for holder in holders):
            return True
        if use.name in words.stored and (may_be_field or node.definition.decorators):
            return True
    return False


@RULES.add(Level.IF_REMOVED, "Its library builds such names from parts, and adds them to classes.")
def built_for_class(use: MissingMember) -> bool:
    """It is not suspect, since it only seems to have left when it was last written out."""
    if not use.setters.may_give_class(use.name):
        return False
    return any(words.can_build(use.name) for words in use.vocabularies)


@RULES.add(Level.SUSPECT, "Code that adds members to its class may add this one.")
def set_on_class(use: MissingMember) -> bool:
    return use.setters.may_give_class(use.name)


@RULES.add(Level.SUSPECT, "Its metaclass may add it as a field.")
def field_of_metaclass(use: MissingMember) -> bool:
    return not use.is_called and metaclass_of(use.owner.symbol) is not None


@RULES.add(Level.SUSPECT, "Its class sets fields whose names have this form.")
def field_by_pattern(use: MissingMember) -> bool:
    if use.is_called:
        return False
    return any(fnmatchcase(use.name, pattern) for pattern in use.setters.on_self - {ANY_NAME})


@RULES.add(Level.SUSPECT, "Its class sets fields from data.")
def field_from_data(use: MissingMember) -> bool:
    if not use.may_be_any_field:
        return False
    size = sum(len(node.definition.members) for node in set(use.setters.library_classes))
    is_spelt = use.own.quotes(use.name) or any(use.name in it.quoted for it in use.vocabularies)
    return is_spelt or size < _RECORD_MEMBERS


@RULES.add(Level.LIKELY, "Its class sets options by name, but nothing spells this one.")
def unknown_option(use: MissingMember) -> bool:
    return use.may_be_any_field


@RULES.add(Level.SUSPECT, "Its class sets members by name, and a string or a keyword has this one.")
def set_on_instance(use: MissingMember) -> bool:
    # A keyword that several files use, or that is also a string, is an ordinary option.
    is_keyword = ANY_NAME in use.setters.on_self and any(
        words.keywords.get(use.name) == 1 and use.name not in words.quoted
        for words in use.vocabularies
    )
    return bool(use.setters.on_self) and (use.own.quotes(use.name) or is_keyword)


@RULES.add(Level.LIKELY, "Compiled code or a computed name may give it, but methods are listed.")
def unlisted_method(use: MissingMember) -> bool:
    return use.is_called and use.may_be_hidden


@RULES.add(Level.IF_GONE, "Compiled code or a computed name may give it.")
def unlisted_field(use: MissingMember) -> bool:
    return use.may_be_hidden


@RULES.add(Level.SUSPECT, "A plugin of its library assigns a member of this name.")
def assigned_by_plugin(use: MissingMember) -> bool:
    plugins = use.evidence.plugin_vocabularies(use.library.main)
    return any(use.name in plugin.stored for plugin in plugins)


@RULES.add(Level.NONE, "Its class copies members from elsewhere, and another class has this one.")
def copied_from_unknown(use: MissingMember) -> bool:
    if use.supply is not Supply.UNREADABLE:
        return False
    members = use.evidence.vocabulary(use.library.main).members
    return use.name in members or use.own.defines(use.name)


@RULES.add(Level.LIKELY, "Its class copies members from something that cannot be read.")
def unread_lender(use: MissingMember) -> bool:
    return use.supply is Supply.UNREADABLE


@RULES.add(Level.LIKELY, "A class of your project has it, but the value comes from the library.")
def member_of_other_class(use: MissingMember) -> bool:
    is_returned = use.owner.certainty is Certainty.RETURNED
    return is_returned and not use.is_sealed and use.own.defines(use.name)


@RULES.add(Level.LIKELY, "Its type is only declared, so it may be of a subclass that has it.")
def declared_type(use: MissingMember) -> bool:
    """A class with no members is there to be given some."""
    return use.owner.certainty is Certainty.DECLARED and bool(use.library.names())


@RULES.add(Level.IF_GONE, "Its type is not certain, so it may be of a class that has it.")
def uncertain_type(use: MissingMember) -> bool:
    return use.owner.certainty < Certainty.RETURNED


@RULES.add(Level.PROVEN, "Its class lacks it, and no code can add it.")
def no_such_member(use: MissingMember) -> bool:
    return True


@DATA_RULES.add(Level.NONE, "A class of your project has a member of this name.")
def field_of_project(use: MissingMember) -> bool:
    return use.own.defines(use.name)


@DATA_RULES.add(Level.IF_REMOVED, "Your project has it in a string, as it would a column's name.")
def quoted_by_project(use: MissingMember) -> bool:
    return use.own.quotes(use.name)


def _serves_only_data(use: MissingMember, getter: Node) -> bool:
    """Return whether a `__getattr__` shows no sign of serving functions, as a proxy's does."""
    members = use.evidence.members
    returns = members.facts.of_function(getter).returns
    if use.evidence.is_stdlib(getter) or getter.definition.kind != "function":
        return False
    if any(term[0] == "getattr" for term in returns):
        return False
    served = members.calls.result(Function(Symbol(getter.path, (getter,)), use.owner), None)
    if isinstance(served, Instance):
        annotation = getter.definition.signatures[0].returns
        may_be_none = "None" in annotation or "Optional" in annotation
        return may_be_none or not members.has(served.symbol, "__call__")
    return not any(term[1:] == (terms.CALL,) for term in returns)
