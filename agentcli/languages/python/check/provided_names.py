"""Finds the names that one file puts in the scope of others."""

import ast
import re
from collections.abc import Iterator

from agentcli.languages.python.bindings import imported_names
from agentcli.languages.python.syntax import callee, dotted, parse, strings

ANY = "*"  # among the names, if some are computed
_MODULE_NAMES = ("builtins", "__builtins__", "__builtin__")
_MAY_WRITE = re.compile(  # Parsing is slow, and most files that name the module only read it.
    r"""builtins?(?:__)?(?: as \w|['"]?[\])]*(?:[\[,]|\.__dict__|\.update\(|\.\w.{0,200} = ))"""
    r"""|['"]builtins\.|\binstall\("""
)
_RUNS_CODE = re.compile(r"\bexec\(.*,|\bexec\($|init_globals", re.MULTILINE)
_KEY = re.compile(r"""["'](\w+)["'](?::|\] = )""")
_KEYWORDS = re.compile(r"\bdict\(([^)]{0,1000})")


def built_ins_added_by(text: str) -> set[str]:
    """Return the names that a module's text may put into `builtins`."""
    is_candidate = ("builtin" in text or "gettext" in text) and _MAY_WRITE.search(text)
    if not is_candidate or isinstance(tree := parse(text), SyntaxError):
        return set()
    imports = imported_names(tree).items()
    aliases = {name for name, full in imports if full.rpartition(".")[2] in _MODULE_NAMES}
    nodes = list(ast.walk(tree))
    names = {name for node in nodes for name in _added(node, nodes, {*aliases, *_MODULE_NAMES})}
    return names | set(
        filter(str.isidentifier, re.findall(r"""["'](\w+)["']""", text) if ANY in names else ())
    )


def globals_given_by(text: str) -> set[str]:
    """Return the names in the namespaces in which a module may run other files, as with `exec`."""
    if not (("exec(" in text or "init_globals" in text) and _RUNS_CODE.search(text)):
        return set()
    return {*_KEY.findall(text), *re.findall(r"(\w+)=", " ".join(_KEYWORDS.findall(text)))}


def _added(node: ast.AST, nodes: list[ast.AST], aliases: set[str]) -> Iterator[str]:
    match node:
        case ast.Attribute(owner, name, ast.Store()) if _is_built_ins(owner, aliases):
            yield name
        case ast.Subscript(owner, key, ast.Store()) if _is_built_ins(owner, aliases):
            yield from _values_of(key, nodes)
        case ast.Call(ast.Attribute(owner, "update" | "setdefault"), given, keywords):
            if _is_built_ins(owner, aliases):
                yield from (keyword.arg or ANY for keyword in keywords)
                yield from (name for first in given[:1] for name in _values_of(first, nodes))
        case ast.Call(_, given, keywords) if callee(node).endswith("install"):
            values = (*given, *(keyword.value for keyword in keywords))
            yield from (name for value in values for name in strings(value) if "gettext" in name)
        case ast.Call(_, [first, *rest]) if callee(node).endswith(("setattr", "patch", "object")):
            if rest and _is_built_ins(first, aliases):
                yield from _values_of(rest[0], nodes)
            elif isinstance(first, ast.Constant) and str(first.value).startswith("builtins."):
                yield str(first.value).removeprefix("builtins.")


def _is_built_ins(node: ast.expr, aliases: set[str]) -> bool:
    """Return whether an expression is the module `builtins`, or its namespace."""
    match node:
        case ast.Attribute(owner, "__dict__") | ast.Call(ast.Name("vars"), [owner]):
            return _is_built_ins(owner, aliases)
        case ast.Subscript(_, ast.Constant(name)) | ast.Call(_, [ast.Constant(name)]):
            return name in _MODULE_NAMES  # from `sys.modules`, `globals()` or `__import__`
    return dotted(node).rpartition(".")[2] in aliases


def _values_of(key: ast.expr, nodes: list[ast.AST]) -> list[str]:
    """Return the names that a key or a table of them stands for, with `ANY` for a computed one."""
    match key:
        case ast.Constant(value):
            return [str(value)]
        case ast.Dict(items) | ast.List(items) | ast.Tuple(items) | ast.Set(items):
            return [name for item in items for name in (_values_of(item, []) if item else [ANY])]
        case ast.Name(variable):
            loops = (node for node in nodes if isinstance(node, ast.For))
            sources = [loop.iter for loop in loops if dotted(loop.target) == variable]
            return [name for source in sources for name in _values_of(source, [])] or [ANY]
    return [ANY]
