"""Extracts the definitions that a question names from a Python file too long to send."""

import ast
import re
from collections.abc import Iterator

from agentcli.base.messages import Attachment
from agentcli.languages.python.editing.splicing import Module, globals_of
from agentcli.languages.python.syntax import Function

MAX_DEFINITIONS = 5
_CODE_NAME = re.compile(
    r"`(?:\w+\.)*+(\w+)|\b(\w++)(?=\()|\b(?=[^\W_]*+_|[A-Z]?[a-z]++[A-Z])(\w+)", re.ASCII
)


def named_definitions(file: Attachment, question: str) -> list[Attachment]:
    """Return each definition that the question names, or else each that uses a name in it.

    Return none if there are too many.
    """
    try:
        module = Module(file.text)
    except SyntaxError:
        return []
    names = set(map("".join, _CODE_NAME.findall(question)))
    # These may be mere words, so they come last.
    plain = set(re.findall(r"\w+", question, re.ASCII))
    found = list(_definitions(module.tree, names)) or list(_definitions(module.tree, plain))
    found = found or [node for _, node in module.functions if names & globals_of(node)]
    return [_part(file, module, node) for node in found] if len(found) <= MAX_DEFINITIONS else []


def _definitions(owner: ast.Module | ast.ClassDef, names: set[str]) -> Iterator[ast.stmt]:
    """Yield the definitions with these names. A named method is preferred to its whole class."""
    for node in owner.body:
        inner = list(_definitions(node, names)) if isinstance(node, ast.ClassDef) else []
        if inner:
            yield from inner
        elif isinstance(node, Function | ast.ClassDef) and node.name in names:
            yield node


def _part(file: Attachment, module: Module, node: ast.stmt) -> Attachment:
    name = f"{file.name}:{node.lineno}-{node.end_lineno}"
    return Attachment(name, module.source_of(node), file.real_path)
