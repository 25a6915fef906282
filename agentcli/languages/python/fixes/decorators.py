"""Tells which of a library's decorators leave what a definition does as it is."""

import ast
import re

from agentcli.languages.python.api.resolver import Node
from agentcli.languages.python.bindings import bound_names
from agentcli.languages.python.fixes import old_code
from agentcli.languages.python.syntax import Function, callee, dotted

_ONLY_WARNS = re.compile(r"deprecat|function_dispatch", re.IGNORECASE)
BINDS = frozenset({"staticmethod", "classmethod", "property"})


def acting_decorators(definition: Function | ast.ClassDef, module: Node) -> set[str]:
    """Return the names of the decorators that may change what a call of the definition does."""
    acting = (each for each in definition.decorator_list if not is_spare(each, module))
    return {callee(each).rpartition(".")[2] for each in acting} - BINDS - {"wraps", "final"}


def is_spare(decorator: ast.expr, module: Node) -> bool:
    """Return whether it only deprecates, or its code hands back the very function that it got."""
    if _ONLY_WARNS.search(callee(decorator)):
        return True
    node = module.evaluate(callee(decorator)) if callee(decorator) else None
    code = old_code.statement_of(node) if node else None
    if not isinstance(decorator, ast.Call):
        return isinstance(code, Function) and _returns_parameter(code, 0)
    if node and isinstance(code, ast.ClassDef):
        method = old_code.statement_of(node, "__call__")
        return isinstance(method, Function) and _returns_parameter(method, 1)
    match code:
        case ast.FunctionDef(body=[*lines, ast.Return(ast.Name(name))]):
            inner = (line for line in lines if isinstance(line, Function) and line.name == name)
            return any(_returns_parameter(function, 0) for function in inner)
    return False


def _returns_parameter(function: Function, place: int) -> bool:
    """Return whether a decorator returns what it got, and sets at most private attributes on it."""
    names = [each.arg for each in (*function.args.posonlyargs, *function.args.args)][place:]
    if not names or names[0] in bound_names(function.body):
        return False
    nodes = list(old_code.own_nodes(function))
    returned = {dotted(node.value) for node in nodes if isinstance(node, ast.Return)}
    marks = {
        node.attr
        for node in nodes
        if isinstance(node, ast.Attribute) and isinstance(node.ctx, ast.Store)
        if dotted(node.value) == names[0]
    }
    return returned == {names[0]} and all(mark.startswith("_") for mark in marks)
