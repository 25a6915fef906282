"""The parameters and the result of a Python function."""

from __future__ import annotations

import inspect
from collections.abc import Mapping, Sequence
from typing import Any, Literal

from msgspec import Struct, structs

ParameterKind = Literal["positional", "either", "*", "keyword", "**"]

_INSPECT_KINDS = {
    "positional": inspect.Parameter.POSITIONAL_ONLY,
    "either": inspect.Parameter.POSITIONAL_OR_KEYWORD,
    "*": inspect.Parameter.VAR_POSITIONAL,
    "keyword": inspect.Parameter.KEYWORD_ONLY,
    "**": inspect.Parameter.VAR_KEYWORD,
}


class Parameter(Struct, frozen=True, array_like=True, omit_defaults=True, gc=False):
    """Its annotation and its default are source text, and empty if it has none."""

    name: str
    kind: ParameterKind = "either"
    annotation: str = ""
    default: str = ""

    @property
    def is_starred(self) -> bool:
        return self.kind in ("*", "**")

    @property
    def is_required(self) -> bool:
        return not (self.default or self.is_starred)

    @property
    def starred_name(self) -> str:
        """Return `name`, `*name` or `**name`."""
        return self.kind + self.name if self.is_starred else self.name

    def __str__(self) -> str:
        if self.annotation:
            return f"{self.starred_name}: {self.annotation}{self.default and f' = {self.default}'}"
        return self.starred_name + (self.default and f"={self.default}")


class Signature(Struct, frozen=True, array_like=True, omit_defaults=True, gc=False):
    parameters: tuple[Parameter, ...] = ()
    returns: str = ""  # the annotation, as source text

    @property
    def by_name(self) -> dict[str, Parameter]:
        return {parameter.name: parameter for parameter in self.parameters}

    @property
    def named(self) -> list[Parameter]:
        """Return the parameters other than `*args` and `**kwargs`."""
        return [parameter for parameter in self.parameters if not parameter.is_starred]

    @property
    def places(self) -> list[str]:
        """Return the names of the parameters that can be passed by position."""
        return [each.name for each in self.parameters if each.kind in ("positional", "either")]

    @property
    def keywords(self) -> list[str]:
        """Return the names of the parameters that can be passed by keyword."""
        return [each.name for each in self.parameters if each.kind in ("either", "keyword")]

    @property
    def takes_any_positional(self) -> bool:
        return any(parameter.kind == "*" for parameter in self.parameters)

    @property
    def takes_any_keyword(self) -> bool:
        return any(parameter.kind == "**" for parameter in self.parameters)

    @property
    def is_opaque(self) -> bool:
        """Whether it says no more than `*args` and `**kwargs`."""
        return bool(self.parameters) and not self.named

    def takes_positional(self, count: int) -> bool:
        """Return whether a call may pass `count` positional arguments."""
        return count <= len(self.places) or self.takes_any_positional

    def without_self(self) -> Signature:
        """Return what the caller of a method sees, since its first argument is already given."""
        return Signature(self.parameters[1:], self.returns) if self.places else self

    def with_self(self) -> Signature:
        return Signature((Parameter("self"), *self.parameters), self.returns)

    def without_types(self) -> Signature:
        return Signature(tuple(structs.replace(each, annotation="") for each in self.parameters))

    def bind(self, positional: Sequence[object], keywords: Mapping[str, object]) -> dict[str, Any]:
        """Return the arguments of a call by parameter. Raise `TypeError` if they do not fit."""
        parameters = [
            inspect.Parameter(
                each.name,
                _INSPECT_KINDS[each.kind],
                default=each.default or inspect.Parameter.empty,
            )
            for each in self.parameters
        ]
        # Old code may break rules that Python has made since.
        signature = inspect.Signature(parameters, __validate_parameters__=False)
        return signature.bind(*positional, **keywords).arguments

    def __str__(self) -> str:
        """Return it as it is written after a function's name."""
        written = list(map(str, self.parameters))
        kinds = [parameter.kind for parameter in self.parameters]
        if "keyword" in kinds and "*" not in kinds:
            written.insert(kinds.index("keyword"), "*")
        if "positional" in kinds:
            written.insert(kinds.count("positional"), "/")
        return f"({', '.join(written)}){self.returns and f' -> {self.returns}'}"
