"""Works out what a call returns, and with it what loops, `with` and indexing give."""

from __future__ import annotations

from typing import Protocol

from agentcli.languages.python.api.api import Symbol
from agentcli.languages.python.api.resolver import ModuleNode, Node
from agentcli.languages.python.api.signature import Signature
from agentcli.languages.python.inference import terms
from agentcli.languages.python.inference.annotations import SELF, Annotations, substitute
from agentcli.languages.python.inference.classes import Classes, ancestors, metaclass_of
from agentcli.languages.python.inference.decorators import is_stdlib, opaque_decorators
from agentcli.languages.python.inference.fact_store import Facts
from agentcli.languages.python.inference.parameters import (
    Argument,
    Arguments,
    Match,
    match,
)
from agentcli.languages.python.inference.project_modules import is_own
from agentcli.languages.python.inference.values import (
    Certainty,
    Class,
    Function,
    Instance,
    Marker,
    Pending,
    TypeVariable,
    Value,
    at_most,
    derived,
    join,
)

_CONTEXT_MANAGERS = frozenset({"contextmanager", "asynccontextmanager"})


class MemberSource(Protocol):
    """A call's result may be a member's value, and a property's value is a call's result."""

    facts: Facts
    classes: Classes
    annotations: Annotations

    def attribute(self, owner: Value, name: str) -> Value: ...

    def evaluate(
        self, term: terms.Term, module: ModuleNode, receiver: Instance | Class | None
    ) -> Value: ...


class Calls:
    def __init__(self, members: MemberSource) -> None:
        self._members = members
        self._inferred: dict[Function, Value] = {}
        self._results: dict[Function, Value] = {}  # whatever the arguments are
        self._instances: dict[Class, Value] = {}

    def result(self, callee: Value, arguments: Arguments | None) -> Value:
        """Return what a call gives. `arguments` is `None` if they are not known."""
        if isinstance(callee, Function):
            if callee not in self._results:
                self._results[callee] = None  # for a function that calls itself
                self._results[callee] = self._returned(callee, None)
            result = self._results[callee]
            return (
                result
                if _is_whole(result) or arguments is None
                else self._returned(callee, arguments)
            )
        if isinstance(callee, Class):
            if callee not in self._instances:
                self._instances[callee] = self._constructed(callee)
            return self._instances[callee]
        if isinstance(callee, Instance):
            method = self._members.attribute(callee, "__call__")
            return self._returned(method, arguments) if isinstance(method, Function) else None
        return Marker.FLAG if callee is Marker.FLAG else None

    def method(self, owner: Value, name: str, *arguments: Argument) -> Value:
        """Return what a special method of a value gives."""
        method = self._members.attribute(owner, name) if isinstance(owner, Instance) else None
        return self.result(method, Arguments(list(arguments))) if method else None

    def item_of(self, iterable: Value) -> Value:
        """Return what a loop over a value gives."""
        if isinstance(iterable, Instance) and iterable.is_fixed:
            return join(iterable.arguments)
        return self.method(self.method(iterable, "__iter__"), "__next__")

    def entered(self, manager: Value, is_async: bool) -> Value:
        if isinstance(manager, Pending):
            return manager.result if manager.until == "with" else None
        if is_async:
            return self.awaited(self.method(manager, "__aenter__"))
        return self.method(manager, "__enter__")

    def awaited(self, value: Value) -> Value:
        return value.result if isinstance(value, Pending) and value.until == "await" else None

    def receiver_bindings(self, receiver: Instance | Class | None, owner: Node) -> dict[str, Value]:
        """Return the values of `Self`, and of the type variables of the class `owner`."""
        if isinstance(receiver, Instance):
            return {**self._members.annotations.bindings(receiver, owner), SELF: receiver}
        return {SELF: Instance(receiver.symbol, receiver.certainty)} if receiver else {}

    def _constructed(self, callee: Class) -> Value:
        symbol = callee.symbol
        if not is_own(symbol.main.module.path):
            symbol = self._members.classes.symbol_of(symbol.main)
        metaclass = metaclass_of(symbol)
        maker = metaclass.member("__call__") if metaclass else None
        is_special = symbol.name in ("builtins.type", "builtins.super", "builtins.object")
        if is_special or (maker and maker.module.path != "builtins"):
            return None
        for ancestor in ancestors(symbol):
            if "__new__" in ancestor.definition.members and not ancestor.module.file.is_stub:
                return Instance(symbol, min(callee.certainty, self._certainty_of_new(ancestor)))
        return Instance(symbol, callee.certainty)

    def _certainty_of_new(self, owner: Node) -> Certainty:
        """A `__new__` that is seen to return something else makes the class only a likely one."""
        new = owner.member("__new__")
        returns = self._members.facts.of_function(new).returns if new else []
        is_other = any(
            term[0] not in (terms.UNKNOWN, terms.CLS) and "__new__" not in term for term in returns
        )
        return Certainty.DECLARED if is_other else Certainty.RETURNED

    def _returned(self, function: Function, arguments: Arguments | None) -> Value:
        views = function_views(function.symbol)
        if not views or views[0].name == "__new__":  # Its argument says which class it makes.
            return None
        annotated = [view for view in views if view.definition.signatures[-1].returns]
        node = annotated[-1] if annotated else views[0]
        is_wrapped = not all(it.keeps_result for it in opaque_decorators(node, self._members.facts))
        if annotated:
            value = self._declared(function, node, arguments)
        else:
            value = None if is_wrapped else self._infer(function, node)
        certainty = derived(function.receiver)
        is_declared = is_wrapped or (bool(annotated) and is_own(node.module.path))
        value = at_most(
            min(certainty, Certainty.DECLARED if is_declared else Certainty.RETURNED), value
        )
        if annotated and isinstance(value, Instance) and _may_be_own_subclass(value, node):
            value = value._replace(certainty=min(value.certainty, Certainty.DECLARED))
        if not _CONTEXT_MANAGERS.isdisjoint(node.definition.decorators):
            yielded = value.arguments if isinstance(value, Instance) else ()
            return Pending("with", yielded[0] if yielded else None)
        return Pending("await", value) if node.definition.is_async else value

    def _infer(self, function: Function, node: Node) -> Value:
        """Join what the `return` statements of a function with no annotation give."""
        if function not in self._inferred:
            self._inferred[function] = None  # for a function that calls itself
            terms = self._members.facts.of_function(node).returns
            value = join(
                self._members.evaluate(term, node.module, function.receiver) for term in terms
            )
            is_data = isinstance(value, Instance) or value is Marker.FLAG
            self._inferred[function] = value if is_data else None
        return self._inferred[function]

    def _declared(self, function: Function, node: Node, arguments: Arguments | None) -> Value:
        """Read the return annotation of each overload that the arguments may select."""
        annotations, is_method = self._members.annotations, is_bound(function, node)
        signatures, results = overloads(node), []
        for signature, fit in self._candidates(signatures, node, is_method, arguments):
            template = annotations.read(signature.returns, node.parent)
            bindings: dict[str, Value] = {}
            if isinstance(template, TypeVariable) or (
                isinstance(template, Instance) and template.arguments
            ):
                bindings = self._argument_bindings(fit, node)
                bindings |= self.receiver_bindings(function.receiver, node.parent)
                own_type = signature.parameters[0].annotation if is_method else ""
                if own_type.isidentifier() and own_type not in bindings:  # as in `self: T`
                    bindings[own_type] = bindings[SELF]
            results.append(substitute(template, bindings, Certainty.RETURNED))
        value = join(results)
        return None if value is Marker.NONE else value

    def _candidates(
        self,
        signatures: tuple[Signature, ...],
        node: Node,
        is_method: bool,
        arguments: Arguments | None,
    ) -> list[tuple[Signature, Match]]:
        if arguments is None:
            return [(signature, Match()) for signature in signatures]
        fits = [
            (signature, match(signature.without_self() if is_method else signature, arguments))
            for signature in signatures
        ]
        if len(fits) == 1:
            return fits
        fits = [
            (signature, fit) for signature, fit in fits if not (fit.fault or fit.unknown_keywords)
        ]
        accepts, candidates = self._members.annotations.accepts, []
        for index, (signature, fit) in enumerate(fits):
            verdicts = [accepts(taker.annotation, node.parent, given) for taker, given in fit.pairs]
            if False in verdicts:
                continue
            candidates.append((signature, fit))
            # A parameter that all later overloads share cannot choose among them.
            is_certain = all(
                verdict
                or all(_has(later, taker.annotation, given) for _, later in fits[index + 1 :])
                for verdict, (taker, given) in zip(verdicts, fit.pairs, strict=True)
            )
            has_typed_self = is_method and signature.parameters[0].annotation
            if is_certain and not (arguments.has_unpacking or has_typed_self):
                break
        return candidates

    def _argument_bindings(self, fit: Match, node: Node) -> dict[str, Value]:
        """Return the type variables that the arguments give values to."""
        found: dict[str, list[Value]] = {}
        for parameter, argument in fit.pairs:
            value = argument.value
            match self._members.annotations.read(parameter.annotation, node.parent):
                case TypeVariable(name):
                    found.setdefault(name, []).append(value)
                case Instance(symbol, _, (TypeVariable(name),)):
                    if symbol.name == "builtins.type" and isinstance(value, Class):
                        value = Instance(value.symbol, Certainty.DECLARED)
                    else:
                        is_iterable = symbol.main.name in ("Iterable", "Sequence", "Iterator")
                        value = self.item_of(value) if is_iterable else None
                    found.setdefault(name, []).append(value)
        return {name: join(values) for name, values in found.items()}


def function_views(symbol: Symbol) -> list[Node]:
    """Return the definitions of a function that surely apply: its source, its stub, or both."""
    return [
        node
        for node in symbol.nodes
        if node.definition.signatures
        and not (node.definition.has_rival or node.parent.definition.has_rival)
    ]


def overloads(node: Node) -> tuple[Signature, ...]:
    """Return a function's overloads, or its one signature if it has none."""
    signatures = node.definition.signatures
    has_implementation = len(signatures) > 1 and "overload" not in node.definition.decorators
    return signatures[1:] if has_implementation else signatures


def is_bound(function: Function, node: Node) -> bool:
    """Return whether a call gives the first parameter by itself, as `self` or `cls`.

    A method that is reached through a module is that of a ready-made object, as `random.choice` is.
    """
    decorators = node.definition.decorators
    if node.parent.definition.kind != "class" or "staticmethod" in decorators:
        return False
    is_given = not isinstance(function.receiver, Class) or "classmethod" in decorators
    return is_given and all(signature.parameters for signature in node.definition.signatures)


def _may_be_own_subclass(result: Instance, function: Node) -> bool:
    """A library that promises a `dict` or a `str` often gives a subclass of its own."""
    return result.symbol.name.startswith("builtins.") and not is_stdlib(function)


def _is_whole(value: Value) -> bool:
    """Return whether knowing the arguments of a call could add nothing to this result."""
    if isinstance(value, Instance):
        return all(map(_is_whole, value.arguments))
    return value is not None and not isinstance(value, Pending)


def _has(fit: Match, annotation: str, argument: Argument) -> bool:
    return any(given is argument and taker.annotation == annotation for taker, given in fit.pairs)
