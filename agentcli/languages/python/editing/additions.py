"""Adds an answer's new functions, classes and methods to a file."""

import ast
import re
import sys
from collections.abc import Container, Iterator, Sequence
from itertools import takewhile

from agentcli.base.errors import UsageError
from agentcli.languages.python.bindings import imported_names
from agentcli.languages.python.editing.renaming import is_copy
from agentcli.languages.python.editing.splicing import (
    Change,
    Module,
    bound_by,
    globals_of,
    receiver_of,
    reindented,
    with_changes,
)
from agentcli.languages.python.syntax import Function, dotted


def with_additions(file: Module, answer: Module, wanted: Container[str], is_only_file: bool) -> str:
    """Return the file's text with the new definitions that are `wanted`, and what they need.

    A method goes to its class. All else is added only if this `is_only_file`. A copy under another
    name is half of a rename, and no addition.
    """
    needed = _own_attributes(answer.tree, ast.Load)
    members = [
        (owner, node)
        for owner, node in _members(file, answer, wanted, is_only_file)
        for name in list(bound_by(node))[:1]
        if name in needed or (name in wanted and isinstance(node, Function))
        if name not in (it for each in owner.body for it in bound_by(each))
        if not is_copy(file.tree, node, wanted)
    ]
    others = [
        node
        for node in (answer.tree.body if is_only_file else ())
        if isinstance(node, Function | ast.ClassDef) and node.name in wanted
        if not (node.name in file.names or _is_method(node) or is_copy(file.tree, node, wanted))
        if isinstance(node, ast.ClassDef) or not file.namesakes(node.name, node)
    ]
    added = [*(node for _, node in members), *others]
    _require_same_imports(file, answer, added)
    changes = [_in_class(file, owner, answer, node) for owner, node in members]
    changes += [_on_top(file, answer, node) for node in others]
    # Of two insertions at one place, the later would come first.
    return with_changes(file, answer, changes[::-1], added)


def _members(
    file: Module, answer: Module, wanted: Container[str], is_only_file: bool
) -> Iterator[tuple[ast.ClassDef, ast.stmt]]:
    """Yield the answer's methods and class attributes, each with the file's class for it."""
    classes = {node.name: node for node in _classes(file)}
    named = [node for name, node in classes.items() if name in wanted or name in file.preferred]
    likely = named or list(classes.values()) * is_only_file
    if len(likely) == 1:
        yield from ((likely[0], node) for node in answer.tree.body if _is_method(node))
    for each in (each for each in _classes(answer) if each.name in classes):
        members = (it for it in each.body if isinstance(it, Function | ast.Assign | ast.AnnAssign))
        yield from ((classes[each.name], node) for node in members)


def _classes(module: Module) -> Iterator[ast.ClassDef]:
    return (node for node in ast.walk(module.tree) if isinstance(node, ast.ClassDef))


def _is_method(node: ast.stmt) -> bool:
    """A model may write a method without its class."""
    return isinstance(node, Function) and bool(
        receiver_of(node) or "staticmethod" in map(dotted, node.decorator_list)
    )


def _own_attributes(tree: ast.AST, use: type[ast.expr_context]) -> set[str]:
    attributes = (node for node in ast.walk(tree) if isinstance(node, ast.Attribute))
    return {
        it.attr
        for it in attributes
        if isinstance(it.ctx, use) and dotted(it.value) in ("self", "cls")
    }


def _require_same_imports(file: Module, answer: Module, added: Sequence[ast.stmt]) -> None:
    """Only the standard library tells, since a project may hand a library's names on."""
    own, theirs = imported_names(file.tree), imported_names(answer.tree)
    for name in sorted(
        own.keys() & theirs.keys() & {it for node in added for it in globals_of(node)}
    ):
        if own[name] != theirs[name] and own[name].split(".")[0] in sys.stdlib_module_names:
            raise UsageError(f"In this file, {name} is {own[name]}.", "Import it by another name.")


def _in_class(file: Module, owner: ast.ClassDef, answer: Module, member: ast.stmt) -> Change:
    first, index = owner.body[0], _end_of(file, owner)
    if first.lineno == owner.lineno:
        raise UsageError(f"{owner.name} is written on one line.", "Break it up first.")
    if isinstance(member, Function) and member.name in _own_attributes(owner, ast.Store):
        raise UsageError(f"{owner.name} already sets self.{member.name}.", "Use another name.")
    margin = file.lines[first.lineno - 1][: first.col_offset]
    return index, index, ["", *reindented(file, answer, member, margin)]


def _on_top(file: Module, answer: Module, node: ast.stmt) -> Change:
    """It goes after the last definition, and so before a script's own statements."""
    definitions = [it for it in file.tree.body if isinstance(it, Function | ast.ClassDef)]
    lines = reindented(file, answer, node, "")
    if definitions:
        index = _end_of(file, definitions[-1])
    elif guards := [
        it for it in file.tree.body if "__name__" in globals_of(it) and isinstance(it, ast.If)
    ]:
        return guards[0].lineno - 1, guards[0].lineno - 1, [*lines, "", ""]
    else:
        index = len(file.lines) - (not file.lines[-1])
    return index, index, [*["", ""] * bool(index), *lines]


def _end_of(file: Module, node: ast.stmt) -> int:
    """The comments that end a block lie outside its node."""
    end, is_inside = node.end_lineno or 0, re.compile(rf"\s{{{node.col_offset + 1},}}#").match
    return end + len(list(takewhile(is_inside, file.lines[end:])))
