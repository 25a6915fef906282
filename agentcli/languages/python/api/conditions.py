"""Tells a test of whether a parameter was passed from a test of how it is used."""

import ast
from collections.abc import Mapping

from agentcli.languages.python.syntax import Function

Defaults = Mapping[str, ast.expr]


def defaults_of(function: Function) -> Defaults:
    """Return the default of each parameter that has one."""
    arguments = function.args
    positional = zip(reversed(arguments.args), reversed(arguments.defaults), strict=False)
    by_keyword = zip(arguments.kwonlyargs, arguments.kw_defaults, strict=True)
    return {parameter.arg: default for parameter, default in (*positional, *by_keyword) if default}


def passed_if(test: ast.expr, defaults: Defaults, outcome: bool = True) -> set[str]:
    """Return the keywords whose mere use gives `test` this outcome.

    `x is not None` asks whether `x` was passed. `isinstance(x, list)` asks only about some values.
    """
    match test:
        case ast.UnaryOp(ast.Not(), operand):
            return passed_if(operand, defaults, not outcome)
        case ast.BoolOp(operator, parts):
            found = [passed_if(part, defaults, outcome) for part in parts]
            is_any_enough = isinstance(operator, ast.Or) is outcome
            return set.union(*found) if is_any_enough else set.intersection(*found)
        case ast.Name(name) if isinstance(default := defaults.get(name), ast.Constant):
            return {name} if bool(default.value) is not outcome else set()
        case ast.Compare(left, [operator], [right]):
            return _compared(left, operator, right, defaults, outcome)
    return {key} if outcome and (key := _key_taken(test)) else set()


def _compared(
    left: ast.expr, operator: ast.cmpop, right: ast.expr, defaults: Defaults, outcome: bool
) -> set[str]:
    is_negated = isinstance(operator, ast.IsNot | ast.NotEq | ast.NotIn) is outcome
    match left, operator:
        case ast.Constant(str(key)), ast.In() | ast.NotIn():  # `"key" in kwargs`
            is_mapping = isinstance(right, ast.Name) and right.id not in defaults
            return {key} if is_mapping and key.isidentifier() and not is_negated else set()
        case ast.Name(name), ast.Is() | ast.IsNot() | ast.Eq() | ast.NotEq() if name in defaults:
            return {name} if _excludes_only(defaults[name], right, is_negated) else set()
    return {key} if is_negated and (key := _key_taken(left)) else set()


def _excludes_only(default: ast.expr, value: ast.expr, is_negated: bool) -> bool:
    """Return whether a comparison with `value` holds for whatever is passed but the default."""
    if not isinstance(default, ast.Constant):  # A sentinel has several spellings, and `None` too.
        return is_negated
    if not isinstance(value, ast.Constant):
        return False
    if is_negated:
        return value.value == default.value
    are_flags = isinstance(value.value, bool) and isinstance(default.value, bool)
    return are_flags and value.value != default.value


def _key_taken(node: ast.expr) -> str:
    """Return "key" for `kwargs.get("key")` or `kwargs.pop("key", None)`, or else ""."""
    match node:
        case ast.Call(ast.Attribute(ast.Name(), "get" | "pop"), [ast.Constant(str(key)), *_]):
            return key if key.isidentifier() else ""
    return ""
