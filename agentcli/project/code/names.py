"""Lists the names that a source file declares for others to use, with the fields of its classes."""

from __future__ import annotations

import re
from collections.abc import Iterator
from functools import lru_cache
from typing import TYPE_CHECKING, NamedTuple

from agentcli.base.grammars import GRAMMARS, syntax_tree, text_of
from agentcli.project.code.outline import CONTAINER, FUNCTION, name_of

if TYPE_CHECKING:
    from tree_sitter import Node

_NAME_FIELDS = ("name", "declarator", "left", "key")
_DECLARES = re.compile(
    r".*(?:definition|declaration|declarator|signature|_item|_spec|_elem|assignment|variant|constant)"
    r"|class|method|module"
)
_HERITAGE = re.compile(r"argument_list|.*heritage|extends.*|super.*|base_.*")
_SELVES = ("self", "this")


class Declared(NamedTuple):
    name: str
    owner: str  # the class that it is a member of, or ""
    inherits: bool  # That class has a base.
    is_imported_by_path: bool  # So its users must change when it moves to another file.


@lru_cache(maxsize=64)
def declared_in(file_name: str, text: str) -> set[Declared]:
    is_script = GRAMMARS["." + file_name.rpartition(".")[2].lower()][0] == "typescript"
    found = set()
    for leaf in leaves_of(syntax_tree(file_name, text.encode(errors="replace"))):
        if is_declaration(leaf):
            owner = _owner(leaf)
            inherits = (
                any(_HERITAGE.fullmatch(it.type) for it in owner.children) if owner else False
            )
            name = name_of(owner) if owner else ""
            found.add(Declared(text_of(leaf), name, inherits, is_script and not owner))
    return found


def leaves_of(tree: Node) -> Iterator[Node]:
    """Yield the names in a tree, in order."""
    waiting = [tree]
    while waiting:
        node = waiting.pop()
        if "identifier" in node.type or node.type in ("name", "constant"):
            yield from [] if node.child_count else [node]
        waiting += reversed(node.named_children)


def is_declaration(leaf: Node) -> bool:
    """A local variable does not count, but `self.name = ...` in a method does."""
    if not (parent := leaf.parent):
        return False
    dot = leaf.prev_sibling
    if dot and dot.type == "." and text_of(dot.prev_sibling) in _SELVES and parent.parent:
        is_plain = "assignment" in parent.parent.type and "augmented" not in parent.parent.type
        return is_plain and parent.parent.child_by_field_name("left") == parent
    if any(
        "accessibility" in it.type for it in parent.children[:1]
    ):  # `private name` as a parameter
        return parent.child_by_field_name("pattern") == leaf
    is_named = any(parent.child_by_field_name(field) == leaf for field in _NAME_FIELDS)
    declares = (is_named and _DECLARES.fullmatch(parent.type)) or parent.type == "enum_body"
    return bool(declares) and not any("parameter" in it.type or _is_body(it) for it in _above(leaf))


def _owner(leaf: Node) -> Node | None:
    classes = (node for node in _above(leaf) if CONTAINER.fullmatch(node.type))
    return next((it for it in classes if it != leaf.parent and name_of(it)), None)


def _is_body(node: Node) -> bool:
    function = node.parent
    is_function = function is not None and FUNCTION.fullmatch(function.type)
    return bool(function and is_function and function.child_by_field_name("body") == node)


def _above(node: Node) -> Iterator[Node]:
    while parent := node.parent:
        yield (node := parent)
