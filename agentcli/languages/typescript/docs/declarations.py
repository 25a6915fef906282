"""Lists what a file of typings or JavaScript declares, with its comments."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING

from agentcli.base.grammars import syntax_tree, text_of
from agentcli.base.text import one_line

if TYPE_CHECKING:
    from tree_sitter import Node

MAX_DEPTH = 12
MAX_SIGNATURE = 400
_WRAPPERS = frozenset(
    """
    ambient_declaration export_statement expression_statement lexical_declaration
    variable_declaration
    """.split()
)
_DECLARATIONS = frozenset(
    """
    abstract_class_declaration abstract_method_signature class_declaration enum_assignment
    enum_declaration function_declaration function_signature interface_declaration internal_module
    method_definition method_signature module property_signature public_field_definition
    type_alias_declaration variable_declarator
    """.split()
)


@dataclass(frozen=True)
class Declaration:
    path: tuple[str, ...]  # the names around it, and its own
    signature: str
    comment: str
    line: int

    @property
    def deprecation(self) -> str:
        notice = re.search(r"@deprecated\s*(.*)", self.comment)
        return notice[1] or "Deprecated." if notice else ""


def declarations(name: str, text: str) -> Iterator[Declaration]:
    return _members(syntax_tree(name, text.encode(errors="replace")), ())


def _members(body: Node, path: tuple[str, ...]) -> Iterator[Declaration]:
    comment = ""
    for statement in body.named_children if len(path) < MAX_DEPTH else ():
        if statement.type == "comment":
            comment = text_of(statement)
            continue
        for node in _unwrapped(statement):
            name = text_of(node.child_by_field_name("name")).strip("'\"")
            inner = node.child_by_field_name("body") or node.child_by_field_name("value")
            has_body = inner and inner.type.endswith(("_body", "_block", "object_type"))
            end = (inner.start_byte if inner and has_body else node.end_byte) - statement.start_byte
            head = (statement.text or b"")[: min(end, 10 * MAX_SIGNATURE)].decode(errors="replace")
            if name and not (name.startswith(("#", "[")) or head.startswith("private ")):
                signature = one_line(_on_one_line(head), MAX_SIGNATURE)
                line = node.start_point.row + 1
                yield Declaration((*path, name), signature, _plain(comment), line)
                if inner and has_body and not node.type.startswith(("function", "method")):
                    yield from _members(inner, (*path, name))
        comment = ""


def _unwrapped(node: Node) -> Iterator[Node]:
    if node.type in _DECLARATIONS:
        yield node
    for child in node.named_children if node.type in _WRAPPERS else ():
        yield from _unwrapped(child)


def _on_one_line(head: str) -> str:
    head = " ".join(re.sub(r"(?s)/\*.*?\*/", "", head).split())
    return re.sub(r",? \)", ")", head.replace("( ", "(")).rstrip(" =;")


def _plain(comment: str) -> str:
    if not comment.startswith("/**"):
        return ""
    return re.sub(r"(?m)^[ \t]*\* ?", "", comment[3:-2]).strip()
