"""What an expression may stand for. `None` means that it is not known."""

from __future__ import annotations

from collections.abc import Iterable
from enum import Enum, IntEnum, auto
from typing import Literal, NamedTuple, TypeAlias

from agentcli.languages.python.api.api import Symbol


class Certainty(IntEnum):
    """How sure it is that a value has exactly the class that we think."""

    GUESSED = auto()  # from the name of a parameter, such as `df`
    DECLARED = auto()  # from an annotation or a test, which any subclass also fits
    RETURNED = auto()  # A library made it, so any subclass is that library's or the project's.
    EXACT = auto()  # a literal, or a call of the class


class Marker(Enum):
    NONE = auto()  # `None`, which says nothing about the other values of a variable
    FLAG = auto()  # derived from a version or the platform, so that testing it is a guard
    ABSENT = auto()  # imported from a package that exists nowhere within reach
    OWN = auto()  # one of the program's own functions, of which nothing more is needed


class Module(NamedTuple):
    symbol: Symbol


class Class(NamedTuple):
    symbol: Symbol
    certainty: Certainty = Certainty.EXACT


class Instance(NamedTuple):
    symbol: Symbol  # of its class
    certainty: Certainty
    arguments: tuple[Value, ...] = ()  # of a generic class
    is_fixed: bool = False  # a tuple that has one argument for each item


class Function(NamedTuple):
    symbol: Symbol
    receiver: Instance | Class | None = None  # what a method was taken from


class Pending(NamedTuple):
    """A coroutine or a context manager, which gives `result` to `await` or to `with`."""

    until: Literal["await", "with"]
    result: Value


class TypeVariable(NamedTuple):
    name: str


Value: TypeAlias = Module | Class | Instance | Function | Pending | TypeVariable | Marker | None


def join(values: Iterable[Value]) -> Value:
    """Return what is known of an expression that may be any of these values."""
    joined: Value = Marker.NONE
    for value in values:
        if joined is Marker.NONE or (joined is Marker.ABSENT and value is not Marker.NONE):
            joined = value
        elif value is not joined and value is not Marker.NONE and value is not Marker.ABSENT:
            joined = _join_two(joined, value)
    return joined


def at_most(certainty: Certainty, value: Value) -> Value:
    """Return the value, with no more than this certainty."""
    if isinstance(value, Instance) and value.certainty > certainty:
        arguments = tuple(at_most(certainty, argument) for argument in value.arguments)
        return Instance(value.symbol, certainty, arguments, value.is_fixed)
    return value


def derived(receiver: Instance | Class | None) -> Certainty:
    """Return the most certainty that a value can have which comes out of `receiver`."""
    if receiver is None:
        return Certainty.RETURNED
    certainty = receiver.certainty
    if isinstance(receiver, Instance):  # Any subclass of `list[Row]` still holds rows.
        items = (item for item in receiver.arguments if isinstance(item, Instance))
        certainty = max([certainty, *(item.certainty for item in items)])
    return min(certainty, Certainty.RETURNED)


def _join_two(one: Value, other: Value) -> Value:
    if Marker.FLAG in (one, other):
        return Marker.FLAG
    if isinstance(one, Instance) and isinstance(other, Instance):
        if one.symbol.main is not other.symbol.main:
            return None
        certainty = min(one.certainty, other.certainty)
        if (len(one.arguments), one.is_fixed) != (len(other.arguments), other.is_fixed):
            return Instance(one.symbol, certainty)
        arguments = tuple(map(join, zip(one.arguments, other.arguments, strict=True)))
        return Instance(one.symbol, certainty, arguments, one.is_fixed)
    if isinstance(one, Module | Class) and isinstance(other, Module | Class):
        return one if one.symbol.main is other.symbol.main else None
    return one if type(one) is type(other) and one == other else None
