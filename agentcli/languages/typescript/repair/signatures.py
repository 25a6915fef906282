"""Reads the parameters of a package's functions from its typings, or else from its code."""

from __future__ import annotations

import re
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from itertools import islice
from typing import TYPE_CHECKING, NamedTuple

from agentcli.base.grammars import captures, syntax_tree, text_of
from agentcli.languages.common.files import source_text
from agentcli.languages.typescript.packages import SCRIPTS, TYPINGS, NodePackage

if TYPE_CHECKING:
    from tree_sitter import Node

MAX_FILES = 2000
MAX_SIGNATURES = 30
DEFAULT = "default"  # the name of a function that is the module itself, or its default export
_FUNCTION = re.compile(r"cb|done|fn|func|\w*(?:[cC]allback|[hH]andler|[lL]istener|Fn)|\.{3}\w+")
_FUNCTION_TYPE = re.compile(r"=>|(?:Function|Fn|Callback|Handler|Listener)\b")
_OPTIONS = re.compile(r"opts?|options?|config|params|settings|args?|\{.*", re.DOTALL)
_RENUMBERED = re.compile(r"(?:_|\$\d+)$")  # by a bundler, or to free the name


class Parameter(NamedTuple):
    name: str
    type: str  # or "" in plain JavaScript
    is_optional: bool

    @property
    def takes_function(self) -> bool:
        # An object's type may list functions too.
        outer = self.type.partition("{")[0].partition("<")[0]
        return bool(_FUNCTION.fullmatch(self.name) or _FUNCTION_TYPE.search(outer))

    @property
    def takes_options(self) -> bool:
        return bool(_OPTIONS.fullmatch(self.name))


@dataclass(frozen=True)
class Signature:
    parameters: tuple[Parameter, ...]
    gives_promise: bool

    def __str__(self) -> str:
        return (
            f"({', '.join(it.name if it.name.isidentifier() else '...' for it in self.parameters)})"
        )

    def takes(self, count: int) -> bool:
        return sum(not it.is_optional for it in self.parameters) <= count <= len(self.parameters)


def signatures_of(package: NodePackage, names: Collection[str]) -> list[Signature]:
    """Return those of the functions, methods and classes with one of these names."""
    for endings in (TYPINGS, SCRIPTS):
        found = (
            signature
            for file in islice(package.files(endings), MAX_FILES)
            for signature in _signatures_in(file.name, source_text(file), names)
        )
        if signatures := list(dict.fromkeys(islice(found, MAX_SIGNATURES))):
            return signatures
    return []


def _signatures_in(file: str, text: str, names: Collection[str]) -> Iterator[Signature]:
    if not any(name in text or (name == DEFAULT and "exports" in text) for name in names):
        return
    tree = syntax_tree(file, text.encode(errors="replace"))
    for parameters in captures(file, "(formal_parameters) @it", tree):
        if (function := parameters.parent) and _name_of(function) in names:
            result = text_of(function.child_by_field_name("return_type"))
            is_async = any(child.type == "async" for child in function.children)
            listed = (it for it in parameters.named_children if it.type != "comment")
            yield Signature(
                tuple(it for it in map(_parameter, listed) if it.name != "this"),
                is_async or bool(re.match(r":?\s*Promise\b", result)),
            )


def _name_of(function: Node) -> str:
    """The name may be its own, its class's, or that of whatever holds it."""
    node: Node | None = function
    while node and node.type not in ("formal_parameters", "statement_block", "arguments"):
        named = node.child_by_field_name("name") or node.child_by_field_name("left")
        name = text_of(named).rpartition(".")[2]
        if name and name != "constructor":
            return DEFAULT if name == "exports" else _RENUMBERED.sub("", name)
        if node.type == "export_statement":
            return DEFAULT
        node = node.parent
    return ""


def _parameter(node: Node) -> Parameter:
    name = text_of(node.child_by_field_name("pattern"))
    has_default = node.child_by_field_name("value") is not None
    kind = text_of(node.child_by_field_name("type")).lstrip(": ")
    # Plain JavaScript does not say which arguments may be left out.
    return Parameter(name, kind, has_default or node.type == "optional_parameter" or not kind)
