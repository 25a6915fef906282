"""All the Python of one document, parsed as one program, since its blocks share their names."""

import ast
from bisect import bisect
from functools import cached_property, lru_cache
from itertools import accumulate

from agentcli.check.documents import Document
from agentcli.check.spans import Span
from agentcli.languages.python.check.blocks import is_python, python_lines
from agentcli.languages.python.syntax import nodes_in, parse

Located = ast.expr | ast.stmt | ast.alias | ast.keyword


class Program:
    """Each line of the program has the number that it has in the document."""

    def __init__(self, document: Document, version: tuple[int, int] | None = None) -> None:
        """With a `version`, syntax that is newer than that Python is an error."""
        self.document = document
        self.is_fragment = document.format == "markdown"
        self.unparsed: list[tuple[int, SyntaxError]] = []  # each with its block's first line
        self.lines: list[str] = []
        trees = []
        for block in filter(is_python, document.blocks):
            lines = python_lines(block, is_fragment=document.format != "source")
            if isinstance(parsed := parse("\n".join(lines) + "\n", version), SyntaxError):
                self.unparsed.append((block.line, self._placed(parsed, block.line, lines)))
            else:
                self.lines += [""] * (block.line - 1 - len(self.lines))
                self.lines[block.line - 1 :] = lines
                trees.append(
                    ast.increment_lineno(parsed, block.line - 1) if block.line > 1 else parsed
                )
        self.text = "\n".join(self.lines) + "\n"
        self.tree = ast.Module([statement for tree in trees for statement in tree.body], [])

    @cached_property
    def parents(self) -> dict[ast.AST, ast.AST]:
        return {child: node for node in nodes_in(self.tree) for child in ast.iter_child_nodes(node)}

    def close(self) -> None:
        """Free the syntax tree. Its walkers refer to each other, so it would await a collection."""
        self.tree.body.clear()
        vars(self).pop("parents", None)

    def is_indented(self, line: int) -> bool:
        """Return whether a line's block is a piece of a class or a function that is not shown."""
        blocks = [block for block in self.document.blocks if block.line <= line]
        return self.is_fragment and bool(blocks) and blocks[-1].code.lstrip("\n")[:1] in " \t"

    def span(self, node: Located) -> Span:
        """Return a node's place in the document. For an attribute or keyword, only its name's."""
        line, end_line = node.lineno, node.end_lineno or node.lineno
        end = self._column(end_line, node.end_col_offset or 0)
        if isinstance(node, ast.Attribute):
            return Span(end_line, end - len(node.attr), end_line, end)
        start = self._column(line, node.col_offset)
        if isinstance(node, ast.keyword | ast.alias):
            name = node.name if isinstance(node, ast.alias) else node.arg or "**"
            return Span(line, start, line, start + len(name))
        return Span(line, start, end_line, end)

    def extent(self, node: Located) -> Span:
        """Return the place of a whole node in the document."""
        end_line = node.end_lineno or node.lineno
        start = self._column(node.lineno, node.col_offset)
        return Span(node.lineno, start, end_line, self._column(end_line, node.end_col_offset or 0))

    def source(self, node: ast.Attribute) -> str:
        """Return the end of an attribute's text, as far as it stands on its last line."""
        line = self.lines[(node.end_lineno or node.lineno) - 1]
        start = column(line, node.col_offset) if node.lineno == node.end_lineno else 0
        end = column(line, node.end_col_offset or 0)
        return line[start:end].strip() if end - start <= 60 else f"…{line[end - 59 : end]}"

    def _column(self, line: int, offset: int) -> int:
        """Convert an offset that `ast` gives to a column of the document."""
        code = self.lines[line - 1]
        return max(column(code, offset) + self._margin(line, code), 0)

    def _margin(self, line: int, code: str) -> int:
        """Return how much longer the document's line is, by a prompt, a quote mark or an indent."""
        if self.document.format == "source" or line > len(self.document.lines):
            return 0
        return len(self.document.lines[line - 1]) - len(code)

    def _placed(self, error: SyntaxError, first_line: int, lines: list[str]) -> SyntaxError:
        """Move the error of a block to the document's column."""
        if error.offset and error.lineno and error.lineno <= len(lines):
            margin = self._margin(first_line + error.lineno - 1, lines[error.lineno - 1])
            error.offset = max(error.offset + margin, 1)
        return error


def column(line: str, offset: int) -> int:
    """Convert an offset in bytes, such as `ast` gives, to one in characters."""
    return offset if line.isascii() else bisect(_character_ends(line), offset)


@lru_cache(maxsize=16)  # A line of data may hold thousands of nodes.
def _character_ends(line: str) -> list[int]:
    return list(accumulate(len(character.encode(errors="replace")) for character in line))
