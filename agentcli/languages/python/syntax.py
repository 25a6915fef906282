"""Small helpers that parse Python and read its syntax trees."""

import ast
import operator
import sys
import warnings
from collections.abc import Callable
from typing import Any

from agentcli.languages.python.api.outline import Signature

Function = ast.FunctionDef | ast.AsyncFunctionDef
_COMPARISONS: dict[type[ast.cmpop], Callable[[Any, Any], bool]] = {
    ast.Lt: operator.lt,
    ast.LtE: operator.le,
    ast.Gt: operator.gt,
    ast.GtE: operator.ge,
    ast.Eq: operator.eq,
    ast.NotEq: operator.ne,
}


def parse(source: str | bytes) -> ast.Module | SyntaxError:
    """Parse Python without printing its warnings. Return the fault if it cannot be parsed."""
    try:
        with warnings.catch_warnings(action="ignore"):
            return ast.parse(source)
    except SyntaxError as error:
        return error
    except (ValueError, RecursionError, MemoryError):
        return SyntaxError("it is nested too deeply, or is not text")


def compile_error(source: str, name: str) -> SyntaxError | None:
    """Return a fault that only compiling shows, such as a `return` outside a function."""
    try:
        with warnings.catch_warnings(action="ignore"):
            compile(source, name, "exec", dont_inherit=True)
    except SyntaxError as error:
        return error
    except RecursionError:  # It parses, but is too deep for the compiler to judge.
        return None
    return None


def dotted(node: ast.AST | None) -> str:
    """Return "a.b" for `a.b` or `a.b[c]`, and "" for a node that is not a name."""
    match node:
        case ast.Name(name):
            return name
        case ast.Attribute(value, name):
            return f"{owner}.{name}" if (owner := dotted(value)) else ""
        case ast.Subscript(value):
            return dotted(value)
    return ""


def callee(node: ast.AST) -> str:
    """Return the dotted name that a call calls. For any other node, return its own name."""
    return dotted(node.func if isinstance(node, ast.Call) else node)


def strings(node: ast.AST) -> list[str]:
    """Return the string literals in a node, in order. F-string fields stay, in braces."""
    if isinstance(node, ast.Constant):
        return [node.value] if isinstance(node.value, str) else []
    if isinstance(node, ast.FormattedValue):
        return [f"{{{dotted(node.value)}}}"]
    found = [text for child in ast.iter_child_nodes(node) for text in strings(child)]
    return ["".join(found)] if isinstance(node, ast.JoinedStr) else found


def source_of(node: ast.expr) -> str:
    return node.id if isinstance(node, ast.Name) else ast.unparse(node)


def signature(function: Function) -> Signature:
    """Return a function's parameters and return annotation, as source text."""
    arguments = function.args
    positional = [*arguments.posonlyargs, *arguments.args]
    defaults = [*[None] * (len(positional) - len(arguments.defaults)), *arguments.defaults]
    parameters = list(map(_parameter, positional, defaults))
    if arguments.posonlyargs:
        parameters.insert(len(arguments.posonlyargs), "/")
    if arguments.vararg or arguments.kwonlyargs:
        parameters.append("*" + (_parameter(arguments.vararg) if arguments.vararg else ""))
    parameters += map(_parameter, arguments.kwonlyargs, arguments.kw_defaults)
    if arguments.kwarg:
        parameters.append("**" + _parameter(arguments.kwarg))
    return Signature(parameters, source_of(function.returns) if function.returns else "")


def _parameter(parameter: ast.arg, default: ast.expr | None = None) -> str:
    annotation = parameter.annotation
    if isinstance(annotation, ast.Subscript) and dotted(annotation).endswith("Annotated"):
        annotation = getattr(annotation.slice, "elts", [annotation])[0]  # Drop long metadata.
    text = f"{parameter.arg}: {source_of(annotation)}" if annotation else parameter.arg
    return f"{text}{' = ' if annotation else '='}{source_of(default)}" if default else text


def static_outcome(test: ast.expr, version: tuple[int, int]) -> bool | None:
    """Evaluate a test of Python's version, the platform or `__name__`. Return `None` if unknown."""
    match test:
        case ast.BoolOp(bool_op, parts):
            outcomes = {static_outcome(part, version) for part in parts}
            deciding = isinstance(bool_op, ast.Or)
            if deciding in outcomes:
                return deciding
            return None if None in outcomes else not deciding
        case ast.Compare(left, [comparison], [right]) if type(comparison) in _COMPARISONS:
            facts = {"sys.version_info": (*version, 99), "sys.platform": sys.platform}
            known = {**facts, "__name__": ""}.get(dotted(left))
            if known is not None and not isinstance(left, ast.Subscript):
                try:
                    return _COMPARISONS[type(comparison)](known, ast.literal_eval(right))
                except (ValueError, TypeError):
                    return None
    return None
