"""Recognises a rename: of a word in Python files, and of a definition that an answer copies."""

import ast
import re
from collections.abc import Container, Iterable

from agentcli.languages.python.docs.questions import is_built_in
from agentcli.languages.python.editing.splicing import code_of
from agentcli.languages.python.syntax import Function, dotted, parse

_Definition = Function | ast.ClassDef


def is_plain_rename(texts: Iterable[str], old: str, new: str) -> bool:
    """`texts` are all the files that hold the old name."""
    texts = list(texts)
    trees = [tree for text in texts if isinstance(tree := parse(text), ast.Module)]
    owners = [
        owner
        for tree in trees
        for owner in ast.walk(tree)
        for node in ast.iter_child_nodes(owner)
        if isinstance(node, _Definition) and node.name == old
    ]
    if len(trees) < len(texts) or len(owners) != 1 or any(_is_taken(new, it) for it in trees):
        return False
    owner = owners[0].name if isinstance(owners[0], ast.ClassDef) else ""
    return not any(_has_other_meaning(tree, old, owner) for tree in trees)


def is_copy(file: ast.Module, node: ast.AST, named: Container[str]) -> bool:
    """Return whether `node` only renames a definition of the file, and both are `named`."""
    if not (isinstance(node, _Definition) and node.name in named and _has_code(node)):
        return False
    others = (it for it in ast.walk(file) if isinstance(it, _Definition) and it.name != node.name)
    return any(it.name in named and _code(it) == _code(node) for it in others)


def _has_code(node: _Definition) -> bool:
    """Classes with no methods, such as exceptions, are often alike."""
    return any(isinstance(it, Function) for it in ast.walk(node))


def _code(node: _Definition) -> list[object]:
    """Return all but its name and its docstrings."""
    if isinstance(node, Function):
        return code_of(node)
    members = (it for it in (*node.bases, *node.body) if not isinstance(it, ast.Expr))
    return [(it.name, _code(it)) if isinstance(it, _Definition) else ast.dump(it) for it in members]


def _is_taken(name: str, tree: ast.Module) -> bool:
    is_reserved = not name.isidentifier() or is_built_in(name)
    fields = ("id", "attr", "arg", "name", "asname")
    return is_reserved or any(
        getattr(node, field, None) == name for node in ast.walk(tree) for field in fields
    )


def _has_other_meaning(tree: ast.Module, name: str, owner: str) -> bool:
    """It may be a variable, a key, a module, or a member of another object."""
    nodes, holds = list(ast.walk(tree)), re.compile(rf"\b{name}\b").search
    imported = {(it.asname or it.name).split(".")[0] for it in nodes if isinstance(it, ast.alias)}
    receivers = {"self", "cls", owner} if owner else imported
    prose = {it.value for it in nodes if isinstance(it, ast.Expr)}
    exports = (it for it in nodes if isinstance(it, ast.Assign) and _is_list_of_exports(it))
    harmless = prose | {part for it in exports for part in ast.walk(it)}

    def means_other(node: ast.AST) -> bool:
        match node:
            case ast.Name(found, ast.Store()) | ast.arg(found) | ast.keyword(found):
                return found == name
            case ast.Attribute(value, found) if found == name:
                return dotted(value).split(".")[-1 if owner else 0] not in receivers
            case ast.ImportFrom(str(module)):
                return bool(holds(module))
            case ast.Import(aliases):
                return any(holds(alias.name) for alias in aliases)
            case ast.Constant(str(text)):
                return bool(holds(text)) and node not in harmless
        return False

    return any(map(means_other, nodes))


def _is_list_of_exports(node: ast.Assign) -> bool:
    return dotted(node.targets[0]) == "__all__"
