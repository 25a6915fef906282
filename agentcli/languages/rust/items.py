"""Reads the items of a module. Every `cfg` counts as true, so no feature's item is missed."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from agentcli.base.grammars import syntax_tree, text_of
from agentcli.base.text import one_line
from agentcli.languages.common.files import source_text
from agentcli.languages.rust.crates import Crate
from agentcli.languages.rust.uses import Use, name_of, uses_in

if TYPE_CHECKING:
    from tree_sitter import Node

MAX_DEPTH = 20  # of modules, and of macros that wrap items
_NAMED = frozenset(
    """
    associated_type const_item enum_item enum_variant field_declaration function_item
    function_signature_item macro_definition mod_item static_item struct_item trait_item type_item
    union_item
    """.split()
)
_DEPRECATED = re.compile(
    r"(?s)#\[(?:rustc_)?deprecated\b(?:.*?(?:note|reason))?(?:\s*=\s*\"(.*?)\"\s*[,)\]])?"
)
_MADE_BY_DERIVE = re.compile(r"proc_macro_derive\(\s*(\w+)")
_NEWER_SYNTAX = re.compile(
    r"~const |\[const\] |(?<=\bimpl )const |(?<=> )const (?=[A-Z])|\bbox (?=\w)"
)


@dataclass(eq=False)
class Item:
    name: str
    kind: str  # tree-sitter's name for it
    module: Module  # that it stands in
    node: Node | None = None
    notes: list[str] = field(default_factory=list)  # the attributes and comments before it
    line: int = 1
    use: Use | None = None

    @property
    def is_public(self) -> bool:
        return text_of(self.node).startswith(("pub ", "pub\n")) or self.has("macro_export")

    @property
    def signature(self) -> str:
        body = self.node and self.node.child_by_field_name("body")
        text = text_of(self.node)[:3000]
        text = text.partition("{")[0] if body or self.kind == "macro_definition" else text
        return one_line(re.sub(r",? \)", ")", one_line(text, 3000).replace("( ", "(")), 400).rstrip(
            " ;"
        )

    @property
    def comment(self) -> str:
        lines = [note[3:].removeprefix(" ").rstrip() for note in self.notes if note[:3] == "///"]
        own = self.inner.comment if self.kind == "mod_item" else ""
        return "\n".join(
            [*(line for line in lines if not re.match(r"#(?: |$)(?![A-Z])", line)), own]
        ).strip()

    @property
    def deprecation(self) -> str:
        notes = (note for note in self.notes if not re.search(r'since = "(?:TBD|future)', note))
        found = next(filter(None, map(_DEPRECATED.match, notes)), None)
        return one_line((found[1] or "Deprecated.").replace("\\\n", " "), 300) if found else ""

    def has(self, attribute: str) -> bool:
        return any(note.startswith("#[") and attribute in note for note in self.notes)

    @cached_property
    def inner(self) -> Module:
        """What is inside it: the items of a module, an impl or a trait, or an enum's variants."""
        outer, body = self.module, self.node and self.node.child_by_field_name("body")
        if self.kind != "mod_item":
            return Module(outer.crate, outer.file, outer.folder, outer, body, self._first_line)
        if body:
            folder = outer.folder / self.name
            return Module(outer.crate, outer.file, folder, outer, body, self._first_line)
        given = [
            path for note in self.notes for path in re.findall(r'^#.*\bpath ?= ?"(.*?)"', note)
        ]
        files = [outer.folder / f"{self.name}.rs", outer.folder / self.name / "mod.rs"]
        files = [outer.file.parent / given[0]] if given else files
        file = next(filter(Path.is_file, files), files[0])
        return Module(outer.crate, file, file.parent if given else outer.folder / self.name, outer)

    @property
    def _first_line(self) -> int:
        return self.line - self.node.start_point.row if self.node else 1


class Module:
    """`is_open` means that it may have more names, as when a macro makes some."""

    def __init__(
        self,
        crate: Crate,
        file: Path,
        folder: Path,
        parent: Module | None = None,
        body: Node | None = None,
        first_line: int = 1,
    ) -> None:
        self.crate, self.file, self.folder, self.parent = crate, file, folder, parent
        self.depth: int = parent.depth + 1 if parent else 0
        self.items: dict[str, list[Item]] = {}  # Impls are under "", and glob imports under "*".
        self.comment = ""
        self.is_open = False
        if body is None and not (parent and parent.file == file):
            is_inside = file.resolve().is_relative_to(crate.folder.resolve().parent)
            text = source_text(file) if is_inside and self.depth < MAX_DEPTH else ""
            self.comment = "\n".join(re.findall(r"(?m)^//! ?(.*)", text))
            body, self.is_open = _parsed(text), not text
        for item in self._items_in(body, first_line, 0) if body else ():
            self.items.setdefault(item.name, []).append(item)

    def _items_in(self, body: Node, first_line: int, depth: int) -> Iterator[Item]:
        notes: list[str] = []
        for node in body.named_children:
            if node.type in ("attribute_item", "line_comment", "block_comment"):
                notes.append(text_of(node))
                continue
            node = node.named_children[0] if node.type == "expression_statement" else node
            line = first_line + node.start_point.row
            if node.type in ("macro_invocation", "foreign_mod_item", "ERROR"):
                yield from self._wrapped_in(node, first_line, depth)
            else:
                yield from self._items_of(node, notes, line)
            notes = []

    def _items_of(self, node: Node, notes: list[str], line: int) -> Iterator[Item]:
        name = name_of(node.child_by_field_name("alias") or node.child_by_field_name("name"))
        if node.type == "use_declaration":
            for use in uses_in(node.child_by_field_name("argument")):
                yield Item(use.name, node.type, self, node, notes, line, use)
        elif node.type in _NAMED or node.type in ("impl_item", "extern_crate_declaration"):
            derived = _MADE_BY_DERIVE.search("".join(note for note in notes if note[0] == "#"))
            yield Item(derived[1] if derived else name, node.type, self, node, notes, line)
        self.is_open |= node.has_error and node.type not in ("impl_item", "function_item")

    def _wrapped_in(self, node: Node, first_line: int, depth: int) -> Iterator[Item]:
        """Many macros only put a condition on the items that they are given."""
        self.is_open |= node.type != "foreign_mod_item"
        inside = node if node.type == "ERROR" else node.named_children[-1]
        if inside.type != "token_tree":
            yield from self._items_in(inside, first_line, depth + 1)
        elif depth < MAX_DEPTH:
            is_choice = "cfg_if" in text_of(node.children[0])
            parts = [each for each in inside.children if text_of(each)[:1] == "{" and each.children]
            for part in parts if is_choice else [inside]:
                start = first_line + part.start_point.row
                yield from self._items_in(_parsed(text_of(part)[1:-1]), start, depth + 1)


def _parsed(text: str) -> Node:
    return syntax_tree("a.rs", _NEWER_SYNTAX.sub("", text).encode(errors="replace"))
