"""Small helpers that parse Python and read its syntax trees."""

import ast
import operator
import sys
import warnings
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

from agentcli.base.errors import UsageError
from agentcli.base.regex import lazy_regex
from agentcli.base.text import MEGABYTE, decode
from agentcli.languages.python.api.signature import Parameter, ParameterKind, Signature

if TYPE_CHECKING:
    from agentcli.languages.python.newer_syntax import NewerSource

Function = ast.FunctionDef | ast.AsyncFunctionDef
MAX_NEWER_SYNTAX_SIZE = 2 * MEGABYTE  # Larger files are read only with our own Python's grammar.
PATCHED = lazy_regex(  # the attribute that a call replaces
    r"""(?:patch(?:\.object)?|setattr)\(\s*(?:[\w.]+,\s*)?["'](?:[\w.]+\.)?(\w+)"""
)
_OLDEST_GRAMMAR = (3, 11)
_SIGN_OF_NEWER_SYNTAX = lazy_regex(
    r"""\b(?:(?:def|class)[\s\\]+[^\s(:\[]+[\s\\]*\[|type[\s\\]+[^\s=\[]+[\s\\]*[=\[]"""
    r"""|lazy[\s\\]+(?:import|from)|except\b[^:]{0,500},|(?i:[ft]r?|r[ft])['"])"""
    r"""|[(\[{]\s*(?:#.{0,200}\s+){0,9}\*"""
)
_COMPARISONS: dict[type[ast.cmpop], Callable[[Any, Any], bool]] = {
    ast.Lt: operator.lt,
    ast.LtE: operator.le,
    ast.Gt: operator.gt,
    ast.GtE: operator.ge,
    ast.Eq: operator.eq,
    ast.NotEq: operator.ne,
    ast.In: lambda item, items: item in items,
    ast.NotIn: lambda item, items: item not in items,
}
_SYSTEMS = {"linux": "Linux", "darwin": "Darwin", "win32": "Windows"}


def parse(source: str | bytes, version: tuple[int, int] | None = None) -> ast.Module | SyntaxError:
    """Parse Python without printing its warnings. Return the fault if it cannot be parsed.

    Syntax newer than our own Python's is read too. If a version is given, what came after both
    that version and 3.11 is a fault.
    """
    grammar = min(max(version, _OLDEST_GRAMMAR), sys.version_info[:2]) if version else None
    try:
        with warnings.catch_warnings(action="ignore"):
            try:
                return ast.parse(source, feature_version=grammar)
            except SyntaxError as error:
                return _parse_newer(source, version) or error
    except (ValueError, RecursionError, MemoryError):
        return SyntaxError("it is nested too deeply, or is not text")


def _parse_newer(
    source: str | bytes, version: tuple[int, int] | None
) -> ast.Module | SyntaxError | None:
    """Return the tree or the first fault of source that has newer syntax, and otherwise `None`."""
    try:
        text = source if isinstance(source, str) else decode(source, "source")
    except UsageError:
        return None
    if not (newer := _with_newer_syntax(text)):
        return None
    faults = []
    try:
        tree = newer.tree()
    except SyntaxError as error:
        faults.append(error)
    if version and (too_new := [use for use in newer.features if use.version > version]):
        offset, name, needed = min(too_new)
        message = "{} needs Python {}.{}, not {}.{}".format(name, *needed, *version)
        faults.append(newer.error(message, offset))
    return min(faults, key=lambda fault: fault.lineno or 0) if faults else tree


def _with_newer_syntax(text: str) -> "NewerSource | None":
    if len(text) > MAX_NEWER_SYNTAX_SIZE or not _SIGN_OF_NEWER_SYNTAX.search(text):
        return None
    from agentcli.languages.python.newer_syntax import NewerSource

    newer = NewerSource(text)
    return newer if newer.features else None


def compile_error(source: str, name: str) -> SyntaxError | None:
    """Return a fault that only compiling shows, such as a `return` outside a function.

    Newer syntax is no fault. The code around it is still judged.
    """
    try:
        with warnings.catch_warnings(action="ignore"):
            error = _compile_error(source, name)
            newer = _with_newer_syntax(source) if error else None
            return _compile_error(newer.masked_text, name) if newer else error
    except RecursionError:  # It parses, but is too deep for the compiler to judge.
        return None


def _compile_error(source: str, name: str) -> SyntaxError | None:
    try:
        compile(source, name, "exec", dont_inherit=True)
    except SyntaxError as error:
        return error
    return None


def nodes_in(root: ast.AST) -> list[ast.AST]:
    """Return what `ast.walk` yields. This is quicker, which counts when a library is read."""
    nodes = [root]
    for node in nodes:
        for field in node._fields:
            child = getattr(node, field, None)
            if type(child) is list:
                nodes += [item for item in child if isinstance(item, ast.AST)]
            elif isinstance(child, ast.AST):
                nodes.append(child)
    return nodes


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


def source_of(node: ast.AST) -> str:
    """Return a node as text, or "..." if our Python cannot write one of its f-strings."""
    try:
        return node.id if isinstance(node, ast.Name) else ast.unparse(node)
    except ValueError:
        return "..."


def signature(function: Function) -> Signature:
    arguments = function.args
    positional = [*arguments.posonlyargs, *arguments.args]
    defaults = [*[None] * (len(positional) - len(arguments.defaults)), *arguments.defaults]
    parameters = [
        _parameter(node, "positional" if node in arguments.posonlyargs else "either", default)
        for node, default in zip(positional, defaults, strict=True)
    ]
    if arguments.vararg:
        parameters.append(_parameter(arguments.vararg, "*"))
    for node, default in zip(arguments.kwonlyargs, arguments.kw_defaults, strict=True):
        parameters.append(_parameter(node, "keyword", default))
    if arguments.kwarg:
        parameters.append(_parameter(arguments.kwarg, "**"))
    return Signature(tuple(parameters), source_of(function.returns) if function.returns else "")


def _parameter(node: ast.arg, kind: ParameterKind, default: ast.expr | None = None) -> Parameter:
    annotation = node.annotation
    if isinstance(annotation, ast.Subscript) and dotted(annotation).endswith("Annotated"):
        annotation = getattr(annotation.slice, "elts", [annotation])[0]  # Drop long metadata.
    written_type = source_of(annotation) if annotation else ""
    return Parameter(node.arg, kind, written_type, source_of(default) if default else "")


def static_outcome(test: ast.expr, version: tuple[int, int], platform: str = "") -> bool | None:
    """Evaluate a test of Python's version, of `__name__` or of a given `sys.platform`.

    Return `None` if the outcome is not known.
    """
    match test:
        case ast.BoolOp(bool_op, parts):
            outcomes = {static_outcome(part, version, platform) for part in parts}
            deciding = isinstance(bool_op, ast.Or)
            if deciding in outcomes:
                return deciding
            return None if None in outcomes else not deciding
        case ast.UnaryOp(ast.Not(), operand):
            outcome = static_outcome(operand, version, platform)
            return None if outcome is None else not outcome
        case ast.Call(ast.Attribute(subject, "startswith"), [other]):
            compare: Callable[[Any, Any], bool] = str.startswith
        case ast.Compare(subject, [comparison], [other]) if type(comparison) in _COMPARISONS:
            compare = _COMPARISONS[type(comparison)]
        case _:
            return None
    known = _static_value(subject, version, platform)
    try:
        return None if known is None else compare(known, ast.literal_eval(other))
    except (ValueError, TypeError):
        return None


def _static_value(node: ast.expr, version: tuple[int, int], platform: str) -> object:
    values: dict[str, object] = {"sys.version_info": (*version, 99), "__name__": ""}
    if platform:
        values |= {
            "sys.platform": platform,
            "os.name": "nt" if platform == "win32" else "posix",
            "platform.system": _SYSTEMS.get(platform),
        }
    return None if isinstance(node, ast.Subscript) else values.get(callee(node))
