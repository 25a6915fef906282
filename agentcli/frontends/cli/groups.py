"""Lets a command take a group of options as one parameter. Typer knows only single ones."""

import inspect
from collections.abc import Callable, Iterator
from functools import wraps
from typing import Any


def with_groups(command: Callable[..., object]) -> Callable[..., object]:
    """Return the command with each `NamedTuple` parameter spread out into its fields."""

    @wraps(command)
    def run(**values: Any) -> object:
        return _call(command, values)

    parameters = list(_single_parameters(command))
    run.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
    run.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
    return run


def _single_parameters(function: Callable[..., object]) -> Iterator[inspect.Parameter]:
    for parameter in _parameters(function):
        if _is_group(parameter):
            yield from _single_parameters(parameter.annotation)
        else:
            yield parameter.replace(kind=parameter.KEYWORD_ONLY)


def _call(function: Callable[..., object], values: dict[str, Any]) -> object:
    """Call the function, rebuilding each option group from the single values."""
    arguments = {
        parameter.name: (
            _call(parameter.annotation, values) if _is_group(parameter) else values[parameter.name]
        )
        for parameter in _parameters(function)
    }
    return function(**arguments)


def _parameters(function: Callable[..., object]) -> Iterator[inspect.Parameter]:
    return iter(inspect.signature(function, eval_str=True).parameters.values())


def _is_group(parameter: inspect.Parameter) -> bool:
    return isinstance(parameter.annotation, type) and issubclass(parameter.annotation, tuple)
