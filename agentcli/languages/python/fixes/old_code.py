"""Reads what the source of a deprecated name did, apart from warning."""

import ast
import re
from collections.abc import Iterator
from copy import deepcopy
from functools import lru_cache
from itertools import pairwise

from agentcli.languages.python.api.deprecations import SIGN
from agentcli.languages.python.api.resolver import ModuleNode, Node
from agentcli.languages.python.bindings import (
    blocks_of,
    imported_names,
    names_bound_by,
    parameters_of,
    statements_in,
)
from agentcli.languages.python.syntax import Function, callee, dotted, parse, source_of, strings

READING_SECONDS = 10.0
WARNS = re.compile(r"warn|deprecat", re.IGNORECASE)
_OF_A_CHANGE = re.compile(r"deprecat|remov|future|renamed|moved|instead|no longer", re.IGNORECASE)
_parsed = lru_cache(maxsize=8)(parse)


def statement_of(node: Node, name: str = "") -> ast.stmt | None:
    """Return the statement that defines a node, or its member `name`. A stub shows none."""
    file = node.module.file
    tree = _parsed(file.tree.read(file.path) or b"") if file.is_text and not file.is_stub else None
    body = tree.body if isinstance(tree, ast.Module) else []
    found = None
    for part in filter(None, f"{node.path.removeprefix(node.module.path)}.{name}".split(".")):
        binding = [line for line in statements_in(body) if part in names_bound_by(line)]
        # The last one follows any overloads, and a property's setter follows its getter.
        found = next((line for line in reversed(binding) if not _is_accessor(line)), None)
        body = found.body if isinstance(found, ast.ClassDef) else []
    return found


def global_name(module: Node, name: str) -> str:
    """Return the full name of what a plain name means in a module, or ""."""
    definition = module.definition.members.get(name)
    if definition and definition.kind == "import":
        return definition.target.replace(":", ".")
    found = module.evaluate(name)
    return found.path if found else ""


def inner_imports(definition: ast.stmt, module: ModuleNode) -> dict[str, str]:
    """Return the full name of each name that a definition imports for itself."""
    package = module.path if module.file.is_package else module.path.rpartition(".")[0]
    return imported_names(ast.Module([definition], []), package)


def inner_definitions(function: Function) -> list[str]:
    lines = statements_in(function.body)
    return [line.name for line in lines if isinstance(line, Function | ast.ClassDef)]


def real_work(function: Function) -> list[ast.stmt]:
    """Return a function's statements, without its docstring, imports and warnings."""
    needed = needed_names(function)
    lines = (line for line in function.body if not isinstance(line, ast.Import | ast.ImportFrom))
    return [line for line in lines if not only_warns(line, needed)]


def needed_names(function: Function) -> set[str]:
    """Return a function's parameters, and the names that it reads for more than a warning."""
    lines = statements_in(function.body)
    spare = {node for line in filter(is_warning, lines) for node in ast.walk(line)}
    names = (node for node in ast.walk(function) if isinstance(node, ast.Name))
    read = {node.id for node in names if isinstance(node.ctx, ast.Load) and node not in spare}
    return read | {parameter.arg for parameter in parameters_of(function.args)}


def forwarded_value(function: Function) -> ast.expr | None:
    """Return the expression that is all a function does, apart from warning."""
    match real_work(function):
        case [ast.Return(ast.Await(value)) | ast.Expr(ast.Await(value) | ast.YieldFrom(value))]:
            return value
        case [ast.Return(value) | ast.Expr(value)] if isinstance(function, ast.FunctionDef):
            return value
    return None


def without_warnings(function: Function) -> Function:
    copy = deepcopy(function)
    for node in ast.walk(copy):
        for block in blocks_of(node) if isinstance(node, ast.stmt) else ():
            block[:] = [line for line in block if not is_warning(line)]
    return copy


def own_nodes(function: Function) -> Iterator[ast.AST]:
    """Yield the nodes of a function's body, without those of the definitions inside it."""
    nodes: list[ast.AST] = list(function.body)
    for node in nodes:
        yield node
        if not isinstance(node, Function | ast.ClassDef | ast.Lambda):
            nodes += ast.iter_child_nodes(node)


def is_generator(function: Function) -> bool:
    return any(isinstance(node, ast.Yield | ast.YieldFrom) for node in own_nodes(function))


def wrapped_class(old: ast.stmt | None) -> str:
    """Return the one base of a class that adds nothing to it but warnings, or else ""."""
    match old:
        case ast.ClassDef(bases=[base], body=body) if all(
            _only_calls_super(line) if isinstance(line, Function) else _is_filler(line)
            for line in body
        ):
            return dotted(base)
    return ""


def wrapped_names(old: ast.Assign) -> Iterator[str]:
    """Yield the names that an assignment makes the same: `a = b = 1` or `a = deprecated(b)`."""
    yield from filter(None, map(dotted, old.targets))
    value = old.value
    while isinstance(value, ast.Call) and value.args and WARNS.search(source_of(value.func)):
        yield from filter(None, map(dotted, value.args))
        value = value.args[0]


def served_names(getter: Function, name: str) -> Iterator[str]:
    """Return the names that a module's `__getattr__` returns for a name."""
    return map(dotted, _served(getter, name))


def served_literal(getter: Function, name: str) -> str:
    """Return the constant that a module's `__getattr__` returns for a name, or ""."""
    constants = (value for value in _served(getter, name) if isinstance(value, ast.Constant))
    return next(map(source_of, constants), "")


def _served(getter: Function, name: str) -> Iterator[ast.expr | None]:
    for branch in ast.walk(getter):
        match branch:
            case ast.If(test, [*_, ast.Return(value)]) if name in strings(test):
                yield value


def renamed_by(decorator: ast.expr, old: str) -> str:
    """Return the new name that `@renamed("old", "new")` or its like gives a keyword, or ""."""
    if not (isinstance(decorator, ast.Call) and SIGN.search(callee(decorator))):
        return ""
    keywords = [(keyword.arg, *strings(keyword.value)) for keyword in decorator.keywords]
    pairs = (pair for pair in (*pairwise(strings(decorator)), *keywords) if len(pair) == 2)
    return next((new for name, new in pairs if name == old and new and new.isidentifier()), "")


def converts(decorator: ast.expr, old: str) -> bool:
    """Return whether such a decorator is also given something with which to change the value."""
    assert isinstance(decorator, ast.Call)
    values = [*decorator.args, *(keyword.value for keyword in decorator.keywords)]
    return not all(
        isinstance(value, ast.Constant) or WARNS.search(dotted(value)) or old in strings(value)
        for value in values
    )


def is_warning(line: ast.stmt) -> bool:
    """Recognise a warning of deprecation. One that says something else is part of the work."""
    match line:
        case ast.Expr(ast.Call() as call) if WARNS.search(callee(call)):
            is_spelt_out = any(" " in text for text in strings(call))
            return not is_spelt_out or bool(_OF_A_CHANGE.search(source_of(call)))
    return False


def only_warns(line: ast.stmt, needed: set[str]) -> bool:
    match line:
        case ast.Import() | ast.ImportFrom():
            return needed.isdisjoint(names_bound_by(line))
        case ast.Assign([ast.Name(name)], message):
            return name not in needed and _is_message(message)
        case ast.If(_, body, orelse):
            return all(only_warns(inner, needed) for inner in body + orelse)
    return is_warning(line) or _is_filler(line)


def _is_message(value: ast.expr) -> bool:
    match value:
        case ast.BinOp(text) | ast.Call(ast.Attribute(text, "format")):
            return _is_message(text)
    return isinstance(value, ast.Constant | ast.JoinedStr)


def _is_filler(line: ast.stmt) -> bool:
    is_text = isinstance(line, ast.Expr) and isinstance(line.value, ast.Constant)
    return is_text or isinstance(line, ast.Pass)


def _is_accessor(line: ast.stmt) -> bool:
    decorators = line.decorator_list if isinstance(line, Function) else []
    return any(dotted(decorator).endswith((".setter", ".deleter")) for decorator in decorators)


def _only_calls_super(method: Function) -> bool:
    call = forwarded_value(method)
    if not (isinstance(call, ast.Call) and source_of(call.func) == f"super().{method.name}"):
        return False
    values = [*call.args, *(keyword.value for keyword in call.keywords)]
    passed = [source_of(value).lstrip("*") for value in values]
    parameters = [parameter.arg for parameter in parameters_of(method.args)]
    return passed in (parameters, parameters[1:])


def mentions(line: ast.stmt, name: str) -> bool:
    return any(isinstance(node, ast.Name) and node.id == name for node in ast.walk(line))
