"""Works out what a function does when one of its parameters has a given value."""

import ast
import operator
from collections.abc import Callable
from copy import deepcopy
from typing import Any

from agentcli.languages.python.fixes.forwarding import is_literal
from agentcli.languages.python.syntax import Function, dotted

_COMPARISONS: dict[type[ast.cmpop], Callable[[Any, Any], bool]] = {
    ast.Eq: operator.eq,
    ast.NotEq: operator.ne,
    ast.Is: operator.is_,
    ast.IsNot: operator.is_not,
}


def specialised(function: Function, name: str, value: str) -> Function | None:
    """Return the function with a value in place of a parameter, and without the dead branches.

    The value is a literal, or the name of a marker such as `MISSING`. Return `None` if the
    parameter is bound again.
    """
    for node in ast.walk(function):
        if isinstance(node, ast.Name) and node.id == name and not isinstance(node.ctx, ast.Load):
            return None
    copy = deepcopy(function)
    _Specialiser(name, value).generic_visit(copy)
    return copy


def outcome(test: ast.expr, name: str, value: str) -> bool | None:
    """Return what a test gives for this value of a parameter, if nothing else matters to it."""
    specialiser = _Specialiser(name, value)
    return specialiser.truth(specialiser.visit(deepcopy(test)))


class _Specialiser(ast.NodeTransformer):
    def __init__(self, name: str, value: str) -> None:
        self._name = name
        self._value = value

    def visit_Name(self, node: ast.Name) -> ast.expr:
        return ast.parse(self._value, mode="eval").body if node.id == self._name else node

    def visit_IfExp(self, node: ast.IfExp) -> ast.expr:
        self.generic_visit(node)
        truth = self.truth(node.test)
        return node if truth is None else node.body if truth else node.orelse

    def visit_If(self, node: ast.If) -> ast.stmt | list[ast.stmt]:
        self.generic_visit(node)
        truth = self.truth(node.test)
        return node if truth is None else node.body if truth else node.orelse

    def generic_visit(self, node: ast.AST) -> ast.AST:
        super().generic_visit(node)
        if isinstance(body := getattr(node, "body", None), list):
            ends = (at for at, line in enumerate(body) if isinstance(line, ast.Return | ast.Raise))
            del body[next(ends, len(body)) + 1 :]
        return node

    def truth(self, test: ast.expr) -> bool | None:
        match test:
            case ast.Constant(value):
                return bool(value)
            case ast.UnaryOp(ast.Not(), operand):
                return None if (inner := self.truth(operand)) is None else not inner
            case ast.BoolOp(kind, parts):
                truths, deciding = set(map(self.truth, parts)), isinstance(kind, ast.Or)
                return deciding if deciding in truths else None if None in truths else not deciding
            case ast.Compare(left, [kind], [right]) if type(kind) in _COMPARISONS:
                sides = self._known(left), self._known(right)
                if sides[0] and sides[1]:
                    return _COMPARISONS[type(kind)](sides[0][0], sides[1][0])
        return None

    def _known(self, side: ast.expr) -> list[object]:
        """Return a list with the value of one side of a comparison, or an empty one."""
        if isinstance(side, ast.Constant):
            return [side.value]
        is_marker = not is_literal(self._value) and dotted(side) == self._value
        return [self] if is_marker else []
