"""Matches the arguments of a call to the parameters of a signature."""

from typing import NamedTuple

from msgspec import Struct

from agentcli.languages.python.api.signature import Parameter, Signature
from agentcli.languages.python.inference.values import Value


class Argument(NamedTuple):
    value: Value
    literal: str = ""  # its `repr`, if it is a constant


class Arguments(Struct):
    positional: list[Argument] = []  # those before any `*`
    keywords: dict[str, Argument] = {}
    has_unpacking: bool = False  # `*` or `**` may give more


class Match(Struct):
    """How a call fits one signature."""

    pairs: list[tuple[Parameter, Argument]] = []
    unknown_keywords: list[str] = []
    extra_keywords: list[str] = []  # that go into `**kwargs`
    fault: str = ""  # about the number of arguments


def match(signature: Signature, arguments: Arguments) -> Match:
    result, parameters = Match(), signature.parameters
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
    lacking = [each.name for each in parameters if each.name not in given and each.is_required]
    if lacking and not (arguments.has_unpacking or result.fault):
        result.fault = f"No argument for {', '.join(f'`{name}`' for name in lacking)}"
    return result
