"""Puts an expression in the place of an attribute, or of its call."""

import re

import libcst as cst

from agentcli.check.fix import Inline
from agentcli.check.spans import TextEdit
from agentcli.languages.python.fixes.inlining import HOLE
from agentcli.languages.python.fixes.layout import Layout
from agentcli.languages.python.fixes.needed_imports import NeededImports

_ATOMS = (cst.Name, cst.Attribute, cst.Call, cst.Subscript, cst.List, cst.Dict, cst.SimpleString)
_BINDS_TIGHTLY = (cst.Attribute, cst.Call, cst.Subscript, cst.Await, cst.UnaryOperation)
_OPERATIONS = (cst.BinaryOperation, cst.BooleanOperation, cst.Comparison, cst.IfExp)


def expression_edits(
    layout: Layout, imports: NeededImports, inline: Inline, node: cst.Attribute
) -> list[TextEdit]:
    """Hole 0 of the template is the object before the dot. The arguments follow it."""
    old: cst.BaseExpression = node
    values = [node.value]
    if HOLE.search(inline.template) and isinstance(call := layout.parent(node), cst.Call):
        old, values = call, values + [argument.value for argument in call.args]
    span, code_of = layout.span(old), layout.module.code_for_node
    if "\n" in code_of(old):  # It may hold comments.
        return []
    spellings = {name: imports.spell(name, module, node) for name, module in inline.modules}

    def fill(word: re.Match[str]) -> str:
        if hole := HOLE.match(word[0]):
            value, rest = values[int(hole[1])], word[0][hole.end() :]
            is_argument = re.search(r"[(,=] ?$", inline.template[: word.start()]) and not rest
            is_bare = is_argument and inline.template[word.end()] in ",)"
            is_atom = isinstance(value, _ATOMS) or value.lpar
            return (code_of(value) if is_atom or is_bare else f"({code_of(value)})") + rest
        return spellings[word[0]].text if word[0] in spellings else word[0]

    text = re.sub(r"""'[^']*'|"[^"]*"|(?<![\w.])[A-Za-z_][\w.]*""", fill, inline.template)
    if _needs_brackets(cst.parse_expression(text), layout.parent(old)) and not old.lpar:
        text = f"({text})"
    return [*(edit for each in spellings.values() for edit in each.edits), TextEdit(span, text)]


def _needs_brackets(new: cst.BaseExpression, parent: cst.CSTNode | None) -> bool:
    if isinstance(new, _ATOMS) or new.lpar:
        return False
    is_signed = isinstance(new, cst.UnaryOperation) and not isinstance(new.operator, cst.Not)
    is_power = isinstance(parent, cst.BinaryOperation) and isinstance(parent.operator, cst.Power)
    is_operand = isinstance(parent, (*_OPERATIONS, cst.StarredElement))
    return isinstance(parent, _BINDS_TIGHTLY) or is_power or (is_operand and not is_signed)
