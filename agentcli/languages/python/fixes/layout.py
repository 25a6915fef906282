"""A document's Python as LibCST reads it: where each node stands, and in which scope."""

import re
from collections.abc import Iterator
from functools import cached_property
from typing import TypeVar

import libcst as cst
from libcst import metadata

from agentcli.check.documents import Document
from agentcli.check.spans import Span, TextEdit
from agentcli.languages.python.check.program import Program

NodeT = TypeVar("NodeT", bound=cst.CSTNode)
_LIST_MARKER = re.compile(r"(?<!\S)(?:[-+*]|\d+[.)])(?= )")
_SET_UP = re.compile(
    r"environ(?:\[.*\] ?= ?|\.(?:setdefault|update)\()|sys\.path\.(?:insert|append)"
)


class Layout:
    """Places are the document's own, where a quote mark or a prompt may come before the code."""

    def __init__(self, document: Document, text: str = "") -> None:
        """`text` is parsed in place of a source file's own, with which it shares its places."""
        self.document = document
        self._code = document.lines if document.format == "source" else Program(document).lines
        self.module = cst.parse_module((text or "\n".join(self._code)) + "\n")
        wrapper = metadata.MetadataWrapper(self.module, unsafe_skip_copy=True)
        self._wrapper = wrapper
        self._positions = wrapper.resolve(metadata.PositionProvider)

    def span(self, node: cst.CSTNode) -> Span:
        start, end = self._positions[node].start, self._positions[node].end
        column, end_column = (len(self.margin(place.line)) + place.column for place in (start, end))
        return Span(start.line, column, end.line, end_column)

    def margin(self, line: int) -> str:
        """Return what the document has on a line before the code."""
        if line > len(self._code):  # A last statement ends after the line break that we added.
            return ""
        written = self.document.lines[line - 1]
        return written[: max(len(written) - len(self._code[line - 1]), 0)]

    def name_at(self, span: Span) -> cst.Name | None:
        return self._names.get(span[:2])

    def parent(self, node: cst.CSTNode) -> cst.CSTNode | None:
        return self._parents.get(node)

    def ancestors(self, node: cst.CSTNode) -> Iterator[cst.CSTNode]:
        while parent := self.parent(node):
            yield (node := parent)

    def enclosing(self, node: cst.CSTNode, kind: type[NodeT]) -> NodeT | None:
        return next((parent for parent in self.ancestors(node) if isinstance(parent, kind)), None)

    def scope(self, node: cst.CSTNode) -> metadata.Scope:
        scopes = self._wrapper.resolve(metadata.ScopeProvider)
        known = (scopes.get(place) for place in (node, *self.ancestors(node)))
        return next(scope for scope in known if scope is not None)

    def text_after(self, span: Span) -> str:
        return self.document.lines[span.end_line - 1][span.end_column :]

    def separator(self, span: Span) -> str:
        """Return what must stand between the statement at `span` and a new one beside it."""
        margin = self.margin(span.line)
        indent = self.document.lines[span.line - 1][len(margin) : span.column]
        if indent.strip():  # It shares its line with another statement, or with an `if`.
            return "; "
        return "\n" + _LIST_MARKER.sub(lambda marker: " " * len(marker[0]), margin) + indent

    def insert_before(self, span: Span, statement: str) -> TextEdit:
        return TextEdit(Span(*span[:2], *span[:2]), statement + self.separator(span))

    def top_of_block(self, line: int) -> Span:
        """Return where an import belongs in the block that holds `line`.

        That is after any docstring and `__future__` imports, the opening comments, and any
        change to the environment or the search path that comes before the line.
        """
        top = max(block.line for block in self.document.blocks if block.line <= line)
        statements = [statement for statement in self._statements() if not _is_header(statement)]
        ends = (self.span(statement).end_line for statement in filter(self._is_set_up, statements))
        start = max([top, *(end + 1 for end in ends if end < line)])
        first = next(statement for statement in statements if self.span(statement).line >= start)
        span = self.span(next(iter(getattr(first, "decorators", ())), first))
        if isinstance(first, cst.Import | cst.ImportFrom) or self.separator(span) == "; ":
            return span
        above = span.line  # Comments directly above a statement stay with it.
        while above > top and self._code[above - 2].startswith("#"):
            above -= 1
        column = len(self.margin(above))
        return span if above == top else Span(above, column, above, column)

    def _is_set_up(self, statement: cst.CSTNode) -> bool:
        is_simple = isinstance(statement, cst.Assign | cst.Expr)
        return is_simple and bool(_SET_UP.search(self.module.code_for_node(statement)))

    def _statements(self) -> Iterator[cst.CSTNode]:
        for line in self.module.body:
            yield from line.body if isinstance(line, cst.SimpleStatementLine) else [line]

    @cached_property
    def _parents(self) -> dict[cst.CSTNode, cst.CSTNode]:
        return dict(self._wrapper.resolve(metadata.ParentNodeProvider))

    @cached_property
    def _names(self) -> dict[tuple[int, int], cst.Name]:
        return {self.span(node)[:2]: node for node in self._positions if isinstance(node, cst.Name)}


def _is_header(statement: cst.CSTNode) -> bool:
    match statement:
        case cst.Expr(value=cst.SimpleString() | cst.ConcatenatedString()):
            return True
        case cst.ImportFrom(module=cst.Name(value="__future__")):
            return True
    return False
