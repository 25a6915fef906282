"""Lists the definitions of a source file, in any language that has a grammar."""

from __future__ import annotations

import re
from typing import TYPE_CHECKING

from msgspec import Struct

from agentcli.base.cache import Cache
from agentcli.base.grammars import syntax_tree, text_of

if TYPE_CHECKING:
    from tree_sitter import Node

FUNCTION = re.compile(
    r"(?:generator_)?(?:function|method|singleton_method|constructor|macro)"
    r"(?:_definition|_declaration|_item|_expression)?|arrow_function"
)
CONTAINER = re.compile(
    r"(?:abstract_)?(?:class|struct|enum|trait|interface|impl|record|union|type_alias|type)"
    r"(?:_definition|_declaration|_item|_specifier|_spec)|class"
)
_BINDINGS = {  # the fields that hold the name and the value
    "assignment": ("left", "right"),
    "assignment_expression": ("left", "right"),
    "const_item": ("name", "value"),
    "const_spec": ("name", "value"),
    "pair": ("key", "value"),
    "public_field_definition": ("name", "value"),
    "static_item": ("name", "value"),
    "variable_declarator": ("name", "value"),
}


class Definition(Struct, frozen=True, array_like=True):
    name: str
    owner: str  # the class that it is in, or ""
    kind: str  # "function", "class" or "value"
    first: int  # line, with the decorators and the comment above it
    line: int  # of its name
    last: int

    @property
    def title(self) -> str:
        return f"{self.owner}.{self.name}" if self.owner else self.name


def outline_of(name: str, text: str) -> list[Definition]:
    """Return the definitions in the order of the text. Those inside functions are left out."""
    cache, source = Cache("definitions-1"), text.encode(errors="replace")
    if (found := cache.load((name, source), list[Definition])) is None:
        cache.store((name, source), found := _read(syntax_tree(name, source)))
    return found


def _read(root: Node) -> list[Definition]:
    found, waiting = [], [(root, "")]
    while waiting:
        node, owner = waiting.pop()
        kind, name = _kind_and_name(node)
        if name and (kind != "value" or not owner):
            first, line = _first_line(node), node.start_point.row + 1
            found.append(Definition(name, owner, kind, first, line, node.end_point.row + 1))
        if kind == "class" or not name:
            waiting += ((child, name or owner) for child in reversed(node.named_children))
    return found


def _kind_and_name(node: Node) -> tuple[str, str]:
    if fields := _BINDINGS.get(node.type):
        name, value = map(node.child_by_field_name, fields)
        word = text_of(name).rpartition(".")[2]
        if value and FUNCTION.fullmatch(value.type):
            return "function", word if word.replace("$", "_").isidentifier() else ""
        is_constant = node.type != "pair" and text_of(name).isidentifier()
        is_import = text_of(value).startswith("require(")
        return "value", word if is_constant and not is_import else ""
    if FUNCTION.fullmatch(node.type):
        return "function", name_of(node)
    has_body = not node.type.endswith("_specifier") or node.child_by_field_name("body")
    return ("class", name_of(node)) if has_body and CONTAINER.fullmatch(node.type) else ("", "")


def name_of(node: Node) -> str:
    """C wraps a function's name in declarators, and Rust's `impl` has only a type."""
    inner = node
    while declarator := inner.child_by_field_name("declarator"):
        inner = declarator
    named = node.child_by_field_name("name") or (inner if inner is not node else None)
    written = text_of(named or node.child_by_field_name("type")).partition("<")[0]
    return written.rpartition("::")[2]


def _first_line(node: Node) -> int:
    while (
        node.parent and node.parent.parent and node.parent.start_point.row == node.start_point.row
    ):
        if node.parent.type == "block":
            break
        node = node.parent
    while (above := node.prev_named_sibling) and re.search(
        "comment|decorator|attribute_item", above.type
    ):
        if above.end_point.row < node.start_point.row - 1:
            break
        node = above
    return node.start_point.row + 1
