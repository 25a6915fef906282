"""Decides how sure it is that a value lacks a member, once its class is seen not to define it."""

import re
from fnmatch import fnmatchcase

from agentcli.languages.python.api.api import Symbol
from agentcli.languages.python.api.compiled_docs import own_python_has
from agentcli.languages.python.api.resolver import Node
from agentcli.languages.python.api.run_time_names import Supply, supply_of
from agentcli.languages.python.check.evidence import Evidence, text_of
from agentcli.languages.python.check.own_names import OwnNames
from agentcli.languages.python.check.proofs import ASSIGNED, UNREAD_BASE, Level, Proof
from agentcli.languages.python.inference import terms
from agentcli.languages.python.inference.classes import (
    ancestors,
    class_views,
    has_unread_base,
    is_structural,
    metaclass_of,
)
from agentcli.languages.python.inference.decorators import decorators_of
from agentcli.languages.python.inference.facts import ANY_NAME, BUILT_NAME, COMPUTED_NAME
from agentcli.languages.python.inference.project_modules import is_own
from agentcli.languages.python.inference.values import Certainty, Class, Function, Instance

Owner = Instance | Class

_QUOTED_NAME = "'*'"  # the pattern for what a metaclass may put in a class's namespace
_ANY_CLASS = ("*", "cls", "klass", "class_", "owner")
_RECORD_MEMBERS = (
    100  # A class with more that calls `setattr` is setting options, not holding data.
)
_SUBCLASS = "The value may be of a subclass that has it."
_MAY_BE_DATA = Proof(Level.IF_REMOVED, is_suspect=True)
_MAY_BE_ASSIGNED = _MAY_BE_DATA._replace(reason=ASSIGNED)


class ClassProofs:
    def __init__(self, evidence: Evidence, own: OwnNames) -> None:
        self._evidence = evidence
        self._facts = evidence.members.facts
        self._own = own

    def against(self, owner: Owner, library: Symbol, name: str, is_called: bool) -> Proof:
        """`library` is the owner's class, or its nearest ancestor that is a library's."""
        if has_unread_base(owner.symbol):
            return Proof(Level.NONE, UNREAD_BASE)
        if (
            library is owner.symbol
            and is_structural(library)
            and owner.certainty is not Certainty.EXACT
        ):
            return Proof(Level.NONE, _SUBCLASS)
        is_sealed = (
            owner.symbol.name.startswith("builtins.") and owner.certainty >= Certainty.RETURNED
        )
        if self._own.stores(name) and not (is_called and is_sealed):
            return Proof(Level.NONE, ASSIGNED)
        supply = supply_of(owner.symbol, name, self._evidence.getters)
        if supply is Supply.BORROWED:
            return Proof(Level.NONE)
        if getter := self._getattr_of(owner):
            return self._against_getter(getter, owner, name, is_called)
        if owner.certainty is not Certainty.EXACT and self._may_be_on_subclass(
            owner, library, name
        ):
            return Proof(Level.NONE, _SUBCLASS)
        if doubt := self._doubt(owner, name, is_called):
            return doubt
        if any(
            name in plugin.stored for plugin in self._evidence.plugin_vocabularies(library.main)
        ):
            return _MAY_BE_ASSIGNED
        if supply is Supply.UNREADABLE:
            is_somewhere = name in self._evidence.vocabulary(library.main).members
            return Proof(Level.NONE if is_somewhere or self._own.defines(name) else Level.LIKELY)
        if owner.certainty is Certainty.RETURNED and not is_sealed and self._own.defines(name):
            return Proof(Level.LIKELY, _SUBCLASS)
        if owner.certainty < Certainty.RETURNED:
            # A class with no members is there to be given some.
            is_likely = owner.certainty is Certainty.DECLARED and bool(library.names())
            return Proof(Level.LIKELY if is_likely else Level.IF_GONE, _SUBCLASS)
        return Proof(Level.PROVEN)

    def _against_getter(self, getter: Node, owner: Owner, name: str, is_called: bool) -> Proof:
        is_likely = (
            is_called and self._serves_only_data(getter, owner) and not self._own.defines(name)
        )
        if self._facts.of_function(getter).warns:
            # It serves any name, but warns of one that neither a plugin nor the project declares.
            plugins = self._evidence.plugin_vocabularies(getter)
            vocabularies = [self._evidence.vocabulary(getter), *plugins]
            is_likely |= not (
                self._own.declares(name) or any(name in words.quoted for words in vocabularies)
            )
        return Proof(Level.LIKELY) if is_likely else _MAY_BE_DATA

    def _getattr_of(self, owner: Owner) -> Node | None:
        """Return the `__getattr__` in force, unless the library hides it from type checkers."""
        classes = list(ancestors(owner.symbol))
        if isinstance(owner, Class):
            metaclass = metaclass_of(owner.symbol)
            classes = metaclass.lineage if metaclass else []
        for node in (node for node in classes if node.module.path != "builtins"):
            for name in ("__getattr__", "__getattribute__"):
                if name in node.definition.members and not node.definition.members[name].is_hidden:
                    return node.member(name)
        return None

    def _serves_only_data(self, getter: Node, owner: Owner) -> bool:
        """Return whether a `__getattr__` shows no sign of serving functions, as a proxy's does."""
        members, returns = self._evidence.members, self._facts.of_function(getter).returns
        if self._evidence.is_stdlib(getter) or getter.definition.kind != "function":
            return False
        if any(term[0] == "getattr" for term in returns):
            return False
        served = members.calls.result(Function(Symbol(getter.path, (getter,)), owner), None)
        if isinstance(served, Instance):
            annotation = getter.definition.signatures[0].returns
            may_be_none = "None" in annotation or "Optional" in annotation
            return may_be_none or not members.has(served.symbol, "__call__")
        return not any(term[1:] == (terms.CALL,) for term in returns)

    def _may_be_on_subclass(self, owner: Owner, library: Symbol, name: str) -> bool:
        if library.name.startswith("builtins."):
            is_open = any(node.name in ("BaseException", "tuple") for node in ancestors(library))
            return is_open or (owner.certainty < Certainty.RETURNED and self._own.defines(name))
        # What a library returns is of the project's class only if that derives from it.
        lineage = (node.name for node in ancestors(library) if node.module.path != "builtins")
        is_from_library = owner.certainty is Certainty.RETURNED and library is owner.symbol
        if self._own.defines(name) and (
            not is_from_library or any(map(self._own.extends, lineage))
        ):
            return True
        if library is not owner.symbol:  # A subclass of the project's class may mix another in.
            return name in self._evidence.vocabulary(library.main).members
        return self._evidence.subclasses_with(library, name) != []

    def _doubt(self, owner: Owner, name: str, is_called: bool) -> Proof | None:
        """Return a doubt if assignment, `setattr`, a metaclass or compiled code may add it."""
        symbol = owner.symbol
        libraries = [
            node
            for node in ancestors(symbol)
            if not is_own(node.module.path) and node.module.path != "builtins"
        ]
        for node in libraries:
            stored = self._evidence.vocabulary(node).stored
            is_on_class = any(f"{holder}.{name}" in stored for holder in (node.name, *_ANY_CLASS))
            may_be_field = not is_called and isinstance(owner, Instance)
            if is_on_class or (name in stored and (may_be_field or node.definition.decorators)):
                return _MAY_BE_ASSIGNED
        on_class, on_self = self._patterns(owner)
        if any(self._may_give(pattern, name, libraries) for pattern in on_class):
            # A name that the library builds seems to have left when it was last written out.
            is_built = any(self._evidence.vocabulary(node).can_build(name) for node in libraries)
            return Proof(Level.IF_REMOVED, is_suspect=not is_built)
        if not is_called and (doubt := self._field_doubt(symbol, name, on_self, libraries)):
            return doubt
        if on_self and (self._own.quotes(name) or self._is_keyword(name, on_self, libraries)):
            return _MAY_BE_DATA
        if COMPUTED_NAME in on_class or any(
            self._stub_may_omit(node, symbol, name) for node in ancestors(symbol)
        ):
            return Proof(Level.LIKELY if is_called else Level.IF_GONE)
        return None

    def _field_doubt(
        self, symbol: Symbol, name: str, patterns: set[str], libraries: list[Node]
    ) -> Proof | None:
        """Fields get their names from data, which need not be spelt anywhere. Methods do not."""
        if metaclass_of(symbol) or any(
            fnmatchcase(name, pattern) for pattern in patterns - {ANY_NAME}
        ):
            return _MAY_BE_DATA
        if patterns.isdisjoint((ANY_NAME, COMPUTED_NAME)):
            return None
        is_spelt = self._own.quotes(name) or any(
            name in self._evidence.vocabulary(node).quoted for node in libraries
        )
        is_record = sum(len(node.definition.members) for node in set(libraries)) < _RECORD_MEMBERS
        return _MAY_BE_DATA if is_spelt or is_record else Proof(Level.LIKELY)

    def _is_keyword(self, name: str, patterns: set[str], libraries: list[Node]) -> bool:
        """Return whether the name may come from a call such as `extend(name=value)`.

        A keyword that several files use, or that is also a string, is an ordinary option.
        """
        vocabularies = map(self._evidence.vocabulary, libraries)
        return ANY_NAME in patterns and any(
            words.keywords.get(name) == 1 and name not in words.quoted for words in vocabularies
        )

    def _patterns(self, owner: Owner) -> tuple[set[str], set[str]]:
        """Return the patterns of the names that may be set on the class, and on its instances."""
        on_class: set[str] = set()
        on_self: set[str] = set()
        metaclass = metaclass_of(owner.symbol)
        for node in metaclass.lineage if metaclass else ():
            facts = self._facts.of_class(node)
            on_class |= facts.sets_on_self | facts.sets_on_class
            if "__new__" in node.definition.members and not node.module.file.is_stub:
                on_class.add(_QUOTED_NAME)
        for node in class_views(owner.symbol)[0].lineage:
            facts = self._facts.of_class(node)
            on_self |= facts.sets_on_self if isinstance(owner, Instance) else set()
            on_class |= facts.sets_on_class | self._facts.of_module(node.module).sets_on_class
            for decorator in () if node.module.file.is_stub else decorators_of(node, self._facts):
                on_class |= self._set_by_decorator(decorator.node)
        return on_class, on_self

    def _set_by_decorator(self, decorator: Node | None) -> set[str]:
        """One that calls no `setattr` itself may have other code of its module do so."""
        if decorator is None:
            return {ANY_NAME}
        if self._evidence.is_stdlib(decorator):
            return set()
        module = self._facts.of_module(decorator.module)
        in_module = module.sets_on_class.union(
            *(facts.sets_on_class for facts in module.classes.values())
        )
        return self._facts.of_function(decorator).sets_by_name or in_module

    def _may_give(self, pattern: str, name: str, libraries: list[Node]) -> bool:
        if pattern == COMPUTED_NAME:  # Its words stand in the class's files, in some spelling.
            words = re.compile(r"\b" + name.replace("_", r"[\W_]?") + r"\b", re.IGNORECASE)
            return any(
                words.search(text_of(module)) for module in {node.module for node in libraries}
            )
        if pattern not in (ANY_NAME, BUILT_NAME, _QUOTED_NAME):
            return fnmatchcase(name, pattern)
        for vocabulary in map(self._evidence.vocabulary, libraries):
            is_quoted = pattern != BUILT_NAME and name in vocabulary.quoted
            is_copied = pattern == ANY_NAME and name in vocabulary.members
            if is_quoted or is_copied or vocabulary.can_build(name):
                return True
        return pattern != BUILT_NAME and self._own.quotes(name)

    def _stub_may_omit(self, node: Node, symbol: Symbol, name: str) -> bool:
        """Return whether only a stub describes a class, and the name is found behind it."""
        sources = (
            other for other in class_views(symbol)[0].lineage if not other.module.file.is_stub
        )
        if any(other.name == node.name for other in sources):
            return False
        if self._evidence.is_stdlib(node):
            return own_python_has(node, name)
        is_made_by_call = bool(symbol.nodes[0].definition.type)  # Its source is out of sight.
        return is_made_by_call or self._evidence.is_in_binaries(node, name)
