"""Finds the function that a call runs, with the signatures that it must fit."""

from agentcli.languages.python.api.api import Symbol
from agentcli.languages.python.api.resolver import Node
from agentcli.languages.python.api.signature import Parameter, Signature
from agentcli.languages.python.check.attributes import library_class, public_name
from agentcli.languages.python.check.evidence import Evidence
from agentcli.languages.python.check.targets import Target
from agentcli.languages.python.inference.calls import function_views, is_bound
from agentcli.languages.python.inference.classes import class_views, metaclass_of
from agentcli.languages.python.inference.project_modules import is_own
from agentcli.languages.python.inference.values import Certainty, Class, Function, Instance, Value
from agentcli.languages.python.package import PythonPackage

_DATACLASS = "dataclass"


def target_of(callee: Value, evidence: Evidence) -> Target | None:
    """Return what a call of this value runs, or `None` if that is not known."""
    if not isinstance(callee, Function | Class):
        return None
    key = type(callee), callee
    if key not in evidence.targets:
        evidence.targets[key] = (
            _constructor(callee, evidence)
            if isinstance(callee, Class)
            else _function(callee, evidence)
        )
    return evidence.targets[key]


def _function(callee: Function, evidence: Evidence) -> Target | None:
    views = function_views(callee.symbol)
    if not views:
        return None
    signatures: list[Signature] = []
    for node in views:
        # An alias that moves a function into a class or out of one may be bound or not.
        is_moved = (callee.receiver is None) == (node.parent.definition.kind == "class")
        for bound in (True, False) if is_moved else (is_bound(callee, node),):
            signatures += (each.without_self() if bound else each for each in _accepted(node))
    symbol = Symbol(public_name(callee.symbol, evidence), callee.symbol.nodes)
    package = None if is_own(views[0].module.path) else _package(symbol, evidence)
    certainty = callee.receiver.certainty if callee.receiver else Certainty.EXACT
    return Target(symbol, package, views, signatures, callee.receiver, certainty)


def _constructor(callee: Class, evidence: Evidence) -> Target | None:
    if callee.certainty is not Certainty.EXACT:  # A subclass often has a constructor of its own.
        return None
    symbol = callee.symbol
    functions = [function for view in class_views(symbol) for function in _makers(view)]
    if not functions or not all(function and _is_readable(function) for function in functions):
        return None
    makers = [function for function in functions if function]
    signatures = [signature for maker in makers for signature in _signatures_of(maker)]
    library = library_class(symbol, evidence)
    is_inherited = library is not None and not is_own(makers[0].module.path)
    named = library if library and is_inherited else symbol
    package = _package(named, evidence) if is_inherited else None
    receiver = Instance(symbol, Certainty.EXACT)
    return Target(
        named,
        package,
        makers,
        signatures,
        receiver,
        Certainty.EXACT,
        _may_rewrite(symbol, makers[0]),
    )


def _makers(view: Node) -> list[Node | None]:
    """Return the nearest `__init__` and `__new__`, or the dataclass. `None` is an unread base."""
    for owner in view.lineage:
        names = [name for name in ("__init__", "__new__") if name in owner.definition.members]
        if names:
            return list(map(owner.member, names))
        if _DATACLASS in owner.definition.decorators:
            return [owner, *filter(None, [owner.member("__init__")])]  # It may have `init=False`.
        if None in owner.bases:
            return [None]
    return []


def _accepted(function: Node) -> tuple[Signature, ...]:
    """Return the signature that runs, or all overloads if only they are written down."""
    signatures = function.definition.signatures
    return signatures if "overload" in function.definition.decorators else signatures[:1]


def _is_readable(maker: Node) -> bool:
    definition = maker.definition
    is_known = bool(definition.signatures) or definition.kind == "class"
    return is_known and not definition.has_rival and not maker.module.path.startswith("typing")


def _signatures_of(maker: Node) -> list[Signature]:
    if maker.definition.kind == "class":
        return [_fields(maker)]
    return [signature.without_self() for signature in _accepted(maker)]


def _may_rewrite(symbol: Symbol, maker: Node) -> bool:
    """Return whether a metaclass or a class decorator may put another constructor in place."""
    metaclass = metaclass_of(symbol)
    if metaclass and (
        not metaclass.bases or any(_has_own_call(node) for node in metaclass.lineage)
    ):
        return True
    for owner in class_views(symbol)[0].lineage:
        if owner in (maker, maker.parent):
            break
        if metaclass or set(owner.definition.decorators) - {"final", "total_ordering"}:
            return True
    return False


def _has_own_call(metaclass: Node) -> bool:
    return "__call__" in metaclass.definition.members and metaclass.module.path != "builtins"


def _fields(node: Node) -> Signature:
    """Return the parameters of a dataclass. None is taken as required, since defaults vary."""
    names = (
        name
        for ancestor in reversed(node.lineage)
        for name, member in ancestor.definition.members.items()
        if member.is_annotated
    )
    fields = [Parameter(name, default="...") for name in dict.fromkeys(names)]
    if any(None in ancestor.bases for ancestor in node.lineage):
        fields += Parameter("args", "*"), Parameter("kw", "**")
    return Signature(tuple(fields))


def _package(symbol: Symbol, evidence: Evidence) -> PythonPackage | None:
    return evidence.package_of(symbol.name.rpartition(".")[0] or symbol.name)
