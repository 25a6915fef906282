"""Strips a library's definition of all that a copy does not need."""

import ast
import re
from copy import deepcopy

from agentcli.languages.python.fixes.old_code import WARNS
from agentcli.languages.python.syntax import Function, callee, source_of

_IS_BOOKKEEPING = re.compile(r"deprecat|doc|module|function_dispatch", re.IGNORECASE)
_OF_REMOVAL = re.compile(r"deprecat|remove|Future", re.IGNORECASE)


def stripped(definition: ast.stmt) -> ast.stmt:
    """Return a copy without docstrings, annotations, imports and deprecation warnings."""
    copy = deepcopy(definition)
    for node in reversed(list(ast.walk(copy))):  # Inner blocks first, since they may become empty.
        if isinstance(node, ast.arg):
            node.annotation = None
        if isinstance(node, Function):
            node.returns = None
        if isinstance(node, Function | ast.ClassDef):
            decorators = node.decorator_list
            decorators[:] = [it for it in decorators if not _IS_BOOKKEEPING.search(callee(it))]
        if isinstance(body := getattr(node, "body", None), list):
            body[:] = [line for line in body if not _is_spare(line)] or [ast.Pass()]
    return copy


def _is_spare(line: ast.stmt) -> bool:
    match line:
        case ast.Import() | ast.ImportFrom() | ast.Expr(ast.Constant()):
            return True
        case ast.If(body=[ast.Pass()], orelse=[]):
            return True
        case ast.Expr(ast.Call() as call):
            return bool(WARNS.search(callee(call)) and _OF_REMOVAL.search(source_of(call)))
    return False
