"""Parses the common programming languages with tree-sitter. Each grammar is loaded on first use."""

from __future__ import annotations

from collections.abc import Iterator
from functools import cache
from importlib import import_module
from pathlib import PurePath
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from tree_sitter import Language, Node, Query

_SUFFIXES = {  # by the grammar's package and function
    ("c", "language"): ".c",
    ("c_sharp", "language"): ".cs",
    ("cpp", "language"): ".cc .cpp .cxx .h .hh .hpp",
    ("go", "language"): ".go",
    ("java", "language"): ".java",
    ("php", "language_php"): ".php",
    ("python", "language"): ".py .pyw",
    ("ruby", "language"): ".rb",
    ("rust", "language"): ".rs",
    ("typescript", "language_tsx"): ".cjs .js .jsx .mjs .tsx",
    ("typescript", "language_typescript"): ".cts .mts .ts",
}
GRAMMARS = {
    suffix: grammar for grammar, suffixes in _SUFFIXES.items() for suffix in suffixes.split()
}


def has_grammar(name: str | PurePath) -> bool:
    return PurePath(name).suffix.lower() in GRAMMARS


def syntax_tree(name: str | PurePath, source: bytes) -> Node:
    """Parse the source of a file that has a grammar. Faults become nodes of the tree."""
    from tree_sitter import Parser

    return Parser(_language(*GRAMMARS[PurePath(name).suffix.lower()])).parse(source).root_node


def captures(name: str | PurePath, query: str, tree: Node) -> list[Node]:
    """Return the nodes that a query captures in a file's tree, in order."""
    from tree_sitter import QueryCursor

    found = QueryCursor(_query(GRAMMARS[PurePath(name).suffix.lower()], query)).captures(tree)
    return sorted((node for nodes in found.values() for node in nodes), key=lambda n: n.start_byte)


def faults_in(node: Node) -> Iterator[Node]:
    """Yield the places where the source does not parse."""
    waiting = [node]
    while waiting:
        if (node := waiting.pop()).is_error or node.is_missing:
            yield node
        else:
            waiting += reversed([child for child in node.children if child.has_error])


def text_of(node: Node | None) -> str:
    return (node.text or b"").decode(errors="replace") if node else ""


@cache
def _query(grammar: tuple[str, str], query: str) -> Query:
    from tree_sitter import Query

    return Query(_language(*grammar), query)


@cache
def _language(package: str, function: str) -> Language:
    from tree_sitter import Language

    return Language(getattr(import_module(f"tree_sitter_{package}"), function)())
