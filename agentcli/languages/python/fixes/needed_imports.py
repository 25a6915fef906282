"""Spells full names through a program's own imports, and adds the imports that it lacks."""

import re
from collections.abc import Iterator
from itertools import count
from typing import NamedTuple

import libcst as cst
from libcst import metadata
from libcst.helpers import get_full_name_for_node

from agentcli.check.spans import TextEdit
from agentcli.languages.python.fixes.layout import Layout

ImportStatement = cst.Import | cst.ImportFrom
STAR_IMPORT = re.compile(r"\bimport +\*")


class Binding(NamedTuple):
    """A name that an import binds."""

    name: str
    target: str  # what it stands for: `a` for `import a.b`
    loaded: str  # what the import loads: `a.b`
    statement: ImportStatement


class Spelling(NamedTuple):
    text: str
    edits: list[TextEdit]  # that add its import


class NeededImports:
    """For one set of fixes, which must come in the order of the text. Each import is added once."""

    def __init__(self, layout: Layout) -> None:
        self._layout = layout
        self._added: dict[tuple[str, cst.CSTNode | None], TextEdit] = {}
        self._meanings: dict[str, str] = {}  # of the names that the fixes bring in

    def add(self, statement: str, line: int, beside: ImportStatement | None = None) -> TextEdit:
        """Return the edit that adds an import: beside another one, or at the top of the block."""
        layout = self._layout
        key = statement, beside if beside and not self._is_at_top_level(beside) else None
        if key not in self._added:
            place = layout.span(beside) if beside else layout.top_of_block(line)
            self._added[key] = layout.insert_before(place, statement)
        return self._added[key]

    def spell(self, name: str, module: str, use: cst.CSTNode) -> Spelling:
        """Return how to write a full name at `use`. `module` is the one that provides it."""
        name = name if "." in name else f"builtins.{name}"
        beside = self.origin_of(use)
        if module == "builtins" and self.is_free(short := name.partition(".")[2], name, use):
            return Spelling(short, [])
        for binding in sorted(self._visible(use, beside), key=lambda found: -len(found.target)):
            is_loaded = f"{binding.loaded}.".startswith(f"{module}.")
            if is_loaded and f"{name}.".startswith(f"{binding.target}."):
                return Spelling(binding.name + name.removeprefix(binding.target), [])
        bound, target, statement = next(
            way for way in _ways_to_import(name, module) if self.is_free(way[0], way[1], use)
        )
        self.claim(bound, target)
        edit = self.add(statement, self._layout.span(use).line, beside)
        return Spelling(bound + name.removeprefix(target), [edit])

    def is_free(self, name: str, target: str, use: cst.CSTNode) -> bool:
        """Return whether `name` at `use` means nothing yet, or already means `target`."""
        meanings = self._meanings_at(name, use) | {self._meanings.get(name, target)}
        return meanings == {target} and not self._may_be_starred(name, use)

    def _may_be_starred(self, name: str, use: cst.CSTNode) -> bool:
        """Return whether the file reads a name that only an `import *` can have bound."""
        text = self._layout.document.text
        is_read = STAR_IMPORT.search(text) and re.search(rf"(?<![\w.]){name}\b", text)
        return bool(is_read) and not self._meanings_at(name, use)

    def claim(self, name: str, target: str) -> None:
        """Keep other fixes from giving `name` another meaning."""
        self._meanings[name] = target

    def earlier(self, use: cst.CSTNode) -> Iterator[Binding]:
        """Yield the imports that have surely run by the time that `use` is reached."""
        layout = self._layout
        for block in layout.ancestors(use):
            if isinstance(block, cst.Module | cst.IndentedBlock):
                for statement in _imports_in(block):
                    if layout.span(statement) < layout.span(use):
                        yield from bindings_of(statement)

    def _visible(self, use: cst.CSTNode, origin: ImportStatement | None) -> Iterator[Binding]:
        """Yield the imports that can be used at `use`, which itself starts from `origin`."""
        for binding in self.earlier(use):
            if self._meanings_at(binding.name, use) == {binding.target}:
                yield binding
        for binding in bindings_of(origin) if origin else ():
            if binding.name == _root_name(use):
                yield binding

    def _meanings_at(self, name: str, use: cst.CSTNode) -> set[str]:
        """Return what a name may stand for. Anything but an import or a built-in gives ""."""
        meanings = set()
        for assignment in self._layout.scope(use)[name]:
            if isinstance(assignment, metadata.BuiltinAssignment):
                meanings.add(f"builtins.{name}")
            elif isinstance(statement := getattr(assignment, "node", None), ImportStatement):
                meanings |= {found.target for found in bindings_of(statement) if found.name == name}
            else:
                meanings.add("")
        return meanings

    def origin_of(self, use: cst.CSTNode) -> ImportStatement | None:
        """Return the import that a dotted name starts from.

        A new import beside it runs under the same conditions, so an optional one stays optional.
        """
        assignments = self._layout.scope(use)[_root_name(use)]
        nodes = (getattr(assignment, "node", None) for assignment in assignments)
        statements = [node for node in nodes if isinstance(node, ImportStatement)]
        return min(statements, key=self._layout.span, default=None)

    def _is_at_top_level(self, statement: ImportStatement) -> bool:
        return isinstance([*self._layout.ancestors(statement)][1], cst.Module)


def bindings_of(statement: ImportStatement) -> Iterator[Binding]:
    for alias in () if isinstance(statement.names, cst.ImportStar) else statement.names:
        name, asname = alias.evaluated_name, alias.evaluated_alias
        if isinstance(statement, cst.ImportFrom):
            target = f"{module_of(statement)}.{name}"
            yield Binding(asname or name, target, target, statement)
        else:
            top = name.partition(".")[0]
            yield Binding(asname or top, name if asname else top, name, statement)


def module_of(statement: cst.ImportFrom) -> str:
    name = get_full_name_for_node(statement.module) if statement.module else ""
    return "." * len(statement.relative) + (name or "")


def _imports_in(block: cst.Module | cst.IndentedBlock) -> Iterator[ImportStatement]:
    for line in block.body:
        if isinstance(line, cst.SimpleStatementLine):
            yield from (part for part in line.body if isinstance(part, ImportStatement))


def _root_name(node: cst.CSTNode) -> str:
    while isinstance(node, cst.Attribute):
        node = node.value
    return node.value if isinstance(node, cst.Name) else ""


def _ways_to_import(name: str, module: str) -> Iterator[tuple[str, str, str]]:
    """Yield the bound name, its meaning and the statement of each way, the most usual first."""
    top, member = module.partition(".")[0], name.removeprefix(f"{module}.").partition(".")[0]
    ways = [
        (top, top, f"import {module}"),
        (member, f"{module}.{member}", f"from {module} import {member}"),
    ]
    yield from reversed(ways) if module.count(".") > 1 else ways
    for underscores in count(1):
        alias = module.rpartition(".")[2] + "_" * underscores
        yield alias, module, f"import {module} as {alias}"
