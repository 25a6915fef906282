"""Tells how a program uses a name."""

import ast
from collections import defaultdict
from functools import lru_cache

from agentcli.languages.python.bindings import imported_names
from agentcli.languages.python.check.program import Located, Program
from agentcli.languages.python.syntax import callee


def uses_of(node: Located, program: Program) -> list[ast.expr]:
    """Return the places where an imported name is read, or the attribute itself."""
    if isinstance(node, ast.alias):
        return reads_of(node.asname or node.name, program)
    return [node] if isinstance(node, ast.expr) else []


def reads_of(name: str, program: Program) -> list[ast.expr]:
    """Return the places where a plain name is read, in any scope."""
    return _reads(program)[name]


def call_of(node: ast.AST, program: Program) -> ast.Call | None:
    parent = program.parents.get(node)
    return parent if isinstance(parent, ast.Call) and parent.func is node else None


def is_imported(node: ast.expr, program: Program) -> bool:
    """Return whether an expression is an imported name with only attributes after it."""
    while isinstance(node, ast.Attribute):
        node = node.value
    return isinstance(node, ast.Name) and node.id in _imports(program)


def is_type_test(use: ast.expr, program: Program) -> bool:
    """Return whether objects are tested against a class: by `except`, `isinstance` and the like."""
    parent = program.parents.get(use)
    if isinstance(parent, ast.Tuple | ast.BinOp):
        return is_type_test(parent, program)
    if isinstance(parent, ast.Call) and parent.func is not use:
        return callee(parent).lower().endswith(("instance", "subclass", "raises", "suppress"))
    return isinstance(parent, ast.ExceptHandler | ast.MatchClass | ast.Compare)


def is_statement(use: ast.expr, program: Program) -> bool:
    """Return whether a function is called, and its result thrown away."""
    parent = program.parents.get(call) if (call := call_of(use, program)) else None
    return isinstance(
        program.parents[parent] if isinstance(parent, ast.Await) else parent, ast.Expr
    )


def is_stepped(use: ast.expr, program: Program) -> bool:
    """Return whether a call's result may be needed as an iterator, and not only looped over."""
    call = call_of(use, program)
    parent = program.parents.get(call) if call else None
    if isinstance(parent, ast.Call):
        return callee(parent) == "next"
    return not isinstance(parent, ast.For | ast.comprehension | ast.Starred | ast.YieldFrom)


def is_taken_apart(value: ast.expr, program: Program, follows: bool = True) -> bool:
    """Return whether the code relies on a value's shape, there or through a variable."""
    match program.parents.get(value):
        case ast.Await() as parent:
            return is_taken_apart(parent, program, follows)
        case ast.Assign([ast.Name(name)]) | ast.AnnAssign(ast.Name(name)) if follows:
            return any(is_taken_apart(read, program, False) for read in reads_of(name, program))
        case ast.Assign([ast.Tuple() | ast.List()]) | ast.Starred() | ast.keyword(None):
            return True
        case ast.Subscript(whole) | ast.For(_, whole) | ast.comprehension(_, whole):
            return whole is value
    return False


@lru_cache(maxsize=1)
def _imports(program: Program) -> dict[str, str]:
    return imported_names(program.tree)


@lru_cache(maxsize=1)
def _reads(program: Program) -> defaultdict[str, list[ast.expr]]:
    reads: defaultdict[str, list[ast.expr]] = defaultdict(list)
    for node in ast.walk(program.tree):
        if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Load):
            reads[node.id].append(node)
    return reads
