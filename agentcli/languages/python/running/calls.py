"""Finds out whether an answer calls its own functions, and tidies an example call of them."""

import ast
from collections.abc import Iterator

from agentcli.languages.python.aliases import spelt_out
from agentcli.languages.python.examples.statements import joined, statements_of
from agentcli.languages.python.syntax import parse, source_of

MAX_LINES = 60
_Definition = ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef


def uncalled_in(tree: ast.Module) -> dict[str, list[str]]:
    """Return what the program defines, unless it already calls one. Its entry point comes last."""
    definitions = [node for node in tree.body if isinstance(node, _Definition)]
    others = [node for node in tree.body if not isinstance(node, _Definition | ast.Assign)]
    results = [node for node in tree.body if isinstance(node, ast.Assign)]
    functions = {node.name for node in definitions if not isinstance(node, ast.ClassDef)}
    called = {
        source_of(it.func) for node in results for it in ast.walk(node) if isinstance(it, ast.Call)
    }
    if (functions or {node.name for node in definitions}) & (_names_in(others) | called):
        return {}
    used = _names_in(list(definitions))
    definitions.sort(key=lambda node: (node.name in functions, node.name not in used))
    return {node.name: _parameters(node) for node in definitions}


def example_call(text: str, names: set[str]) -> str:
    """Return the statements with just the imports that they need. The text may end in mid-line."""
    lines = text.split("\n")[:MAX_LINES]
    trees = (parse("\n".join(lines[:end])) for end in range(len(lines), -1, -1))
    tree = next(tree for tree in trees if not isinstance(tree, SyntaxError))
    plain = list(_plain(tree.body, names))
    statements = [it for node in plain for it in statements_of(node, source_of(node))]
    used = {name for each in statements for name in each.needs}
    own = [each.text for each in statements if each.is_import and each.binds & used]
    unbound = sorted(used - {name for each in statements for name in each.binds})
    modules = ((name, spelt_out(name)) for name in unbound)
    usual = [
        f"import {full} as {name}" for name, full in modules if full != name and full.islower()
    ]
    return "\n".join([*joined([*own, *usual]), *(it.text for it in statements if not it.is_import)])


def _plain(statements: list[ast.stmt], names: set[str]) -> Iterator[ast.stmt]:
    """Take off guards, prints and assertions, so that each call shows its own outcome."""
    for node in statements:
        match node:
            case ast.Try(body) | ast.If(ast.Compare(ast.Name("__name__")), body):
                yield from _plain(body, names)
            case ast.Assert(ast.Compare(left)) | ast.Assert(left):
                yield ast.Expr(left)
            case ast.Expr(ast.Call(ast.Name("print"), [ast.Call() | ast.Name() as shown], [])):
                yield ast.Expr(shown)
            case ast.ImportFrom(_, aliases) if any(alias.name in names for alias in aliases):
                pass
            case ast.Raise():
                pass
            case _ if not (isinstance(node, _Definition) and node.name in names):
                yield node


def _parameters(node: _Definition) -> list[str]:
    if isinstance(node, ast.ClassDef):
        return []
    return [each.arg for each in (*node.args.posonlyargs, *node.args.args)]


def _names_in(statements: list[ast.stmt]) -> set[str]:
    nodes = (node for statement in statements for node in ast.walk(statement))
    return {node.id for node in nodes if isinstance(node, ast.Name)}
