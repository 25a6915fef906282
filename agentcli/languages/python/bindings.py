"""Finds the names that statements bind."""

import ast
from collections.abc import Iterable, Iterator

from agentcli.languages.python.syntax import nodes_in

_NEW_SCOPES = (ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef)
_SIMPLE = frozenset({ast.Expr, ast.Return, ast.Assert, ast.Raise, ast.Pass})


def statements_in(body: Iterable[ast.stmt]) -> Iterator[ast.stmt]:
    """Yield the statements of one scope, with those in its branches and loops."""
    for statement in body:
        yield statement
        if type(statement) not in _SIMPLE and not isinstance(statement, _NEW_SCOPES):
            for block in blocks_of(statement):
                yield from statements_in(block)


def blocks_of(statement: ast.stmt) -> list[list[ast.stmt]]:
    """Return the lists of statements that stand directly in a compound statement."""
    fields = vars(statement)
    blocks = [fields[name] for name in ("body", "orelse", "finalbody") if name in fields]
    return blocks + [part.body for part in fields.get("handlers") or fields.get("cases") or ()]


def bound_names(body: Iterable[ast.stmt]) -> set[str]:
    """Return the names that statements bind in their own scope, apart from those of `:=`."""
    return {name for statement in statements_in(body) for name in names_bound_by(statement)}


def names_bound_by(statement: ast.stmt) -> list[str]:
    """Return the names that one statement binds, without those of the statements inside it."""
    if type(statement) in _SIMPLE:
        return []
    match statement:
        case ast.FunctionDef(name) | ast.AsyncFunctionDef(name) | ast.ClassDef(name):
            return [name]
        case ast.Import(aliases) | ast.ImportFrom(_, aliases):
            return [(alias.asname or alias.name).partition(".")[0] for alias in aliases]
        case ast.Try(handlers=handlers) | ast.TryStar(handlers=handlers):
            return [handler.name for handler in handlers if handler.name]
        case ast.Match(_, cases):
            return [name for case in cases for name in captured_names(case.pattern)]
    return [leaf.id for leaf in targets_of(statement) if isinstance(leaf, ast.Name)]


def targets_of(statement: ast.stmt) -> Iterator[ast.expr]:
    """Yield each name, attribute or item that a statement assigns to."""
    fields = vars(statement)
    targets = fields.get("targets") or [fields.get("target") or fields.get("name")]
    for target in [*targets, *(item.optional_vars for item in fields.get("items", ()))]:
        if isinstance(target, ast.expr):
            yield from _leaves(target)


def captured_names(pattern: ast.pattern) -> list[str]:
    """Return the names that the pattern of a `case` binds."""
    names = (getattr(node, field, None) for node in nodes_in(pattern) for field in ("name", "rest"))
    return [name for name in names if name]


def imported_names(tree: ast.Module, package: str = "") -> dict[str, str]:
    """Return the dotted name that each import stands for. A relative one needs its `package`."""
    found = {}
    for node in nodes_in(tree):
        for alias in node.names if isinstance(node, ast.Import) else ():
            top = alias.name.partition(".")[0]
            found[alias.asname or top] = alias.name if alias.asname else top
        if isinstance(node, ast.ImportFrom) and (package or not node.level):
            start = package.rsplit(".", node.level - 1)[0] if node.level else ""
            module = ".".join(filter(None, [start, node.module]))
            found |= {alias.asname or alias.name: f"{module}.{alias.name}" for alias in node.names}
    return found


def parameters_of(arguments: ast.arguments) -> list[ast.arg]:
    named = [*arguments.posonlyargs, *arguments.args, *arguments.kwonlyargs]
    return named + [starred for starred in (arguments.vararg, arguments.kwarg) if starred]


def _leaves(target: ast.expr) -> Iterator[ast.expr]:
    if isinstance(target, ast.Tuple | ast.List):
        for element in target.elts:
            yield from _leaves(element)
    elif isinstance(target, ast.Starred):
        yield from _leaves(target.value)
    else:
        yield target
