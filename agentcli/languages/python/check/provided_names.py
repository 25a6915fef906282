"""Finds the names that one file puts in the scope of others."""

import ast
import re
from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress

from agentcli.base.regex import lazy_regex
from agentcli.languages.python.bindings import imported_names
from agentcli.languages.python.syntax import callee, dotted, nodes_in, parse, strings

_Write = tuple[ast.expr, str]
ANY = "*"  # among the names, if some are computed
_MODULE_NAMES = ("builtins", "__builtins__", "__builtin__")
# Parsing is slow, and most files that name the module only read it.
_MAY_ADD_BUILT_INS = lazy_regex(
    r"""builtins?(?:__)?(?: as \w|['"]?[\])]*(?:[\[,]|\.__dict__|\.update\(|\.\w.{0,200} = ))"""
    r"""|['"]builtins\.|\binstall\("""
)
_MAY_RUN_CODE = lazy_regex(r"\bexec\(|init_globals")


def provided_by(text: str) -> tuple[set[str], set[str]]:
    """Return the names that a module may put into `builtins`, and those it gives to `exec`."""
    may_add = ("builtin" in text or "gettext" in text) and _MAY_ADD_BUILT_INS.search(text)
    may_run = ("exec(" in text or "init_globals" in text) and _MAY_RUN_CODE.search(text)
    if (may_add or may_run) and isinstance(tree := parse(text), ast.Module):
        with suppress(RecursionError):
            nodes = nodes_in(tree)
            writes = list(_writes(nodes))
            given = _globals_given(nodes, writes) if may_run else set()
            return _built_ins_added(tree, nodes, writes), given
    return set(), set()


def _built_ins_added(tree: ast.Module, nodes: list[ast.AST], writes: list[_Write]) -> set[str]:
    imports = imported_names(tree).items()
    aliases = {name for name, full in imports if full.rpartition(".")[2] in _MODULE_NAMES}
    aliases.update(_MODULE_NAMES)
    names = {name for holder, name in writes if _is_built_ins(holder, aliases)}
    for call in (node for node in nodes if isinstance(node, ast.Call)):
        if callee(call).endswith("install"):  # as in `gettext.install(domain, names=["ngettext"])`
            names.update(name for name in strings(call) if name.endswith("gettext"))
        elif callee(call).endswith(("patch", "setattr")) and call.args:
            found = (re.fullmatch(r"builtins\.(\w+)", text) for text in strings(call.args[0]))
            names.update(match[1] for match in found if match)
    return names | set(filter(str.isidentifier, strings(tree))) if ANY in names else names


def _globals_given(nodes: list[ast.AST], writes: list[_Write]) -> set[str]:
    namespaces, tables = [], []
    for node in nodes:
        match node:
            case ast.Call(ast.Name("exec"), [_, *given]):
                namespaces += given
            case ast.keyword("init_globals", value):
                namespaces.append(value)
            case ast.Assign([target], value) | ast.AnnAssign(target, _, ast.expr() as value):
                tables.append((dotted(target), value))
    variables = set(map(dotted, namespaces)) - {""}
    namespaces += (value for name, value in tables if name in variables)
    names = {name for namespace in namespaces for name in _keys_of(namespace)}
    return (names | {name for holder, name in writes if dotted(holder) in variables}) - {ANY}


def _writes(nodes: list[ast.AST]) -> Iterator[_Write]:
    """Yield each object that gets an attribute or a key, with that name."""
    looped: dict[str, set[str]] = defaultdict(set)  # what each variable of a loop may be
    for node in nodes:
        names: set[str] = set()
        key: ast.expr | None = None
        match node:
            case ast.For(ast.Name(variable), values):
                looped[variable].update(_keys_of(values))
                continue
            case ast.Attribute(holder, name, ast.Store()):
                names = {name}
            case ast.Subscript(holder, key, ast.Store()):
                pass
            case ast.Call(ast.Attribute(holder, "update" | "setdefault"), given, keywords):
                names, key = {keyword.arg or ANY for keyword in keywords}, next(iter(given), None)
            case ast.Call(_, [holder, key, *_]) if callee(node).endswith(("setattr", ".object")):
                pass
            case _:
                continue
        names.update((looped.get(dotted(key)) or _keys_of(key)) if key else ())
        yield from ((holder, name) for name in names)


def _is_built_ins(node: ast.expr, aliases: set[str]) -> bool:
    """Return whether an expression is the module `builtins`, or its namespace."""
    match node:
        case ast.Attribute(owner, "__dict__") | ast.Call(ast.Name("vars"), [owner]):
            return _is_built_ins(owner, aliases)
        case ast.Subscript(_, ast.Constant(name)) | ast.Call(_, [ast.Constant(name)]):
            return name in _MODULE_NAMES  # from `sys.modules`, `globals()` or `__import__`
    return dotted(node).rpartition(".")[2] in aliases


def _keys_of(node: ast.expr) -> list[str]:
    """Return the names that a key or a table of them stands for, with `ANY` for a computed one."""
    match node:
        case ast.Constant(value):
            return [str(value)]
        case ast.Dict(items) | ast.List(items) | ast.Tuple(items) | ast.Set(items):
            return [name for item in items for name in (_keys_of(item) if item else [ANY])]
        case ast.Call(ast.Name("dict"), given, keywords):
            return [*(keyword.arg or ANY for keyword in keywords), *[ANY] * len(given)]
    return [ANY]
