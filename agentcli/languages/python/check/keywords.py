"""Decides how sure it is that a call's arguments are wrong, once its signature refuses them."""

import re
from collections.abc import Iterator

from agentcli.languages.python.api.api import Symbol
from agentcli.languages.python.api.compiled_docs import own_python_inherits
from agentcli.languages.python.api.resolver import Node
from agentcli.languages.python.check.callees import target_of
from agentcli.languages.python.check.evidence import Evidence, text_of
from agentcli.languages.python.check.own_names import OwnNames
from agentcli.languages.python.check.proofs import Level, Proof
from agentcli.languages.python.check.targets import Target
from agentcli.languages.python.inference import terms
from agentcli.languages.python.inference.classes import is_interface
from agentcli.languages.python.inference.decorators import Decorator, is_stdlib, opaque_decorators
from agentcli.languages.python.inference.facts import Effect, ExtraKeywords
from agentcli.languages.python.inference.values import Certainty, Class, Function, Instance

MAX_FORWARDS = 8  # calls through which `**kwargs` is followed
COMMON_KEYWORD_FILES = 8  # A keyword that a library uses in so many files has not been removed.
_ANY_KEYWORD = "It takes any keyword."
_DECORATED = "A decorator may change what it takes."
_OVERRIDDEN = "A subclass may take other arguments."
_ONLY_A_STUB = "Only a stub describes it."


class KeywordProofs:
    def __init__(self, evidence: Evidence, own: OwnNames) -> None:
        self._evidence = evidence
        self._facts = evidence.members.facts
        self._own = own

    def is_taken(self, target: Target, keyword: str) -> bool:
        """Return whether a keyword reaches a parameter or is read, through any `**kwargs`."""
        if target.keyword_note(keyword) and not self._refusal(target, keyword):
            return _takes_any(target) or bool(opaque_decorators(target.functions[0], self._facts))
        for link in self._chain(target):
            extra = self._extra(link) if link else None
            if extra and keyword in extra.refused:
                return False
            if link and (keyword in link.keywords or (extra and keyword in extra.taken)):
                return True
        return False

    def against(self, target: Target, keyword: str) -> tuple[Proof, str]:
        """Return the proof that a keyword is wrong, and the library's own refusal of it."""
        if refusal := self._refusal(target, keyword):
            return Proof(Level.PROVEN), refusal
        if keyword.startswith("_"):  # Python renames a parameter `__x` of a method.
            return Proof(Level.NONE), ""
        chain = list(self._chain(target))
        links = [link for link in chain if link]
        if None in chain or any(map(self._keeps_keywords, links)):
            return self._if_removed(links, keyword), ""
        doubts = (self._doubt_of_keyword(link, keyword) for link in links)
        return next(filter(None, doubts), Proof(Level.PROVEN)), ""

    def doubt_of_signature(self, target: Target) -> str:
        """Return why a call that does not fit the signature may work all the same, if it may."""
        function = target.functions[0]
        if target.is_wrapped or self._decorators(target):
            return _DECORATED
        if function.module.file.is_stub and not self._evidence.is_stdlib(function):
            return _ONLY_A_STUB
        if function.name == "__init__" and own_python_inherits(function):
            return _ONLY_A_STUB
        if target.certainty < Certainty.RETURNED or self._overrides(target) != []:
            return _OVERRIDDEN
        is_odd_method = target.receiver and not _has_self(function)
        return _DECORATED if is_odd_method else ""

    def _doubt_of_keyword(self, target: Target, keyword: str) -> Proof | None:
        function = target.functions[0]
        if target.is_wrapped:
            is_spelt = self._own.quotes(keyword) or self._is_spelt_by_library(function, keyword)
            return Proof(
                Level.IF_REMOVED if is_spelt or target.receiver else Level.LIKELY, _DECORATED
            )
        for decorated, decorator in self._decorators(target):
            if doubt := self._doubt_of_decorator(target, decorated, decorator, keyword):
                return doubt
        if function.module.file.is_stub and self._stub_may_omit(target, keyword):
            return Proof(Level.LIKELY, _ONLY_A_STUB)
        if _may_be_replaced(target) and self._is_spelt_by_library(_home_of(target), keyword):
            return Proof(Level.LIKELY, _DECORATED)
        overrides = self._overrides(target)
        if overrides is None or any(_may_take(method, keyword) for method in overrides):
            return Proof(Level.IF_REMOVED, _OVERRIDDEN)
        if target.certainty < Certainty.RETURNED:
            is_overridden = self._own.defines(function.name) and function.name != "__init__"
            is_likely = target.certainty is Certainty.DECLARED and not is_overridden
            return Proof(Level.LIKELY if is_likely else Level.IF_REMOVED, _OVERRIDDEN)
        return None

    def _decorators(self, target: Target) -> list[tuple[Node, Decorator]]:
        """Return the decorators that may change a call, each with what it decorates.

        That of a class may alter its constructor, or put an instance in its place.
        """
        function = target.functions[0]
        found = [(function, each) for each in opaque_decorators(function, self._facts)]
        is_on_class = target.symbol.kind == "class" or isinstance(target.receiver, Class)
        if is_on_class and (owner := function.parent).definition.kind == "class":
            of_class = opaque_decorators(owner, self._facts)
            found += [(owner, each) for each in of_class if not is_stdlib(each.node)]
        return found

    def _doubt_of_decorator(
        self, target: Target, decorated: Node, decorator: Decorator, keyword: str
    ) -> Proof | None:
        node = decorator.node
        if node is None or node.definition.kind == "value":
            return Proof(Level.LIKELY, _DECORATED)
        if _spells(node, keyword) or _is_given_to_decorator(decorated, keyword):
            return Proof(Level.IF_REMOVED, _DECORATED)
        # A stub or an annotation describes the function as it is after its decorators.
        if decorator.keeps_result or target.functions[-1].module.file.is_stub:
            return None
        if node.definition.kind == "class":  # The call reaches one of its instances.
            may_take = any(_spells(base, keyword) for base in node.lineage if not is_stdlib(base))
        elif decorator.effect is Effect.REPLACES:
            may_take = not is_stdlib(node) and self._is_spelt_by_library(node, keyword)
        else:
            may_take = decorator.effect is Effect.SWALLOWS
        return Proof(Level.LIKELY, _DECORATED) if may_take else None

    def _stub_may_omit(self, target: Target, keyword: str) -> bool:
        function = target.functions[0]
        if self._evidence.is_stdlib(function):
            return False
        has_source = any(node.definition.type for node in target.symbol.nodes)
        is_spelt = has_source and self._is_spelt_by_library(function, keyword)
        return is_spelt or self._evidence.is_in_binaries(function, keyword)

    def _if_removed(self, links: list[Target], keyword: str) -> Proof:
        """Other releases are read only for a keyword that today's library has all but forgotten."""
        function = links[0].functions[0]
        is_spelt = any((extra := self._extra(link)) and keyword in extra.spelt for link in links)
        if (
            is_spelt
            or self._evidence.is_stdlib(function)
            or "__" in keyword
            or self._own.defines(keyword)
        ):
            return Proof(Level.NONE, _ANY_KEYWORD)
        files = self._evidence.vocabulary(function).keywords.get(keyword, 0)
        return Proof(
            Level.NONE if files >= COMMON_KEYWORD_FILES else Level.IF_REMOVED, _ANY_KEYWORD
        )

    def _chain(self, target: Target) -> Iterator[Target | None]:
        """Yield the target and the functions that get its `**kwargs`. `None` is an unknown one."""
        waiting: list[Target | None] = [target]
        for link in waiting:
            yield link
            extra = self._extra(link) if link else None
            for term in extra.forwarded_to if link and extra else ():
                waiting.append(self._forward(link, term) if len(waiting) < MAX_FORWARDS else None)

    def _forward(self, link: Target | None, term: terms.Term) -> Target | None:
        if link is None:
            return None
        members, function, receiver = self._evidence.members, link.functions[0], link.receiver
        if term[:2] != ("super", terms.CALL):
            return target_of(members.evaluate(term, function.module, receiver), self._evidence)
        lineage = receiver.symbol.nodes[0].lineage if receiver and len(term) == 3 else []
        if not receiver or function.parent not in lineage:
            return None
        for ancestor in lineage[lineage.index(function.parent) :]:
            method = ancestor.member(term[2]) if term[2] in ancestor.definition.members else None
            if method and ancestor is not function.parent:
                return target_of(Function(Symbol(method.path, (method,)), receiver), self._evidence)
            if None in ancestor.bases:
                break
        return None

    def _keeps_keywords(self, target: Target) -> bool:
        """Return whether a function may use a keyword that it neither names nor hands on."""
        extra = self._extra(target)
        has_several = len({function.name for function in target.functions}) > 1
        return _takes_any(target) and (has_several or not (extra and extra.is_only_forwarded))

    def _extra(self, target: Target) -> ExtraKeywords | None:
        function = target.functions[0]
        is_function = function.definition.kind == "function"
        return self._facts.of_function(function).extra_keywords if is_function else None

    def _refusal(self, target: Target, keyword: str) -> str:
        extra = self._extra(target)
        return extra.refused.get(keyword, "") if extra else ""

    def _overrides(self, target: Target) -> list[Node] | None:
        """Return the methods that may run in place of this one, or `None` if too many may."""
        receiver, name = target.receiver, target.functions[0].name
        is_exact = (
            not isinstance(receiver, Instance | Class) or receiver.certainty is Certainty.EXACT
        )
        if not receiver or is_exact or receiver.symbol.name.startswith(("builtins.", "@")):
            return []
        if is_interface(receiver.symbol):
            return None
        subclasses = self._evidence.subclasses_with(receiver.symbol, name)
        if subclasses is None:
            return None
        methods = filter(None, (subclass.member(name) for subclass in subclasses))
        return [method for method in methods if method is not target.functions[0]]

    def _is_spelt_by_library(self, function: Node, keyword: str) -> bool:
        vocabulary = self._evidence.vocabulary(function)
        return keyword in vocabulary.keywords or keyword in vocabulary.quoted


def _home_of(target: Target) -> Node:
    """Return the definition through which the function was reached: its class, or itself."""
    return target.receiver.symbol.nodes[0] if target.receiver else target.symbol.nodes[-1]


def _may_be_replaced(target: Target) -> bool:
    """Return whether something else may run in place of the function that was found.

    A library may wrap the methods that its containers inherit, or rebind a name that it imports.
    """
    function, home = target.functions[0], _home_of(target)
    is_inherited = function.module.path == "builtins" and not home.module.file.is_stub
    return is_inherited or function.definition.is_only_declared or home.definition.kind == "value"


def _takes_any(target: Target) -> bool:
    return any(signature.takes_any_keyword for signature in target.signatures)


def _may_take(method: Node, keyword: str) -> bool:
    signatures = method.definition.signatures
    return not signatures or any(
        signature.takes_any_keyword or keyword in signature.keywords for signature in signatures
    )


def _has_self(function: Node) -> bool:
    """Return whether a method takes its object first. Those of some interfaces do not."""
    signatures = function.definition.signatures
    if not signatures or "staticmethod" in function.definition.decorators:
        return True
    return any(
        first.kind not in ("positional", "either")
        or first.name.lstrip("_").startswith(("self", "cls"))
        for first in signatures[0].parameters[:1]
    )


def _spells(decorator: Node, keyword: str) -> bool:
    """Return whether a decorator's module has the keyword as a string or a parameter."""
    return bool(re.search(rf"""["']{keyword}["']|[(,]\s*{keyword}\s*[=:,)]""", text_of(decorator)))


def _is_given_to_decorator(function: Node, keyword: str) -> bool:
    """Return whether the lines of decorators above a function have the keyword."""
    above = "\n".join(text_of(function).split("\n")[: function.definition.line - 1][-40:])
    return bool(re.search(rf"\b{keyword}\b", above.rpartition("\n\n")[2]))
