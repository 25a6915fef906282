"""Finds out whether an answer calls its own functions, and tidies a model's example call."""

import ast

from agentcli.languages.python.aliases import spelt_out
from agentcli.languages.python.syntax import source_of

_Definition = ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef


def uncalled_names(tree: ast.Module) -> set[str]:
    """Return the names that the program defines, unless it already calls one."""
    defined = {node.name for node in tree.body if isinstance(node, _Definition)}
    statements = [node for node in tree.body if not isinstance(node, _Definition)]
    return set() if defined & _names_in(statements) else defined


def example_call(tree: ast.Module, names: set[str]) -> str:
    """Return the statements with the imports that they lack, or "" if they use none of `names`."""
    kept = [statement for statement in tree.body if not _redefines(statement, names)]
    used = _names_in(kept)
    imports = [
        f"import {module} as {name}"
        for name in sorted(used)
        if (module := spelt_out(name)) != name and module.islower()
    ]
    return "\n".join([*imports, *map(source_of, kept)]) if names & used else ""


def _redefines(statement: ast.stmt, names: set[str]) -> bool:
    if isinstance(statement, ast.ImportFrom):
        return any(alias.name in names for alias in statement.names)
    return isinstance(statement, _Definition) and statement.name in names


def _names_in(statements: list[ast.stmt]) -> set[str]:
    nodes = (node for statement in statements for node in ast.walk(statement))
    return {node.id for node in nodes if isinstance(node, ast.Name)}
