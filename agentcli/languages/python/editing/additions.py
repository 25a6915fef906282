"""Adds an answer's new functions, classes and methods to a file."""

import ast
from collections.abc import Container, Iterator

from agentcli.base.errors import UsageError
from agentcli.languages.python.editing.splicing import (
    Change,
    Module,
    code_of,
    receiver_of,
    reindented,
    with_changes,
)
from agentcli.languages.python.syntax import Function


def with_additions(file: Module, answer: Module, wanted: Container[str], is_only_file: bool) -> str:
    """Return the file's text with the new definitions that are `wanted`, and their helpers.

    A method goes to its class. All else is added only if this `is_only_file`.
    """
    used = {node.attr for node in ast.walk(answer.tree) if isinstance(node, ast.Attribute)}
    methods = [
        (owner, node)
        for owner, node in _methods(file, answer, is_only_file)
        if node.name in wanted or (node.name.startswith("_") and node.name in used - {"__init__"})
        if not (file.namesakes(f"{owner.name}.{node.name}") or _is_copy(file, node))
    ]
    others = [
        node
        for node in (answer.tree.body if is_only_file else ())
        if isinstance(node, Function | ast.ClassDef) and node.name in wanted
        if node.name not in file.names and _stands_alone(file, node)
    ]
    changes = [_in_class(file, owner, answer, node) for owner, node in methods]
    changes += [_on_top(file, answer, node) for node in others]
    # Of two insertions at one place, the later would come first.
    return with_changes(file, answer, changes[::-1], [*(node for _, node in methods), *others])


def _methods(
    file: Module, answer: Module, is_only_file: bool
) -> Iterator[tuple[ast.ClassDef, Function]]:
    """Yield the answer's methods, each with the file's class that it belongs to."""
    classes = {node.name: node for node in file.tree.body if isinstance(node, ast.ClassDef)}
    shown = [node for name, node in classes.items() if name in file.preferred]
    likely = shown or list(classes.values()) * is_only_file
    for name, node in answer.functions:
        if owner := classes.get(name.rpartition(".")[0]):
            yield owner, node
        elif name == node.name and receiver_of(node) and len(likely) == 1:
            yield likely[0], node


def _is_copy(file: Module, function: Function) -> bool:
    """A function under another name is half of a rename, and no addition."""
    return any(code_of(old) == code_of(function) for _, old in file.functions)


def _stands_alone(file: Module, node: Function | ast.ClassDef) -> bool:
    """A model may write a method without its class."""
    if isinstance(node, ast.ClassDef):
        return True
    return not (receiver_of(node) or file.namesakes(node.name, node) or _is_copy(file, node))


def _in_class(file: Module, owner: ast.ClassDef, answer: Module, method: Function) -> Change:
    first, index = owner.body[0], owner.end_lineno or 0
    if first.lineno == owner.lineno:
        raise UsageError(f"{owner.name} is written on one line.", "Use edit_file.")
    margin = file.lines[first.lineno - 1][: first.col_offset]
    return index, index, ["", *reindented(answer, method, margin)]


def _on_top(file: Module, answer: Module, node: Function | ast.ClassDef) -> Change:
    """It goes after the last definition, and so before a script's own statements."""
    definitions = [it for it in file.tree.body if isinstance(it, Function | ast.ClassDef)]
    end = len(file.lines) - (not file.lines[-1])
    index = (definitions[-1].end_lineno or end) if definitions else end
    return index, index, [*["", ""] * bool(index), *reindented(answer, node, "")]
