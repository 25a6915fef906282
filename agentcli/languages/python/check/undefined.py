"""Names that a program uses but never binds."""

import ast

from agentcli.check.findings import Finding, Fix
from agentcli.languages.python.aliases import ALIASES
from agentcli.languages.python.check.program import Program
from agentcli.languages.python.check.symbols import Symbols
from agentcli.registries.import_names import distribution_of

_NOTEBOOK_NAMES = frozenset({"display", "get_ipython", "In", "Out"})
_USUAL_HOMES = ("typing", "pathlib", "collections", "dataclasses", "functools", "io", "enum")


def judge_undefined(program: Program, symbols: Symbols, node: ast.Name) -> Finding | None:
    """`None` for what a fragment may leave to its reader."""
    name = node.id
    if program.document.format != "source" and name in _NOTEBOOK_NAMES:
        return None
    line = _import_line(program, symbols, node)
    is_left_to_reader = program.is_fragment and not line and not program.is_called(node)
    if program.has_star_import or is_left_to_reader:
        return None
    return Finding(
        program.document.name,
        node.lineno,
        name,
        "undefined-name",
        "warning" if program.is_fragment and not line else "error",
        f"{name} is not defined.{line and f' Add `{line}`.'}",
        (line,) if line else (),
        Fix(name, line, import_line=line) if line else None,
    )


def _import_line(program: Program, symbols: Symbols, node: ast.Name) -> str:
    """The import that was forgotten, where only one fits how the name is used."""
    name, parent = node.id, program.parents[node]
    if name in program.defined:
        return ""
    imported = symbols.nearby_modules
    if isinstance(parent, ast.Attribute):
        if name in ALIASES:
            return f"import {ALIASES[name]} as {name}"
        if symbols.named(f"{name}.{parent.attr}") or distribution_of(name):
            return f"import {name}"
        if symbols.named(f"{name}.{name}.{parent.attr}"):
            return f"from {name} import {name}"
        homes = [it for it in imported if _has_submodule(symbols, it, name, parent.attr)]
        if len(homes) == 1 and not _may_be_variable(program, name, parent):
            return f"from {homes[0]} import {name}"
    if not (name[0].isupper() or program.is_called(node) or isinstance(parent, ast.FunctionDef)):
        return ""
    for modules in (imported, _USUAL_HOMES):
        owners = (known for it in modules if (known := symbols.named(it)))
        offering = [it for it in owners if it.symbol.kind == "module" and name in it.symbol.names()]
        if len({found.symbol.location for it in offering if (found := it.member(name))}) == 1:
            return f"from {offering[0].symbol.name} import {name}"
    return ""


def _has_submodule(symbols: Symbols, package: str, name: str, member: str) -> bool:
    module = symbols.named(f"{package}.{name}")
    if not module or module.symbol.kind != "module":
        return False
    return module.symbol.main.path == module.symbol.name and member in module.symbol.names()


def _may_be_variable(program: Program, name: str, use: ast.Attribute) -> bool:
    """`path.exists()` and `engine.url` also fit the modules `os.path` and `sqlalchemy.engine`."""
    call = program.parents[use]
    has_arguments = isinstance(call, ast.Call) and call.func is use and bool(call.args)
    return name.islower() and use.attr.islower() and not has_arguments
