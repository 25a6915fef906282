"""Inlines an old function that only called its successor, such as `new(kind="a", value=value)`."""

import ast
from collections.abc import Iterator, Sequence
from inspect import Parameter, Signature
from typing import NamedTuple

from msgspec import Struct

from agentcli.check.findings import Argument

_STARRED = (Parameter.VAR_POSITIONAL, Parameter.VAR_KEYWORD)


class Forward(Struct):
    """The call that an old function made. In it, a plain name is one of the old parameters."""

    parameters: list[str]  # of the old function, without `self`
    new_parameters: list[str] | None  # of its successor, if they can be read
    call: str
    modules: dict[str, str]  # for each full name in the call, the module to import


class _Omitted(NamedTuple):
    default: str


# The index of one of the caller's arguments, a constant's text, or a parameter that was left out
_Value = int | str | _Omitted


class _Slot(NamedTuple):
    """One argument of the new call."""

    position: int | None  # `None` if it can only be passed by keyword
    keyword: str  # empty if it can only be passed by position
    value: _Value


def signature_of(parameters: Sequence[str]) -> Signature:
    """Return the signature with these parameters. Its defaults are text, and it has no types."""
    function = ast.parse(f"def f({', '.join(parameters)}): ...").body[0]
    assert isinstance(function, ast.FunctionDef)
    return Signature(list(_parameters(function.args)), __validate_parameters__=False)


def new_arguments(
    forward: Forward, count: int, keywords: Sequence[str]
) -> tuple[Argument, ...] | None:
    """Rewrite a call that has `count` positional arguments, and then these keywords.

    Return `None` if there is no exact rewrite that keeps the caller's arguments in their order.
    """
    try:
        slots = _slots(forward, count, keywords)
    except (
        TypeError,
        ValueError,
        SyntaxError,
    ):  # The call does not fit, or a default is no literal.
        return None
    by_position = {slot.position: slot for slot in slots}
    leading: list[_Slot] = []
    while len(leading) in by_position:
        leading.append(by_position[len(leading)])
    while leading and leading[-1].keyword and leading[-1].value not in range(count):
        leading.pop()
    for length in range(len(leading), -1, -1):
        named = _in_written_order([slot for slot in slots if slot not in leading[:length]])
        ordered = [slot._replace(keyword="") for slot in leading[:length]] + named
        given = [slot.value for slot in ordered if isinstance(slot.value, int)]
        if all(slot.keyword for slot in named) and given == list(range(count + len(keywords))):
            return tuple(_argument(slot, forward) for slot in ordered)
    return None


def unchanged_arguments(count: int, keywords: Sequence[str]) -> tuple[Argument, ...]:
    return *[Argument()] * count, *map(Argument, keywords)


def is_plain(forward: Forward) -> bool:
    """Return whether the successor can stand in for the old function, however that is called."""
    parameters = signature_of(forward.parameters).parameters.values()
    named = [parameter for parameter in parameters if parameter.kind not in _STARRED]
    required = [parameter for parameter in named if parameter.default is parameter.empty]
    for passed in (required, named):
        keywords = [
            parameter.name for parameter in passed if parameter.kind is parameter.KEYWORD_ONLY
        ]
        shape = len(passed) - len(keywords), keywords
        if new_arguments(forward, *shape) != unchanged_arguments(*shape):
            return False
    return True


def _slots(forward: Forward, count: int, keywords: Sequence[str]) -> list[_Slot]:
    """Return the arguments that the successor got, without those that equal its own defaults."""
    old = signature_of(forward.parameters)
    positional, by_keyword = _passed_on(forward, old, count, keywords)
    if forward.new_parameters is None:  # Then only the optional ones are taken to keep their names.
        new = {name: _unnamed_if_required(parameter) for name, parameter in old.parameters.items()}
    else:
        new = dict(signature_of(forward.new_parameters).parameters)
    in_order = [
        parameter for parameter in new.values() if parameter.kind <= parameter.POSITIONAL_OR_KEYWORD
    ]
    positions = {parameter.name: index for index, parameter in enumerate(in_order)}
    names = [parameter.name for parameter in in_order] + [""] * len(positional)
    slots = []
    for position, name, value in (
        *((index, names[index], value) for index, value in enumerate(positional)),
        *((positions.get(name), name, value) for name, value in by_keyword.items()),
    ):
        if isinstance(value, _Omitted):
            is_dropped = name not in new and all(
                parameter.kind not in _STARRED for parameter in new.values()
            )
            if is_dropped or (name in new and new[name].default == value.default):
                continue
            ast.literal_eval(value.default)  # Any other default means nothing in the caller's code.
        is_unnamed = name in new and new[name].kind is Parameter.POSITIONAL_ONLY
        slots.append(_Slot(position, "" if is_unnamed and name not in by_keyword else name, value))
    return slots


def _passed_on(
    forward: Forward, old: Signature, count: int, keywords: Sequence[str]
) -> tuple[list[_Value], dict[str, _Value]]:
    """Return the positional and the keyword arguments that the old function passed on."""
    indexes = {keyword: index for index, keyword in enumerate(keywords, count)}
    given = old.bind(*range(count), **indexes).arguments

    def value_of(node: ast.expr) -> _Value:
        if not isinstance(node, ast.Name):
            return ast.unparse(node)
        value: _Value = given.get(node.id, _Omitted(old.parameters[node.id].default))
        return value

    call = ast.parse(forward.call, mode="eval").body
    assert isinstance(call, ast.Call)
    positional: list[_Value] = []
    by_keyword: dict[str, _Value] = {}
    for argument in call.args:
        is_starred = isinstance(argument, ast.Starred)
        positional += (
            given.get(ast.unparse(argument)[1:], ()) if is_starred else [value_of(argument)]
        )
    for keyword in call.keywords:
        if keyword.arg:
            by_keyword[keyword.arg] = value_of(keyword.value)
        elif by_keyword.keys() & (rest := given.get(ast.unparse(keyword.value), {})):
            raise TypeError("A keyword is passed twice.")
        else:
            by_keyword |= rest
    return positional, by_keyword


def _unnamed_if_required(parameter: Parameter) -> Parameter:
    is_required = parameter.default is parameter.empty
    if is_required and parameter.kind is parameter.POSITIONAL_OR_KEYWORD:
        return parameter.replace(kind=parameter.POSITIONAL_ONLY)
    return parameter


def _in_written_order(slots: list[_Slot]) -> list[_Slot]:
    """Sort the caller's arguments, and leave the constants where they are."""
    given = {slot.value: slot for slot in slots if isinstance(slot.value, int)}
    indexes = iter(sorted(given))
    return [given[next(indexes)] if isinstance(slot.value, int) else slot for slot in slots]


def _argument(slot: _Slot, forward: Forward) -> Argument:
    if isinstance(slot.value, int):
        return Argument(slot.keyword)
    constant = slot.value.default if isinstance(slot.value, _Omitted) else slot.value
    return Argument(slot.keyword, constant, forward.modules.get(constant, ""))


def _parameters(arguments: ast.arguments) -> Iterator[Parameter]:
    def text(default: ast.expr | None) -> object:
        return ast.unparse(default) if default else Parameter.empty

    positional = [*arguments.posonlyargs, *arguments.args]
    defaults = [*[None] * (len(positional) - len(arguments.defaults)), *arguments.defaults]
    for node, default in zip(positional, defaults, strict=True):
        is_unnamed = node in arguments.posonlyargs
        kind = Parameter.POSITIONAL_ONLY if is_unnamed else Parameter.POSITIONAL_OR_KEYWORD
        yield Parameter(node.arg, kind, default=text(default))
    if arguments.vararg:
        yield Parameter(arguments.vararg.arg, Parameter.VAR_POSITIONAL)
    for node, default in zip(arguments.kwonlyargs, arguments.kw_defaults, strict=True):
        yield Parameter(node.arg, Parameter.KEYWORD_ONLY, default=text(default))
    if arguments.kwarg:
        yield Parameter(arguments.kwarg.arg, Parameter.VAR_KEYWORD)


def is_literal(text: str) -> bool:
    try:
        ast.literal_eval(text)
    except (ValueError, SyntaxError, TypeError):
        return False
    return True
