"""Builds the syntax nodes of newer Pythons. A class that `ast` lacks is made under its name."""

import ast
import re
from collections.abc import Callable, Iterable
from typing import Any, TypeVar

from agentcli.languages.python.marked_lines import MarkedLines

Node = TypeVar("Node", bound=ast.AST)

_ESCAPE = re.compile(rb"\\(?:N\{[^}]*\}|[xuU][0-9a-fA-F]*|[0-7]{1,3}|[\x00-\x7f])")


def _node_class(name: str, base: type, *fields: str) -> Any:
    return getattr(ast, name, None) or type(name, (base,), {"_fields": fields})


TypeAlias = _node_class("TypeAlias", ast.stmt, "name", "type_params", "value")
_TemplateStr = _node_class("TemplateStr", ast.expr, "values")
_TYPE_PARAMETERS = {
    "": _node_class("TypeVar", ast.AST, "name", "bound", "default_value"),
    "*": _node_class("TypeVarTuple", ast.AST, "name", "default_value"),
    "**": _node_class("ParamSpec", ast.AST, "name", "default_value"),
}


def type_parameter(stars: str, name: str, bound: ast.expr | None, default: ast.expr | None) -> Any:
    node = _TYPE_PARAMETERS[stars](name)
    node.bound, node.default_value = bound, default
    return node


def text(source: bytes, is_raw: bool) -> ast.Constant:
    """Return the constant for the text between a formatted string's fields."""
    if not is_raw:
        source = _ESCAPE.sub(_unescaped, source)
    return ast.Constant(source.decode(errors="surrogatepass"))


def _unescaped(escape: re.Match[bytes]) -> bytes:
    return escape[0].decode("unicode_escape").encode(errors="surrogatepass")


def joined(values: list[ast.expr], is_template: bool = False) -> ast.expr:
    """Return an f-string or a t-string. Texts that touch are merged, and empty ones dropped."""
    merged: list[Any] = []
    for value in values:
        if not isinstance(value, ast.Constant):
            merged.append(value)
        elif merged and isinstance(merged[-1], ast.Constant):
            merged[-1].value = f"{merged[-1].value!s}{value.value!s}"
        elif value.value:
            merged.append(value)
    node: ast.expr = _TemplateStr(merged) if is_template else ast.JoinedStr(merged)
    return node


def unpack_items(node: ast.ListComp | ast.SetComp | ast.GeneratorExp) -> ast.expr:
    """Turn `[a for ...]` into `[*a for ...]`."""
    node.elt = _starred(node.elt)
    return node


def unpack_mappings(node: ast.SetComp) -> ast.expr:
    """Turn `{a for ...}` into `{**a for ...}`. The older tree needs both a key and a value."""
    key = _starred(ast.copy_location(ast.Constant(...), node.elt))
    return ast.copy_location(ast.DictComp(key, _starred(node.elt), node.generators), node)


def _starred(node: ast.expr) -> ast.Starred:
    return ast.copy_location(ast.Starred(node, ast.Load()), node)


def move(tree: ast.AST, lines: int, columns: int) -> None:
    """Move a tree down by `lines`, and what is on its first line to the right by `columns`."""
    for node in ast.walk(tree):
        place = vars(node)
        for line, column in (("lineno", "col_offset"), ("end_lineno", "end_col_offset")):
            if line in place:
                place[column] += columns if place[line] == 1 else 0
                place[line] += lines


def replace_nodes(
    tree: Node, replacement: Callable[[ast.expr | ast.stmt], ast.AST], lines: Iterable[int] = ()
) -> Node:
    """Put `replacement(node)` in place of each expression and statement, the innermost first.

    To save time, it enters only the statements that hold one of the `lines`.
    """

    def replaced(child: object) -> object:
        return replacement(child) if isinstance(child, ast.expr | ast.stmt) else child

    for node in reversed(MarkedLines(lines).nodes_in(tree)):
        for name, value in ast.iter_fields(node):
            is_list = isinstance(value, list)
            setattr(node, name, list(map(replaced, value)) if is_list else replaced(value))
    return tree
