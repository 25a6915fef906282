"""Flattens a `use` declaration into its paths."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING

from agentcli.base.grammars import text_of

if TYPE_CHECKING:
    from tree_sitter import Node

MAX_NESTING = 30


@dataclass(frozen=True)
class Use:
    parts: tuple[Node, ...]
    name: str  # that it is known by, or "*"

    @property
    def path(self) -> tuple[str, ...]:
        return tuple(map(name_of, self.parts))


def uses_in(node: Node | None, before: tuple[Node, ...] = ()) -> Iterator[Use]:
    if not node or len(before) > MAX_NESTING or "comment" in node.type:
        return
    if node.type in ("use_list", "scoped_use_list"):
        inner = node.child_by_field_name("list") or node
        for child in inner.named_children:
            yield from uses_in(child, before + _parts(node.child_by_field_name("path")))
    elif node.type == "use_wildcard":
        yield Use(before + _parts(next(iter(node.named_children), None)), "*")
    else:
        parts = before + _parts(node.child_by_field_name("path") if "_as_" in node.type else node)
        parts = parts[:-1] if parts[1:] and parts[-1].type == "self" else parts
        yield Use(parts, name_of(node.child_by_field_name("alias") or parts[-1]))


def name_of(node: Node | None) -> str:
    return text_of(node).removeprefix("r#")


def _parts(node: Node | None) -> tuple[Node, ...]:
    found: list[Node] = []
    while node and node.type == "scoped_identifier":
        found += filter(None, [node.child_by_field_name("name")])
        node = node.child_by_field_name("path")
    return tuple(reversed([*found, *filter(None, [node])]))
