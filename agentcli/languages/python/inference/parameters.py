"""Matches the arguments of a call to the parameters of a signature."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from typing import Literal, NamedTuple

from agentcli.languages.python.api.outline import Signature
from agentcli.languages.python.inference.values import Value

_PARAMETER = re.compile(r"(\**)(\w*)(?:: (.*?)(?:( = ).*)?|(=).*)?", re.DOTALL)

Kind = Literal["positional", "either", "keyword", "*", "**"]


class Parameter(NamedTuple):
    name: str
    kind: Kind
    annotation: str
    is_required: bool


class Argument(NamedTuple):
    value: Value
    literal: str = ""  # its `repr`, if it is a constant


@dataclass
class Arguments:
    positional: list[Argument] = field(default_factory=list)  # those before any `*`
    keywords: dict[str, Argument] = field(default_factory=dict)
    has_unpacking: bool = False  # `*` or `**` may give more


@dataclass
class Match:
    """How a call fits one signature."""

    pairs: list[tuple[Parameter, Argument]] = field(default_factory=list)
    unknown_keywords: list[str] = field(default_factory=list)
    extra_keywords: list[str] = field(default_factory=list)  # that go into `**kwargs`
    fault: str = ""  # about the number of arguments


def parameters_of(signature: Signature, is_bound: bool) -> tuple[Parameter, ...]:
    """Return the parameters that a caller sees. A bound method's first one is already given."""
    parameters = _read(tuple(signature.parameters))
    return parameters[1:] if is_bound and parameters and parameters[0].kind != "*" else parameters


def match(parameters: Sequence[Parameter], arguments: Arguments) -> Match:
    result = Match()
    places = [parameter for parameter in parameters if parameter.kind in ("positional", "either")]
    result.pairs += zip(places, arguments.positional, strict=False)
    given = {parameter.name for parameter, _ in result.pairs}
    kinds = {parameter.kind for parameter in parameters}
    if len(arguments.positional) > len(places) and "*" not in kinds:
        count = len(arguments.positional)
        result.fault = f"Too many positional arguments ({count} for {len(places)})"
    named = {
        parameter.name: parameter
        for parameter in parameters
        if parameter.kind in ("either", "keyword")
    }
    for name, argument in arguments.keywords.items():
        if name not in named:
            (result.extra_keywords if "**" in kinds else result.unknown_keywords).append(name)
        elif name in given:
            result.fault = f"Two values for `{name}`"
        else:
            result.pairs.append((named[name], argument))
            given.add(name)
    lacking = [name for name, _, _, is_required in parameters if is_required and name not in given]
    if lacking and not (arguments.has_unpacking or result.fault):
        result.fault = f"No argument for {', '.join(f'`{name}`' for name in lacking)}"
    return result


@lru_cache(maxsize=4096)
def _read(written: tuple[str, ...]) -> tuple[Parameter, ...]:
    parameters = []
    kind: Kind = "positional" if "/" in written else "either"
    for text in written:
        parts = _PARAMETER.fullmatch(text)
        if not parts:  # the `/`
            kind = "either"
            continue
        stars, name, annotation = parts[1], parts[2], parts[3] or ""
        if not stars:
            parameters.append(Parameter(name, kind, annotation, not (parts[4] or parts[5])))
        elif name:
            parameters.append(Parameter(name, "*" if stars == "*" else "**", annotation, False))
        kind = "keyword" if stars else kind
    return tuple(parameters)
