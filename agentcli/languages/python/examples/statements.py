"""Reads a block of code or a doctest as statements, with the names that each binds and needs."""

import ast
import re
import textwrap
from collections.abc import Iterator, Sequence

from agentcli.apis.examples.dialect import Statement
from agentcli.base.regex import lazy_regex
from agentcli.languages.python.bindings import bound_names, names_bound_by, targets_of
from agentcli.languages.python.syntax import parse, source_of

_PROMPT = lazy_regex(
    r"^ *(?:>>>|In \[\d+\]:) (.*(?:\n *\.\.\.:?(?: .*)?$)*)((?:\n(?! *>>>| *In \[) *\S.*)*)", re.M
)
_OPENING_COMMENT = lazy_regex(rb"\n\n((?:# ?[A-Za-z].*\n){1,3})\Z")
_DOCTEST_FLAG = lazy_regex(r" *# *doctest:.*")


def statements_in(code: str) -> list[Statement] | None:
    """Return `None` if it is not Python. A doctest that is meant to raise is left out."""
    if not (prompts := _PROMPT.findall(code)):
        statements = _parsed(textwrap.dedent(code))
        return statements if statements and any(map(_does_something, statements)) else None
    sources = (
        _DOCTEST_FLAG.sub("", re.sub(r"\n *\.\.\.:? ?", "\n", source))
        for source, output in prompts
        if not output.lstrip().startswith("Traceback")
    )
    return [each for source in sources for each in _parsed(source) or ()]


def joined(imports: Sequence[str]) -> list[str]:
    """Return the imports with one statement for each module."""
    names: dict[str, list[str]] = {}
    for line in dict.fromkeys(imports):
        start, found, name = line.partition(" import ")
        names.setdefault(start + found, []).append(name)
    return [start + ", ".join(names[start]) for start in sorted(names, key=lambda it: it[0] == "f")]


def statements_of(node: ast.stmt, text: str) -> Iterator[Statement]:
    match node:
        case ast.Import(aliases):
            for alias, name in zip(aliases, names_bound_by(node), strict=True):
                yield _import(ast.Import([alias]), name, changes="" if alias.asname else name)
        case ast.ImportFrom(module, aliases, 0) if module != "__future__":
            for alias, name in zip(aliases, names_bound_by(node), strict=True):
                yield _import(ast.ImportFrom(module, [alias], 0), name)
        case ast.ImportFrom():
            pass
        case ast.Expr() if not _needs(node):  # a docstring, or a result written out
            pass
        case ast.If(ast.Compare(ast.Name("__name__"))):  # It would start a server, or a prompt.
            pass
        case _:
            binds, is_value = frozenset(bound_names([node])), isinstance(node, ast.Expr)
            yield Statement(text, binds, _needs(node), _changed(node), False, is_value)


def _parsed(code: str) -> list[Statement] | None:
    if isinstance(tree := parse(code), SyntaxError):
        return None
    lines = code.encode(errors="replace").split(b"\n")  # Columns count bytes.

    def text_of(node: ast.stmt) -> str:
        first = min(each.lineno for each in [node, *getattr(node, "decorator_list", ())])
        *whole, last = lines[first - 1 : node.end_lineno]
        own = b"\n".join([*whole, last[: node.end_col_offset]])[node.col_offset :]
        # A comment that opens a paragraph explains what follows. Any other claims a result.
        above = b"\n".join([b"", b"", *lines[: first - 1], b""][-6:])
        opening = None if node.col_offset else _OPENING_COMMENT.search(above)
        return ((opening[1] if opening else b"") + own).decode()

    return [each for node in tree.body for each in statements_of(node, text_of(node))]


def _does_something(statement: Statement) -> bool:
    """A program's output, or a line of settings, may be valid Python too."""
    return bool(statement.binds) or "(" in statement.text


def _import(node: ast.stmt, name: str, changes: str = "") -> Statement:
    return Statement(source_of(node), frozenset([name]), changes=changes, is_import=True)


def _needs(statement: ast.stmt) -> frozenset[str]:
    nodes = list(ast.walk(statement))
    names = [node for node in nodes if isinstance(node, ast.Name)]
    read = {name.id for name in names if not isinstance(name.ctx, ast.Store)}
    own = {name.id for name in names if isinstance(name.ctx, ast.Store)}
    own |= {node.arg for node in nodes if isinstance(node, ast.arg)}
    own |= {name for node in nodes if isinstance(node, ast.stmt) for name in names_bound_by(node)}
    if isinstance(statement, ast.AugAssign):
        read.update(names_bound_by(statement))
    if isinstance(statement, ast.Assign | ast.AugAssign | ast.AnnAssign):
        own.difference_update(names_bound_by(statement))
    return frozenset(read - own)


def _changed(statement: ast.stmt) -> str:
    """Return `x` for `x.add(1)`, `x.a = 1` or `x[0] = 1`."""
    node = statement.value if isinstance(statement, ast.Expr) else next(targets_of(statement), None)
    start = node
    while isinstance(node, ast.Attribute | ast.Subscript | ast.Call):
        node = node.func if isinstance(node, ast.Call) else node.value
    is_change = isinstance(start, ast.Call) == isinstance(statement, ast.Expr) and node is not start
    return node.id if isinstance(node, ast.Name) and is_change else ""
