"""Recognises advice that is more than a name, such as `-np.inf` or `np.sort(a, axis=0)`."""

import ast
import re

from agentcli.apis.markup.inline import plain
from agentcli.languages.python.syntax import parse

_CODE = re.compile(r"`([^`]+)`|'([^']+)'|(?<= )(-[\w.]*\w)")
_OPERATIONS = (ast.UnaryOp, ast.BinOp, ast.BoolOp, ast.Compare)


def operation_on(name: str, note: str) -> str:
    """Return the expression that `note` advises if `name` is only an operand in it, else ""."""
    advised = _expressions_with(name, note)
    is_operand = advised and all(isinstance(node, _OPERATIONS) for node in advised)
    return ast.unparse(advised[0]) if is_operand else ""


def advises_more(name: str, note: str) -> bool:
    """Return whether `note` advises more than a call of `name` in the old one's place."""
    leaf = _leaf_pattern(name)
    signs = (
        rf"\b{leaf}(?:\.[a-z_]+\(|\[|\([^()]*\)(?:\.\w|\[))",  # The code goes on after it.
        rf"\b{leaf}\([^()]*(?:\w=|\w\.\w|['\"]|\b(?:\d|True|False|None|[A-Z]{{2}}))",  # a value
        rf"(?:\b(?:raise|await|with) [\w.]*\b{leaf}\(|\w\([\w.]*\b{leaf}\b)",  # It is only a part.
    )
    return bool(re.search("|".join(signs), plain(note))) or _needs_arguments(name, note)


def has_alternative(name: str, note: str) -> bool:
    """Return whether `note` advises `name` as one of several, between which the use decides."""
    code = rf"""[`'"]*[\w.]*\b{_leaf_pattern(name)}\b(?:\([^()]*\))?[`'"]*"""
    return bool(re.search(rf"{code},? (?:or|and) |\b(?:or|and) (?:use )?{code}", plain(note)))


def _needs_arguments(name: str, note: str) -> bool:
    """Return whether `note` advises calling `name` with arguments that the old call lacks."""
    calls = [node for node in _expressions_with(name, note) if isinstance(node, ast.Call)]
    has_value = any(
        call.keywords or any(_is_literal(argument) for argument in call.args) for call in calls
    )
    return has_value or bool(re.search(rf"\b{_leaf_pattern(name)}[`'()]* with ", plain(note)))


def _expressions_with(name: str, note: str) -> list[ast.expr]:
    """Return the code expressions in `note` that mention `name`."""
    found = []
    for code in map("".join, _CODE.findall(plain(note))):
        if re.search(rf"\b{_leaf_pattern(name)}\b", code):
            tree = parse(code.strip())
            if isinstance(tree, ast.Module) and len(tree.body) == 1:
                found += [node.value for node in tree.body if isinstance(node, ast.Expr)]
    return found


def _is_literal(node: ast.expr) -> bool:
    return isinstance(node, ast.Constant) and node.value is not ...


def _leaf_pattern(name: str) -> str:
    return re.escape(name.rpartition(".")[2])
