"""The imports and the members that a piece of JavaScript or TypeScript uses."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING

from agentcli.check import components
from agentcli.check.documents import Document
from agentcli.check.scripts import script_suffix
from agentcli.languages.common.snippet import Snippet

if TYPE_CHECKING:
    from tree_sitter import Node

_MODULES = """
    (import_statement source: (string) @it) (export_statement source: (string) @it)
    (import_require_clause source: (string) @it)
    (call_expression function: (import) arguments: (arguments . (string) @it))
    (call_expression function: (identifier) arguments: (arguments . (string) @it .))
"""
_MEMBERS = """
    (member_expression property: (property_identifier) @it)
    (nested_type_identifier name: (type_identifier) @it)
"""
_TESTS = ("unary_expression", "binary_expression", "ternary_expression", "assignment_expression")


@dataclass
class Import:
    module: str
    node: Node  # the string that names the module
    names: list[Node] = field(default_factory=list)  # the exports that it takes by name
    default: Node | None = None
    bindings: dict[str, str] = field(default_factory=dict)  # full names, by the local ones


class Script(Snippet):
    @property
    def is_typed(self) -> bool:
        return "t" in self.suffix

    @cached_property
    def imports(self) -> list[Import]:
        strings = dict.fromkeys(self.find(_MODULES))
        return [self._import(node) for node in strings if self._names_module(node)]

    @cached_property
    def members(self) -> list[Node]:
        return list(self.find(_MEMBERS))

    @cached_property
    def bindings(self) -> dict[str, str]:
        return {local: name for each in self.imports for local, name in each.bindings.items()}

    @cached_property
    def guarded_members(self) -> set[str]:
        """The members that the code sets or tests for anywhere."""
        return {self.written(node) for node in self.members if self.is_guarded(node)}

    def at(self, position: int) -> Node | None:
        return self.tree.descendant_for_byte_range(position, position + 1)

    def full_name(self, member: Node) -> str:
        """Return "" unless the member is reached from an import by names alone."""
        first, *rest = self.written(member.parent)[:300].replace("?.", ".").split(".")
        is_plain = first in self.bindings and rest and all(map(str.isidentifier, rest))
        return ".".join([self.bindings[first], *rest]) if is_plain else ""

    def is_called(self, member: Node) -> bool:
        user = member.parent and member.parent.parent
        is_call = user and user.type in ("call_expression", "new_expression")
        return bool(is_call and user and not self.written(user)[:200].count("?.("))

    def is_guarded(self, node: Node) -> bool:
        """Return whether the code sets the name, tests for it, or is ready for a failure."""
        whole = node.parent
        user = whole and whole.parent
        if user and (user.type in _TESTS or user.type == "parenthesized_expression"):
            return user.child_by_field_name("right") != whole or user.type != _TESTS[-1]
        return node.type == "string" and any(each.type == "try_statement" for each in _around(node))

    def _names_module(self, string: Node) -> bool:
        call = string.parent.parent if string.parent and string.parent.type == "arguments" else None
        return not call or self.written(call.children[0]) in ("require", "import")

    def _import(self, string: Node) -> Import:
        found = Import(self.written(string)[1:-1], string)
        around = _around(string)
        holder = next(around)
        if holder.type == "arguments":
            outer = (
                each for each in around if each.type not in ("call_expression", "await_expression")
            )
            holder = next(outer)
            if holder.type == "variable_declarator":
                self._bind(found, holder.children[0])
            elif holder.type == "member_expression" and holder.parent:
                self._bind_member(found, holder, holder.parent)
        else:
            for child in holder.named_children:
                self._bind(found, child)
        return found

    def _bind(self, found: Import, node: Node) -> None:
        if node.type == "identifier":
            found.bindings[self.written(node)] = found.module
            if node.parent and node.parent.type == "import_clause":
                found.default = node
        elif node.type in ("import_specifier", "export_specifier", "pair_pattern"):
            self._take(found, node.named_children[0], node.named_children[-1])
        elif node.type == "shorthand_property_identifier_pattern":
            self._take(found, node, node)
        elif node.type.endswith(("_clause", "_imports", "_import", "object_pattern")):
            for child in node.named_children:
                self._bind(found, child)

    def _bind_member(self, found: Import, member: Node, holder: Node) -> None:
        """As in `const Cache = require("kit").Cache`."""
        local, export = holder.children[0], self.written(member.children[-1])
        if holder.type == "variable_declarator" and local.type == "identifier":
            found.bindings[self.written(local)] = f"{found.module}.{export}"

    def _take(self, found: Import, name: Node, local: Node) -> None:
        found.names.append(name)
        found.bindings[self.written(local)] = f"{found.module}.{self.written(name)}"


def script_of(document: Document, suffix: str = "") -> Script:
    """Parse a source file. Without a `suffix`, its own name or text says which language it is."""
    own = document.path.suffix.lower() if document.path else ""
    if document.is_component:
        own = components.suffix_of(document.text)
    is_usual = re.fullmatch(r"\.[cm]?[jt]sx?", own)
    suffix = suffix or (own if is_usual else script_suffix(document.text))
    return Script(document, document.blocks, suffix)


def _around(node: Node) -> Iterator[Node]:
    while parent := node.parent:
        yield (node := parent)
