"""Inlines an old function that only called its successor, such as `new(kind="a", value=value)`."""

import ast
from collections.abc import Sequence
from typing import NamedTuple

from msgspec import Struct, structs

from agentcli.check.fix import Argument
from agentcli.languages.python.api.signature import Parameter, Signature


class Forward(Struct):
    """The call that an old function made. In it, a plain name is one of the old parameters."""

    old: Signature  # without `self`
    new: Signature | None  # its successor's, if that can be read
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


def new_arguments(
    forward: Forward, count: int, keywords: Sequence[str]
) -> tuple[Argument, ...] | None:
    """Rewrite a call that has `count` positional arguments, and then these keywords.

    Return `None` if there is no exact rewrite that keeps the caller's arguments in their order.
    """
    try:
        slots = _slots(forward, count, keywords)
    except (TypeError, ValueError, SyntaxError):
        return None  # The call does not fit, or a default is no literal.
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
    named = forward.old.named
    required = [parameter for parameter in named if parameter.is_required]
    for passed in (required, named):
        keywords = [parameter.name for parameter in passed if parameter.kind == "keyword"]
        shape = len(passed) - len(keywords), keywords
        if new_arguments(forward, *shape) != unchanged_arguments(*shape):
            return False
    return True


def _slots(forward: Forward, count: int, keywords: Sequence[str]) -> list[_Slot]:
    """Return the arguments that the successor got, without those that equal its own defaults."""
    positional, by_keyword = _passed_on(forward, count, keywords)
    # If the successor cannot be read, only the optional parameters are taken to keep their names.
    signature = forward.new or Signature(tuple(map(_unnamed_if_required, forward.old.parameters)))
    new = signature.by_name
    positions = {name: index for index, name in enumerate(signature.places)}
    names = signature.places + [""] * len(positional)
    slots = []
    for position, name, value in (
        *((index, names[index], value) for index, value in enumerate(positional)),
        *((positions.get(name), name, value) for name, value in by_keyword.items()),
    ):
        if isinstance(value, _Omitted):
            is_dropped = name not in new and not any(each.is_starred for each in new.values())
            if is_dropped or (name in new and new[name].default == value.default):
                continue
            ast.literal_eval(value.default)  # Any other default means nothing in the caller's code.
        is_unnamed = name in new and new[name].kind == "positional"
        slots.append(_Slot(position, "" if is_unnamed and name not in by_keyword else name, value))
    return slots


def _passed_on(
    forward: Forward, count: int, keywords: Sequence[str]
) -> tuple[list[_Value], dict[str, _Value]]:
    """Return the positional and the keyword arguments that the old function passed on."""
    indexes = {keyword: index for index, keyword in enumerate(keywords, count)}
    given = forward.old.bind(range(count), indexes)

    def value_of(node: ast.expr) -> _Value:
        if not isinstance(node, ast.Name):
            return ast.unparse(node)
        value: _Value = given.get(node.id, _Omitted(forward.old.by_name[node.id].default))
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
    if parameter.is_required and parameter.kind == "either":
        return structs.replace(parameter, kind="positional")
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


def is_literal(text: str) -> bool:
    try:
        ast.literal_eval(text)
    except (ValueError, SyntaxError, TypeError):
        return False
    return True
