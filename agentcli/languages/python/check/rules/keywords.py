"""Decides how sure it is that a keyword is wrong, once the signature is seen to lack it."""

import re
from functools import cached_property

from msgspec import Struct

from agentcli.check.rules import Citation, Rules, Ruling
from agentcli.languages.python.api.resolver import Node
from agentcli.languages.python.check.evidence import Evidence, text_of
from agentcli.languages.python.check.keywords import KeywordTracer
from agentcli.languages.python.check.own_names import OwnNames
from agentcli.languages.python.check.proofs import Level, Proof
from agentcli.languages.python.check.targets import Target
from agentcli.languages.python.inference.decorators import Decorator, is_stdlib
from agentcli.languages.python.inference.facts import Effect
from agentcli.languages.python.inference.values import Certainty

COMMON_KEYWORD_FILES = 8  # A keyword that a library uses in so many files has not been removed.


class MissingKeyword(Struct, frozen=True, dict=True):
    target: Target
    keyword: str
    is_lost: bool  # An upgrade takes it from the signature, and from all of its module's code.
    tracer: KeywordTracer
    evidence: Evidence
    own: OwnNames

    @cached_property
    def chain(self) -> list[Target | None]:
        return list(self.tracer.chain(self.target))

    @cached_property
    def links(self) -> list[Target]:
        """Return the function that is called, and the known ones that get its `**kwargs`."""
        return [link for link in self.chain if link]

    @cached_property
    def is_kept(self) -> bool:
        """Whether it ends in `**kwargs` that are put to some use."""
        return None in self.chain or any(map(self.tracer.keeps_keywords, self.links))

    @cached_property
    def decorators(self) -> list[tuple[Target, Node, Decorator]]:
        """Return each decorator that may change a link, with the link and what it decorates."""
        return [(link, *pair) for link in self.links for pair in self.tracer.decorators(link)]

    def is_spelt_near(self, node: Node) -> bool:
        """Return whether a definition's library has it as a keyword or a string."""
        vocabulary = self.evidence.vocabulary(node)
        return self.keyword in vocabulary.keywords or self.keyword in vocabulary.quoted


RULES = Rules[MissingKeyword, Level]()
_LOST = Citation("lost-in-upgrade", "But the old version named it, and the new one does not.")


def keyword_proof(use: MissingKeyword) -> Proof:
    proof = Proof().after(RULES.first(use))
    is_raised = use.is_lost and proof.level is not Level.PROVEN
    return proof.after(Ruling(Level.LIKELY, _LOST)) if is_raised else proof


@RULES.add(Level.PROVEN, "The function raises an error if it is given this keyword.")
def refused_keyword(use: MissingKeyword) -> bool:
    return bool(use.tracer.refusal(use.target, use.keyword))


@RULES.add(Level.NONE, "Python renames the private parameters of a method.")
def private_keyword(use: MissingKeyword) -> bool:
    return use.keyword.startswith("_")


@RULES.add(Level.NONE, "It takes any keyword, and this one may be in use.")
def keyword_in_use(use: MissingKeyword) -> bool:
    """Other releases are read only for a keyword that today's library has all but forgotten."""
    if not use.is_kept:
        return False
    function, keyword = use.target.functions[0], use.keyword
    extras = filter(None, map(use.tracer.extra, use.links))
    if any(keyword in extra.spelt for extra in extras) or use.evidence.is_stdlib(function):
        return True
    if "__" in keyword or use.own.defines(keyword):  # It names a field of the project's.
        return True
    return use.evidence.vocabulary(function).keywords.get(keyword, 0) >= COMMON_KEYWORD_FILES


@RULES.add(Level.IF_REMOVED, "It takes any keyword.")
def any_keyword(use: MissingKeyword) -> bool:
    return use.is_kept


@RULES.add(Level.IF_REMOVED, "A metaclass or a class's decorator may change what it takes.")
def replaced_constructor(use: MissingKeyword) -> bool:
    return any(link.is_wrapped for link in use.links)


@RULES.add(Level.IF_REMOVED, "A decorator of it spells this keyword.")
def keyword_of_decorator(use: MissingKeyword) -> bool:
    return any(
        _spells(node, use.keyword) or _is_given_to_decorator(decorated, use.keyword)
        for _, decorated, decorator in use.decorators
        if (node := decorator.node) and node.definition.kind != "value"
    )


@RULES.add(Level.LIKELY, "A decorator of it cannot be read, and may take more keywords.")
def unread_decorator(use: MissingKeyword) -> bool:
    nodes = (decorator.node for _, _, decorator in use.decorators)
    return any(node is None or node.definition.kind == "value" for node in nodes)


@RULES.add(Level.LIKELY, "A decorator puts something in its place that may take this keyword.")
def replaced_by_decorator(use: MissingKeyword) -> bool:
    # A stub or an annotation describes the function as it is after its decorators.
    return any(
        _may_accept(use, decorator)
        for link, _, decorator in use.decorators
        if not (decorator.keeps_result or link.functions[-1].module.file.is_stub)
    )


@RULES.add(Level.LIKELY, "Only a stub describes it, and the code behind that has this word.")
def unlisted_keyword(use: MissingKeyword) -> bool:
    for link in use.links:
        function = link.functions[0]
        if function.module.file.is_stub and not use.evidence.is_stdlib(function):
            has_source = any(node.definition.type for node in link.symbol.nodes)
            is_spelt = has_source and use.is_spelt_near(function)
            if is_spelt or use.evidence.is_in_binaries(function, use.keyword):
                return True
    return False


@RULES.add(Level.LIKELY, "Its library may put another function in its place, and has this word.")
def replaced_function(use: MissingKeyword) -> bool:
    return any(_may_be_replaced(link) and use.is_spelt_near(_home_of(link)) for link in use.links)


@RULES.add(Level.IF_REMOVED, "The value may be of a subclass whose method takes it.")
def keyword_of_subclass(use: MissingKeyword) -> bool:
    return any(
        methods is None or any(_may_take(method, use.keyword) for method in methods)
        for methods in map(use.tracer.overrides, use.links)
    )


@RULES.add(Level.IF_REMOVED, "Its type is not certain, and another class may take it.")
def uncertain_receiver(use: MissingKeyword) -> bool:
    for link in (link for link in use.links if link.certainty < Certainty.RETURNED):
        name = link.functions[0].name
        if link.certainty is Certainty.GUESSED or (use.own.defines(name) and name != "__init__"):
            return True
    return False


@RULES.add(Level.LIKELY, "Its type is only declared, so a subclass may take it.")
def declared_receiver(use: MissingKeyword) -> bool:
    return any(link.certainty is Certainty.DECLARED for link in use.links)


@RULES.add(Level.PROVEN, "The function that runs has no such parameter.")
def no_such_keyword(use: MissingKeyword) -> bool:
    return True


def _may_accept(use: MissingKeyword, decorator: Decorator) -> bool:
    node = decorator.node
    if node and node.definition.kind == "class":  # The call reaches one of its instances.
        return any(_spells(base, use.keyword) for base in node.lineage if not is_stdlib(base))
    if node and decorator.effect is Effect.REPLACES:
        return not is_stdlib(node) and use.is_spelt_near(node)
    return decorator.effect is Effect.SWALLOWS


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


def _may_take(method: Node, keyword: str) -> bool:
    signatures = method.definition.signatures
    return not signatures or any(
        signature.takes_any_keyword or keyword in signature.keywords for signature in signatures
    )


def _spells(decorator: Node, keyword: str) -> bool:
    """Return whether a decorator's module has the keyword as a string or a parameter."""
    return bool(re.search(rf"""["']{keyword}["']|[(,]\s*{keyword}\s*[=:,)]""", text_of(decorator)))


def _is_given_to_decorator(function: Node, keyword: str) -> bool:
    """Return whether the lines of decorators above a function have the keyword."""
    above = "\n".join(text_of(function).split("\n")[: function.definition.line - 1][-40:])
    return bool(re.search(rf"\b{keyword}\b", above.rpartition("\n\n")[2]))
