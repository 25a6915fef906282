"""Follows a call's keywords through `**kwargs`, decorators and overrides."""

from collections.abc import Iterator

from agentcli.languages.python.api.api import Symbol
from agentcli.languages.python.api.resolver import Node
from agentcli.languages.python.check.callees import target_of
from agentcli.languages.python.check.evidence import Evidence
from agentcli.languages.python.check.targets import Target
from agentcli.languages.python.inference import terms
from agentcli.languages.python.inference.classes import is_interface
from agentcli.languages.python.inference.decorators import Decorator, is_stdlib, opaque_decorators
from agentcli.languages.python.inference.facts import ExtraKeywords
from agentcli.languages.python.inference.values import Certainty, Class, Function, Instance

MAX_FORWARDS = 8  # calls through which `**kwargs` is followed


class KeywordTracer:
    def __init__(self, evidence: Evidence) -> None:
        self._evidence = evidence
        self._facts = evidence.members.facts

    def is_taken(self, target: Target, keyword: str) -> bool:
        """Return whether a keyword reaches a parameter or is read, through any `**kwargs`."""
        if target.keyword_note(keyword) and not self.refusal(target, keyword):
            return _takes_any(target) or bool(opaque_decorators(target.functions[0], self._facts))
        for link in self.chain(target):
            extra = self.extra(link) if link else None
            if extra and keyword in extra.refused:
                return False
            if link and (keyword in link.keywords or (extra and keyword in extra.taken)):
                return True
        return False

    def decorators(self, target: Target) -> list[tuple[Node, Decorator]]:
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

    def chain(self, target: Target) -> Iterator[Target | None]:
        """Yield the target and the functions that get its `**kwargs`. `None` is an unknown one."""
        waiting: list[Target | None] = [target]
        for link in waiting:
            yield link
            extra = self.extra(link) if link else None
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

    def keeps_keywords(self, target: Target) -> bool:
        """Return whether a function may use a keyword that it neither names nor hands on."""
        extra = self.extra(target)
        has_several = len({function.name for function in target.functions}) > 1
        return _takes_any(target) and (has_several or not (extra and extra.is_only_forwarded))

    def extra(self, target: Target) -> ExtraKeywords | None:
        function = target.functions[0]
        is_function = function.definition.kind == "function"
        return self._facts.of_function(function).extra_keywords if is_function else None

    def refusal(self, target: Target, keyword: str) -> str:
        extra = self.extra(target)
        return extra.refused.get(keyword, "") if extra else ""

    def overrides(self, target: Target) -> list[Node] | None:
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


def _takes_any(target: Target) -> bool:
    return any(signature.takes_any_keyword for signature in target.signatures)
