"""Finds the objects whose members a module or a class copies, as in a loop over `dir(other)`.

Such names are spelt only where the other object, the lender, is defined.
"""

import ast
import re
from collections.abc import Iterable, Iterator
from itertools import chain

from agentcli.languages.python.api.outline import Definition
from agentcli.languages.python.marked_lines import MarkedLines
from agentcli.languages.python.syntax import callee, dotted, nodes_in

_SIGNS = (  # A module with none of these is passed over, unless it lists and sets attributes.
    b"globals(",
    b"locals()",
    b"vars()",
    b"global_enum",
    b"sys.modules",
    b"[__name__]",
    b", __name__",
    b"import_module(__name__",
)
# Only the statements that have one of these are walked.
_WORDS = (b"globals", b"locals", b"vars", b"__name__", b"global_enum", b"setattr")
_LISTING = re.compile(rb"\b(?:dir|vars|getmembers\w*)\(|\.__(?:dict|members)__")
_LISTERS = ("dir", "vars", "getmembers", "getmembers_static")
_LISTS = ("__dict__", "__all__", "__members__")
_READERS = frozenset(
    """
    Timer __import__ debug dict dir eval format format_map get_type_hints getattr getmembers hasattr
    info len list print repeat set sorted timeit vars
    """.split()
)
_NAMESPACES = ("globals", "locals", "vars")


def add_lenders(tree: ast.Module, source: bytes, top: Definition) -> None:
    """Record the lenders of a module and of its classes on their definitions."""
    has_sign = any(sign in source for sign in _SIGNS)
    if not (has_sign or (b"setattr(" in source and _LISTING.search(source))):
        return
    namespaces = _names_for_namespace(MarkedLines.having(_WORDS, source).nodes_in(tree))
    lines = MarkedLines.having([*_WORDS, *map(str.encode, filter(None, namespaces))], source)
    statements = list(_unbranched(tree.body))
    marked = {it: lines.nodes_in(it) for it in statements if lines.are_in(it)}
    filling = [it for it, nodes in marked.items() if _fills_module(it, nodes, namespaces)]
    _lend_to_module(filling, statements, top)
    for statement, nodes in marked.items():
        if targets := _setattr_targets(statement, nodes):
            _lend_to_classes(statement, targets, top)


def _lend_to_module(filling: list[ast.stmt], statements: list[ast.stmt], top: Definition) -> None:
    """Give it what is listed by the statements that fill it, and by the loops that call those."""
    for statement in filling:
        nodes = nodes_in(statement)
        top.lenders += (*_listed_in(nodes), *[""] * _hands_globals_over(statement))
        top.possible_lenders += tuple(_handed_over(statement, nodes))
    if helpers := {it.name for it in filling if isinstance(it, ast.FunctionDef)}:
        for nodes in (nodes_in(it) for it in statements if isinstance(it, ast.For)):
            if not helpers.isdisjoint(map(callee, nodes)):
                top.lenders += tuple(_listed_in(nodes))


def _lend_to_classes(statement: ast.stmt, targets: set[str], top: Definition) -> None:
    """Give what a statement lists to the classes that it fills, or that it decorates."""
    # An instance's `__dict__` holds only data, which the proofs allow for anyway.
    listed = tuple(_listed_in(nodes_in(statement), has_methods=True))
    for name, owner in top.members.items():
        if owner.kind != "class":
            continue
        if name in targets:
            owner.lenders += listed
        elif isinstance(statement, ast.FunctionDef) and statement.name in owner.decorators:
            owner.lenders += tuple(it for it in listed if it not in targets)  # not its own names


def fills_own_globals(tree: ast.Module) -> bool:
    """Return whether a module may add to its globals in another way than by binding names."""
    statements = {statement: nodes_in(statement) for statement in tree.body}
    namespaces = _names_for_namespace(chain(*statements.values()))
    return any(_fills_module(part, nodes, namespaces) for part, nodes in statements.items())


def _unbranched(body: list[ast.stmt]) -> Iterator[ast.stmt]:
    """A whole module may stand under one `if`, and its statements have no more in common for it."""
    for statement in body:
        if isinstance(statement, ast.If):
            yield from _unbranched(statement.body + statement.orelse)
        else:
            yield statement


def _names_for_namespace(nodes: Iterable[ast.AST]) -> set[str]:
    assignments = (node for node in nodes if isinstance(node, ast.Assign))
    return {dotted(it.targets[0]) for it in assignments if _is_own_namespace(it.value, set(), True)}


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
            if any(dotted(each).endswith("global_enum") for each in decorators):
                return True
        case ast.Expr(ast.Call(function, [_, _, *_] as given)) if not _only_reads(function):
            if "__name__" in map(dotted, given):
                return True
    is_inner = isinstance(statement, ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef)
    targets: list[ast.expr] = []
    for node in nodes:
        match node:
            case ast.Subscript(target, _, ast.Store()) | ast.Attribute(target, _, ast.Store()):
                targets.append(target)
            case ast.Call(ast.Attribute(target, "update" | "setdefault")):
                targets.append(target)
            case ast.Call(function, given, keywords) if not _only_reads(function):
                targets += [*given, *(keyword.value for keyword in keywords if keyword.arg)]
    return any(_is_own_namespace(target, namespaces, is_inner) for target in targets)


def _hands_globals_over(statement: ast.stmt) -> bool:
    """Return whether a function may put anything in the module, as `inject(a, globals())` may."""
    match statement:
        case ast.Expr(ast.Call(function, [_, _, *_] as given)) if not _only_reads(function):
            return any(isinstance(each, ast.Call) and callee(each) == "globals" for each in given)
    return False


def _only_reads(function: ast.expr) -> bool:
    return dotted(function).rpartition(".")[2] in _READERS


def _is_own_namespace(node: ast.expr, names: set[str], is_in_function: bool = False) -> bool:
    """Return whether an expression is the module itself, or its globals."""
    match node:
        case ast.Call(ast.Name(function), []):
            return function in (("globals",) if is_in_function else _NAMESPACES)
        case ast.Attribute(owner, "__dict__") | ast.Call(ast.Name("vars"), [owner]):
            return _is_own_namespace(owner, names)
        case ast.Subscript(table, ast.Name("__name__")):
            return dotted(table).endswith("modules")
        case ast.Call(finder, [ast.Name("__name__")]):
            return dotted(finder).endswith(("import_module", "modules.get"))
    return isinstance(node, ast.Name) and node.id in names


def _setattr_targets(statement: ast.stmt, nodes: list[ast.AST]) -> set[str]:
    """Return the names on which a statement calls `setattr`. A class stands for its instances."""
    calls = (node for node in nodes if isinstance(node, ast.Call) and callee(node) == "setattr")
    targets = {dotted(target) for call in calls for target in call.args[:1]}
    if isinstance(statement, ast.ClassDef) and not targets.isdisjoint(("self", "cls")):
        return {statement.name}
    return targets
