"""Code from a document, parsed with tree-sitter, and the way back to its places there."""

from __future__ import annotations

import re
from bisect import bisect_right
from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import accumulate
from typing import TYPE_CHECKING

from agentcli.base.grammars import captures, syntax_tree
from agentcli.base.markdown import CodeBlock
from agentcli.check.documents import Document
from agentcli.check.spans import Span

if TYPE_CHECKING:
    from tree_sitter import Node


class Snippet:
    """A source file, or blocks of a page on the lines where they stand.

    Each character takes one byte in `tree`, and one UTF-16 unit in `text`, so all offsets agree.
    """

    def __init__(self, document: Document, blocks: Sequence[CodeBlock], suffix: str) -> None:
        self.document = document
        self.suffix = suffix
        self._lines: list[str] = []
        for block in blocks:
            self._lines[block.line - 1 :] = [""] * (block.line - 1 - len(self._lines))
            self._lines += block.code.split("\n")
        self.source = "\n".join(self._lines)
        self.text = re.sub("[\ud800-\udfff\U00010000-\U0010ffff]", "_", self.source)
        self._starts = [0, *accumulate(len(line) + 1 for line in self._lines)]

    @cached_property
    def tree(self) -> Node:
        return syntax_tree(f"a{self.suffix}", re.sub(r"[^\0-\x7f]", "_", self.text).encode())

    def find(self, query: str) -> Iterator[Node]:
        """Yield the nodes that a tree-sitter query captures, in order."""
        return iter(captures(f"a{self.suffix}", query, self.tree))

    def written(self, node: Node | None) -> str:
        return self.text[node.start_byte : node.end_byte] if node else ""

    def span_of(self, node: Node) -> Span:
        return self.span(node.start_byte, node.end_byte)

    def span(self, start: int, end: int) -> Span:
        return Span(*self._place(start), *self._place(end))

    def _place(self, offset: int) -> tuple[int, int]:
        line = min(bisect_right(self._starts, offset), len(self._lines))
        whole = self.document.lines[line - 1 : line] or [""]
        indent = max(len(whole[0]) - len(self._lines[line - 1]), 0)  # of a block in a list
        return line, offset - self._starts[line - 1] + indent
