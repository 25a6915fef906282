"""Strips a library's definition of all that a copy does not need."""

import ast
import re
from copy import deepcopy
from typing import TypeVar

from agentcli.languages.python.api.resolver import Node
from agentcli.languages.python.fixes.decorators import is_spare
from agentcli.languages.python.fixes.old_code import WARNS
from agentcli.languages.python.syntax import Function, callee, source_of

_OF_REMOVAL = re.compile(r"deprecat|remove|Future", re.IGNORECASE)
Definition = TypeVar("Definition", bound=ast.stmt)


def stripped(definition: ast.stmt, module: Node) -> ast.stmt:
    """Return a bare copy, which also lacks the decorators that change nothing."""
    copy = bare(definition)
    for node in ast.walk(copy):
        if isinstance(node, Function | ast.ClassDef):
            node.decorator_list = [it for it in node.decorator_list if not is_spare(it, module)]
    return copy


def bare(definition: Definition) -> Definition:
    """Return a copy without docstrings, annotations, imports and deprecation warnings."""
    copy = deepcopy(definition)
    for node in reversed(list(ast.walk(copy))):  # Inner blocks first, since they may become empty.
        if isinstance(node, ast.arg):
            node.annotation = None
        if isinstance(node, Function):
            node.returns = None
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
