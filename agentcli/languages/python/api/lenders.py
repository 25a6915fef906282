"""Finds the objects whose members a module or a class copies, as in a loop over `dir(other)`.

Such names are spelt only where the other object, the lender, is defined.
"""

import ast
from collections.abc import Iterator

from agentcli.languages.python.api.outline import Definition
from agentcli.languages.python.syntax import callee, dotted

SIGNS = (b"dir(", b"vars(", b"getmembers(", b"globals()", b"global_enum", b", __name__)")
_LISTERS = ("dir", "vars", "getmembers", "getmembers_static")
_LISTS = ("__dict__", "__all__", "__members__")
_NAMESPACES = ("globals", "locals", "vars")


def add_lenders(tree: ast.Module, top: Definition) -> None:
    """Record the lenders of a module and of its classes on their definitions."""
    namespaces = {
        dotted(part.targets[0])
        for part in tree.body
        if isinstance(part, ast.Assign) and _is_own_namespace(part.value, set())
    }
    for statement in tree.body:
        nodes = list(ast.walk(statement))
        listed = list(_listed_in(nodes))
        if _fills_module(statement, nodes, namespaces):
            top.lenders = [*top.lenders, *listed]
            top.possible_lenders = [*top.possible_lenders, *_handed_over(statement, nodes)]
        for name in _classes_filled(statement, nodes) if listed else ():
            if (owner := top.members.get(name)) and owner.kind == "class":
                # An instance's `__dict__` holds only data, which the proofs allow for anyway.
                owner.lenders = [*owner.lenders, *_listed_in(nodes, has_methods=True)]


def _listed_in(nodes: list[ast.AST], has_methods: bool = False) -> Iterator[str]:
    """Yield each object whose members are listed. One that is no plain name is ""."""
    for node in nodes:
        match node:
            case ast.Call(function, [subject, *_]):
                how = dotted(function).rpartition(".")[2]
            case ast.Attribute(subject, how, ast.Load()):
                pass
            case _:
                continue
        is_data = how in ("vars", "__dict__") and not dotted(subject)[:1].isupper()
        is_listed = how in (_LISTERS if isinstance(node, ast.Call) else _LISTS)
        is_own = dotted(subject) in ("self", "cls", "sys.modules")
        if is_listed and not (is_own or (has_methods and is_data)):
            yield dotted(subject)


def _handed_over(statement: ast.stmt, nodes: list[ast.AST]) -> Iterator[str]:
    """Yield what a statement loops over or passes on, such as an enum."""
    if isinstance(statement, ast.ClassDef):
        yield statement.name
    for node in nodes:
        is_loop = isinstance(node, ast.For | ast.comprehension)
        given = [vars(node)["iter"]] if is_loop else []
        if isinstance(node, ast.Call) and isinstance(statement, ast.Expr):
            given = node.args
        for value in given:
            yield from filter(None, map(dotted, getattr(value, "elts", [value])))


def _fills_module(statement: ast.stmt, nodes: list[ast.AST], namespaces: set[str]) -> bool:
    match statement:
        case ast.ClassDef(decorator_list=decorators):
            return any(dotted(each).endswith("global_enum") for each in decorators)
        case ast.Expr(ast.Call(_, arguments)) if "__name__" in map(dotted, arguments):
            return True
    for node in nodes:
        match node:
            case ast.Subscript(target, _, ast.Store()):
                targets = [target]
            case ast.Call(ast.Attribute(target, "update" | "setdefault")):
                targets = [target]
            case ast.Call(function, [_, _, *_] as given) if dotted(function) != "getattr":
                targets = given
            case _:
                continue
        is_in_function = isinstance(statement, ast.FunctionDef)
        if any(_is_own_namespace(each, namespaces, is_in_function) for each in targets):
            return True
    return False


def _is_own_namespace(node: ast.expr, names: set[str], is_in_function: bool = False) -> bool:
    """Return whether an expression is the module itself, or its globals."""
    match node:
        case ast.Call(ast.Name(function), []):
            return function in (("globals",) if is_in_function else _NAMESPACES)
        case ast.Attribute(owner, "__dict__") | ast.Call(ast.Name("vars"), [owner]):
            return _is_own_namespace(owner, names)
        case ast.Subscript(table, ast.Name("__name__")):
            return dotted(table).endswith("modules")
    return isinstance(node, ast.Name) and node.id in names


def _classes_filled(statement: ast.stmt, nodes: list[ast.AST]) -> set[str]:
    """Return the classes on which, or on whose instances, a statement calls `setattr`."""
    calls = (node for node in nodes if isinstance(node, ast.Call) and callee(node) == "setattr")
    targets = {dotted(target) for call in calls for target in call.args[:1]}
    if isinstance(statement, ast.ClassDef) and not targets.isdisjoint(("self", "cls")):
        return {statement.name}
    return targets
