"""Saves walking a whole syntax tree when only the few lines with some word can matter."""

import ast
from bisect import bisect_left
from collections.abc import Iterable, Iterator


class MarkedLines:
    """Some lines of one source, by their numbers."""

    def __init__(self, numbers: Iterable[int]) -> None:
        self._numbers = sorted(numbers)

    @classmethod
    def having(cls, words: Iterable[bytes], source: bytes) -> "MarkedLines":
        source = source.replace(b"\r\n", b"\n").replace(b"\r", b"\n")
        return cls(number for word in words for number in _lines_with(word, source))

    def __bool__(self) -> bool:
        return bool(self._numbers)

    def are_in(self, statement: ast.stmt) -> bool:
        """Return whether a statement, with its decorators, holds one of the lines."""
        decorators = getattr(statement, "decorator_list", None)
        first = decorators[0].lineno if decorators else statement.lineno
        index = bisect_left(self._numbers, first)
        return index < len(self._numbers) and self._numbers[index] <= (statement.end_lineno or 0)

    def nodes_in(self, root: ast.AST) -> list[ast.AST]:
        """Return what `ast.walk` yields, but for the inner statements that hold no such line."""
        nodes = [root]
        for node in nodes:  # The list grows as it is read.
            children = ast.iter_child_nodes(node)
            nodes += [it for it in children if not isinstance(it, ast.stmt) or self.are_in(it)]
        return nodes


def _lines_with(word: bytes, source: bytes) -> Iterator[int]:
    number, start = 1, 0
    while (found := source.find(word, start)) >= 0:
        number += source.count(b"\n", start, found)
        start = found + len(word)
        yield number
