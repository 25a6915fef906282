"""Reads what the source of a deprecated name did, apart from warning."""

import ast
import re
from collections.abc import Iterator
from itertools import pairwise

from agentcli.languages.python.api.deprecations import SIGN
from agentcli.languages.python.api.resolver import ModuleNode, Node
from agentcli.languages.python.bindings import (
    imported_names,
    names_bound_by,
    parameters_of,
    statements_in,
)
from agentcli.languages.python.syntax import Function, callee, dotted, parse, source_of, strings

READING_SECONDS = 10.0
WARNS = re.compile(r"warn|deprecat", re.IGNORECASE)
_IS_BOOKKEEPING = re.compile(r"module|function_dispatch")
_KEEPS_BEHAVIOUR = re.compile(
    r"warn|deprecat|doc|module|function_dispatch|^(?:wraps|final|staticmethod|classmethod|property)$",
    re.IGNORECASE,
)


def statement_of(node: Node, name: str = "") -> ast.stmt | None:
    """Return the statement that defines a node, or its member `name`. A stub shows none."""
    file = node.module.file
    tree = parse(file.tree.read(file.path) or b"") if file.is_text and not file.is_stub else None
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
    parameters = {parameter.arg for parameter in parameters_of(function.args)}
    return [line for line in function.body if not _only_warns(line, parameters)]


def forwarded_value(function: Function) -> ast.expr | None:
    """Return the expression that is all a function does, apart from warning."""
    match real_work(function):
        case [ast.Return(ast.Await(value)) | ast.Expr(ast.Await(value) | ast.YieldFrom(value))]:
            return value
        case [ast.Return(value) | ast.Expr(value)] if isinstance(function, ast.FunctionDef):
            return value
    return None


def only_warns_and_returns(function: Function) -> bool:
    """Return whether a function ends in `return`, and has no decorator that does more than warn."""
    names = (callee(decorator).rpartition(".")[2] for decorator in function.decorator_list)
    are_harmless = all(WARNS.search(name) or _IS_BOOKKEEPING.search(name) for name in names)
    return are_harmless and isinstance(function.body[-1], ast.Return)


def has_own_decorator(old: Function | ast.ClassDef, new: Node) -> bool:
    """Return whether a decorator may make the old definition differ from its successor."""
    shared = {name.rpartition(".")[2] for name in new.definition.decorators}
    names = {callee(decorator).rpartition(".")[2] for decorator in old.decorator_list}
    return not all(map(_KEEPS_BEHAVIOUR.search, names - shared))


def wrapped_class(old: ast.stmt) -> str:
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


def renames_keyword(function: Function, old: str, new: str) -> bool:
    """Return whether a function only handed the value of the keyword `old` on to `new`."""
    if any(_is_renaming(decorator, old, new) for decorator in function.decorator_list):
        return True
    parameters = {parameter.arg for parameter in parameters_of(function.args)}
    uses = [line for line in function.body if _mentions(line, old)]
    if len(uses) != 1 or not isinstance(branch := uses[0], ast.If) or branch.orelse:
        return False
    work = [line for line in branch.body if not (_only_warns(line, parameters) or _refuses(line))]
    return list(map(source_of, work)) == [f"{new} = {old}"]


def ignores_keyword(function: Function, name: str) -> bool:
    """Return whether a function that has work of its own only warned of a parameter."""
    work = real_work(function)
    is_read = any(_mentions(line, word) for line in work for word in (name, "locals", "vars"))
    is_parameter = name in {parameter.arg for parameter in parameters_of(function.args)}
    is_abstract = all(isinstance(line, ast.Raise) for line in work)
    return is_parameter and not (is_read or is_abstract)


def _is_renaming(decorator: ast.expr, old: str, new: str) -> bool:
    """Recognise `@renamed("old", "new")` and its like, unless it also converts the value."""
    if not (isinstance(decorator, ast.Call) and SIGN.search(callee(decorator))):
        return False
    words = strings(decorator)
    keywords = [(keyword.arg, *strings(keyword.value)) for keyword in decorator.keywords]
    if (old, new) not in (*pairwise(words), *keywords):
        return False
    values = [*decorator.args, *(keyword.value for keyword in decorator.keywords)]
    return all(
        isinstance(value, ast.Constant) or WARNS.search(dotted(value)) or old in strings(value)
        for value in values
    )


def _only_warns(line: ast.stmt, parameters: set[str]) -> bool:
    match line:
        case ast.Import() | ast.ImportFrom():
            return True
        case ast.Expr(ast.Call() as call):
            return bool(WARNS.search(callee(call)))
        case ast.Assign([ast.Name(name)], message):
            return name not in parameters and _is_message(message)
        case ast.If(_, body, orelse):
            return all(_only_warns(inner, parameters) for inner in body + orelse)
    return _is_filler(line)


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


def _refuses(line: ast.stmt) -> bool:
    """Recognise the test that raises an error when both keywords are given."""
    return isinstance(line, ast.If) and not line.orelse and isinstance(line.body[0], ast.Raise)


def _mentions(line: ast.stmt, name: str) -> bool:
    return any(isinstance(node, ast.Name) and node.id == name for node in ast.walk(line))
