"""Small readings of syntax trees."""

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
    """`a.b` for `a.b` or `a.b[c]`, and nothing for what is not a name."""
    match node:
        case ast.Name(name):
            return name
        case ast.Attribute(value, name):
            return f"{owner}.{name}" if (owner := dotted(value)) else ""
        case ast.Subscript(value):
            return dotted(value)
    return ""


def callee(node: ast.AST) -> str:
    return dotted(node.func if isinstance(node, ast.Call) else node)


def strings(node: ast.AST) -> list[str]:
    """The text written in a node, in order. The holes of an f-string stay, in braces."""
    if isinstance(node, ast.Constant):
        return [node.value] if isinstance(node.value, str) else []
    if isinstance(node, ast.FormattedValue):
        return [f"{{{dotted(node.value)}}}"]
    found = [text for child in ast.iter_child_nodes(node) for text in strings(child)]
    return ["".join(found)] if isinstance(node, ast.JoinedStr) else found


def source_of(node: ast.expr) -> str:
    return node.id if isinstance(node, ast.Name) else ast.unparse(node)


def signature(function: Function) -> Signature:
    given = function.args
    positional = [*given.posonlyargs, *given.args]
    defaults = [*[None] * (len(positional) - len(given.defaults)), *given.defaults]
    parameters = list(map(_parameter, positional, defaults))
    if given.posonlyargs:
        parameters.insert(len(given.posonlyargs), "/")
    if given.vararg or given.kwonlyargs:
        parameters.append("*" + (_parameter(given.vararg) if given.vararg else ""))
    parameters += map(_parameter, given.kwonlyargs, given.kw_defaults)
    if given.kwarg:
        parameters.append("**" + _parameter(given.kwarg))
    return Signature(parameters, source_of(function.returns) if function.returns else "")


def _parameter(parameter: ast.arg, default: ast.expr | None = None) -> str:
    annotation = parameter.annotation
    if isinstance(annotation, ast.Subscript) and dotted(annotation).endswith("Annotated"):
        annotation = getattr(annotation.slice, "elts", [annotation])[0]  # The rest may be pages.
    text = f"{parameter.arg}: {source_of(annotation)}" if annotation else parameter.arg
    return f"{text}{' = ' if annotation else '='}{source_of(default)}" if default else text


def truth(test: ast.expr, version: tuple[int, int]) -> bool | None:
    """The outcome of a test of Python's version or the platform; else `None`."""
    match test:
        case ast.BoolOp(joint, parts):
            outcomes = {truth(part, version) for part in parts}
            deciding = isinstance(joint, ast.Or)
            if deciding in outcomes:
                return deciding
            return None if None in outcomes else not deciding
        case ast.Compare(left, [sign], [right]) if type(sign) in _COMPARISONS:
            facts = {"sys.version_info": (*version, 99), "sys.platform": sys.platform}
            known = {**facts, "__name__": ""}.get(dotted(left))
            if known is not None and not isinstance(left, ast.Subscript):
                try:
                    return _COMPARISONS[type(sign)](known, ast.literal_eval(right))
                except (ValueError, TypeError):
                    return None
    return None
