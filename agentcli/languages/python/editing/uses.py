"""Lists the dotted names that a file needs from other modules."""

import ast
import mimetypes
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Literal, NamedTuple

from agentcli.languages.python.bindings import parameters_of
from agentcli.languages.python.syntax import callee, dotted, strings

_DOTTED = re.compile(r"[A-Za-z_]\w*(?:[.:][A-Za-z_]\w*)+")
_ENTRY_POINT = re.compile(r"""= *["']?([A-Za-z_][\w.]*:\w+)""")


class Use(NamedTuple):
    level: int  # the dots of a relative import
    parts: tuple[str, ...]
    imported: int  # how many of the parts must be modules
    kind: Literal["import", "attribute", "star", "string"] = "import"

    def then(self, kind: Literal["attribute", "star"], *parts: str) -> "Use":
        return Use(self.level, (*self.parts, *parts), self.imported, kind)


def entry_points(manifest: str) -> Iterator[tuple[Use, int]]:
    for number, line in enumerate(manifest.split("\n"), 1):
        yield from ((_in_string(name), number) for name in _ENTRY_POINT.findall(line))


def uses_in(tree: ast.Module, path: Path) -> Iterator[tuple[Use, int]]:
    """Yield each use with its line."""
    nodes, imports = list(ast.walk(tree)), []
    for node in nodes:
        if isinstance(node, ast.Import | ast.ImportFrom):
            imports += (found := list(_imports(node)))
            yield from ((use, node.lineno) for _, use in found)
    rebound = {name for node in nodes for name in _bound_by(node)}
    aliases = {alias: use for alias, use in imports if alias and alias not in rebound}
    stars = [use for alias, use in imports if alias == "*"]
    labels = {call.args[0] for call in nodes if isinstance(call, ast.Call) and _names_logger(call)}
    for node in nodes:
        if isinstance(node, ast.Name) and node.id not in rebound and node.id not in aliases:
            yield from ((use.then("star", node.id), node.lineno) for use in stars)
        elif isinstance(node, ast.expr | ast.Assign) and node not in labels:
            yield from ((use, node.lineno) for use in _uses_by(node, aliases, path))


def _imports(node: ast.Import | ast.ImportFrom) -> Iterator[tuple[str, Use]]:
    """Yield each use, with the name that then stands for it, or "" if there is none."""
    for alias in node.names:
        if isinstance(node, ast.Import):
            parts = tuple(alias.name.split("."))
            yield alias.asname or "", Use(0, parts, len(parts))
            yield "" if alias.asname else parts[0], Use(0, parts[:1], 1)
        else:
            module = tuple(node.module.split(".")) if node.module else ()
            parts = module if alias.name == "*" else (*module, alias.name)
            yield alias.asname or alias.name, Use(node.level, parts, len(module))


def _uses_by(node: ast.AST, aliases: dict[str, Use], path: Path) -> Iterator[Use]:
    def member(owner: ast.expr, name: str) -> list[Use]:
        first, *rest = dotted(owner).split(".")
        return [aliases[first].then("attribute", *rest, name)] if first in aliases else []

    match node:
        case ast.Attribute(owner, name, ast.Load()):
            yield from member(owner, name)
        case ast.Call(args=[ast.Constant(str(name))]) if callee(node).endswith("import_module"):
            yield Use(0, parts := tuple(name.split(".")), len(parts), "string")
        case ast.Call(args=[owner, ast.Constant(str(name)), *_]) if _takes_member(node):
            yield from member(owner, name)
        case ast.Assign([ast.Name("__all__")], names):
            own = () if path.stem == "__init__" else (path.stem,)
            yield from (Use(1, (*own, name), len(own), "attribute") for name in strings(names))
        case ast.Constant(str(text)) if _DOTTED.fullmatch(text):
            is_file_name = f".{text.rpartition('.')[2]}" in mimetypes.types_map
            yield from [] if is_file_name else [_in_string(text)]


def _takes_member(call: ast.Call) -> bool:
    name = dotted(call.func)
    return name.endswith(("patch.object", ".setattr")) or (name == "getattr" and not call.args[2:])


def _names_logger(call: ast.Call) -> bool:
    return bool(call.args) and "logger" in dotted(call.func).lower()


def _in_string(name: str) -> Use:
    return Use(0, tuple(re.split("[.:]", name)), 1, "string")


def _bound_by(node: ast.AST) -> list[str]:
    match node:
        case ast.Name(name, ast.Store()) | ast.FunctionDef(name) | ast.ClassDef(name):
            return [name]
        case ast.arguments():
            return [parameter.arg for parameter in parameters_of(node)]
    return []
