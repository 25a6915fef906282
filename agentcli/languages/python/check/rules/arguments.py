"""Decides whether a call is wrong, once its number of arguments is seen to fit no signature."""

from typing import NamedTuple

from agentcli.check.rules import Rules
from agentcli.languages.python.api.compiled_docs import own_python_inherits
from agentcli.languages.python.check.evidence import Evidence
from agentcli.languages.python.check.keywords import KeywordTracer
from agentcli.languages.python.check.proofs import Level
from agentcli.languages.python.check.targets import Target
from agentcli.languages.python.inference.values import Certainty


class UnfitCall(NamedTuple):
    target: Target
    tracer: KeywordTracer
    evidence: Evidence


RULES = Rules[UnfitCall, Level]()


@RULES.add(Level.NONE, "A decorator may change what it takes.")
def decorated_function(call: UnfitCall) -> bool:
    return call.target.is_wrapped or bool(call.tracer.decorators(call.target))


@RULES.add(Level.NONE, "Only a stub describes it.")
def only_a_stub(call: UnfitCall) -> bool:
    function = call.target.functions[0]
    if function.module.file.is_stub and not call.evidence.is_stdlib(function):
        return True
    return function.name == "__init__" and own_python_inherits(function)


@RULES.add(Level.NONE, "A subclass may take other arguments.")
def overridden_method(call: UnfitCall) -> bool:
    return call.target.certainty < Certainty.RETURNED or call.tracer.overrides(call.target) != []


@RULES.add(Level.NONE, "The method has no `self`, as in some interfaces.")
def method_without_self(call: UnfitCall) -> bool:
    definition = call.target.functions[0].definition
    if not (call.target.receiver and definition.signatures):
        return False
    first = definition.signatures[0].parameters[:1]
    has_self = any(
        each.is_starred or each.name.lstrip("_").startswith(("self", "cls")) for each in first
    )
    return not (has_self or "staticmethod" in definition.decorators)


@RULES.add(Level.PROVEN, "The function that runs cannot take these arguments.")
def fits_no_signature(call: UnfitCall) -> bool:
    return True
