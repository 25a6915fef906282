"""Arithmetic over a syntax tree. Nothing is executed, and every number has a size limit."""

import ast
import math
import operator
import re
import warnings
from collections.abc import Callable
from typing import Any

from agentcli.base.errors import UsageError

MAX_LENGTH = 1000
MAX_DIGITS = 4000
_MAX_COUNT = 10_000  # for factorial and similar functions, whose work grows with the value


def _power(base: float, exponent: float) -> Any:
    if abs(base) > 1 and exponent > 0 and exponent * math.log10(abs(base)) > MAX_DIGITS:
        raise OverflowError
    return base**exponent


def _bounded(function: Callable[..., Any]) -> Callable[..., Any]:
    """Wrap the function to raise `OverflowError` for arguments that would take too long."""

    def call(*numbers: float) -> Any:
        if abs(numbers[-1]) > _MAX_COUNT or (function is math.perm and len(numbers) < 2):
            raise OverflowError
        if function in (math.comb, math.perm) and numbers[0] > 10**18:
            raise OverflowError
        return function(*numbers)

    return call


_OPERATORS: dict[type[ast.AST], Callable[..., Any]] = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.Div: operator.truediv,
    ast.FloorDiv: operator.floordiv,
    ast.Mod: operator.mod,
    ast.Pow: _power,
    ast.BitAnd: operator.and_,
    ast.BitOr: operator.or_,
    ast.LShift: lambda number, bits: number * _power(2, bits),
    ast.RShift: operator.rshift,
    ast.UAdd: operator.pos,
    ast.USub: operator.neg,
}
_PLAIN_MATHS = """
    sqrt cbrt isqrt exp log log2 log10 sin cos tan asin acos atan atan2 sinh cosh tanh degrees
    radians floor ceil trunc fabs gcd lcm hypot
""".split()
_FUNCTIONS: dict[str, Callable[..., Any]] = {
    **{name: getattr(math, name) for name in _PLAIN_MATHS},
    **{name: _bounded(getattr(math, name)) for name in ("factorial", "comb", "perm")},
    "round": lambda number, digits=0: _bounded(round)(number, digits),
    "sum": lambda *numbers: sum(numbers),
    "mean": lambda *numbers: sum(numbers) / len(numbers),
    "ln": math.log,
    "pow": _power,
    "abs": abs,
    "min": min,
    "max": max,
}
_CONSTANTS = {"pi": math.pi, "e": math.e, "tau": math.tau}
_NOTATION = (
    (r"\b(?:math|np|numpy)\.", ""),
    (r"\^", "**"),
    (r"\u00d7|(?<=\d )x(?= \d)", "*"),
    (r"\u00f7", "/"),
    (r"\u2212", "-"),
    (r"([\d.]+)\s*%\s*(?:of\b|\*)", r"(\1 / 100) *"),
    (r"([\d.]+)\s*%(?=\s*(?:$|[)/]))", r"(\1 / 100)"),
    (r"(\d+)!", r"factorial(\1)"),
)


def evaluate(expression: str) -> str:
    """Return the value of the expression as text. Raise `UsageError` if it cannot be computed."""
    if len(expression) > MAX_LENGTH:
        raise UsageError(f"The expression is longer than {MAX_LENGTH:,} characters.")
    try:
        with warnings.catch_warnings(action="ignore"):
            value = _value(ast.parse(_as_python(expression), mode="eval").body)
    except OverflowError:
        raise UsageError(f"The result is too large: the limit is {MAX_DIGITS} digits.") from None
    except ZeroDivisionError:
        raise UsageError("Division by zero.") from None
    except ValueError:
        raise UsageError("The result is undefined for those numbers.") from None
    except (SyntaxError, TypeError, IndexError, RecursionError, MemoryError):
        raise UsageError("That is not arithmetic.", "Answer other questions yourself.") from None
    return str(value) if isinstance(value, int) else f"{value:.15g}"


def _as_python(expression: str) -> str:
    """Rewrite everyday notation, such as `2^3`, `5!` and `10% of 50`, as Python."""
    expression = " ".join(expression.split()).rstrip("= ")
    if not re.search(r"[A-Za-z]\w*\(", expression):  # In a call, a comma separates arguments.
        expression = re.sub(r"(?<=\d),(?=\d{3}\b)", "", expression)
    for written, python in _NOTATION:
        expression = re.sub(written, python, expression)
    return expression


def _value(node: ast.expr) -> int | float:
    match node:
        case ast.Constant(int() | float() as number) if not isinstance(number, bool):
            result = number
        case ast.Name(name) if name in _CONSTANTS:
            result = _CONSTANTS[name]
        case ast.UnaryOp(op, operand) if type(op) in _OPERATORS:
            result = _OPERATORS[type(op)](_value(operand))
        case ast.BinOp(left, op, right) if type(op) in _OPERATORS:
            result = _OPERATORS[type(op)](_value(left), _value(right))
        case ast.Call(ast.Name(name), [ast.List(items) | ast.Tuple(items)] | items, []) if (
            name in _FUNCTIONS
        ):
            result = _FUNCTIONS[name](*map(_value, items))
        case _:
            raise SyntaxError
    if isinstance(result, complex) or result != result:
        raise ValueError
    if abs(result) >= 10**MAX_DIGITS:
        raise OverflowError
    return result
