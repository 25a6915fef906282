"""Turning evidence about a name into a change of the text."""

import ast
import re
from dataclasses import replace

from agentcli.check.documents import Document
from agentcli.check.findings import Fix
from agentcli.languages.python.check.program import Program
from agentcli.languages.python.releases.history import MissingName


def fix_for(program: Program, node: ast.AST, old: str, new: str) -> Fix | None:
    """`old` and `new` are full names; for a keyword, they are keywords."""
    (old_owner, _, old_leaf), (owner, _, leaf) = old.rpartition("."), new.rpartition(".")
    if isinstance(node, ast.keyword):
        line, start = program.start(node)
        return Fix(f"{old}=", f"{new}=", program.edit(line, start, start + len(old), new))
    if isinstance(node, ast.alias):
        return _fix_import(program, node, old, new)
    if not isinstance(node, ast.Attribute):
        return None
    line, end = program.end(node)
    if owner == old_owner:
        return Fix(old, new, program.edit(line, end - len(old_leaf), end, leaf))
    is_method = bool(owner) and owner.rpartition(".")[2][0].isupper() and program.is_called(node)
    if is_method or node.lineno != line:
        return None
    written, import_line = _as_written(program, new)
    edit = program.edit(line, program.start(node)[1], end, written)
    return Fix(old, new, edit, import_line, is_drop_in=bool(program.full_name(node)))


def fix_by_other_call(
    program: Program, keyword: ast.keyword, old: MissingName, advised: list[str]
) -> Fix | None:
    """Only if the keyword's value names the function, since advice may hold for one value alone."""
    call, value = program.parents[keyword], keyword.value
    named = value.value if isinstance(value, ast.Constant) else None
    chosen = next((name for name in advised if name.rpartition(".")[2] == named), "")
    if not (chosen and isinstance(call, ast.Call)):
        return None
    fix = fix_for(program, call.func, old.name, chosen)
    return replace(fix, old=str(old), is_drop_in=False) if fix else None


def import_line(document: Document, line: int) -> int:
    """Return where an import belongs: in the block that holds `line`, after any header."""
    starts = [
        min(part.lineno for part in (node, *getattr(node, "decorator_list", [])))
        for node in Program(document).tree.body
        if not (isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant))
        and getattr(node, "module", "") != "__future__"
    ]
    top = max((block.line for block in document.blocks if block.line <= line), default=1)
    return next((start for start in starts if start >= top), top)


def _fix_import(program: Program, node: ast.alias, old: str, new: str) -> Fix | None:
    statement = program.parents[node]
    (old_owner, _, old_leaf), (owner, _, leaf) = old.rpartition("."), new.rpartition(".")
    if not isinstance(statement, ast.ImportFrom) or node.name != old_leaf or not owner:
        return None
    line, start = program.start(node)
    keeps_uses = bool(node.asname) or leaf == old_leaf
    if owner == old_owner:
        edit = program.edit(line, start, start + len(old_leaf), leaf)
        return Fix(old, new, edit, is_drop_in=keeps_uses)
    if statement.lineno != statement.end_lineno or any(
        it[0].isupper() for it in owner.split(".")[1:]
    ):
        return None
    others = ", ".join(ast.unparse(it) for it in statement.names if it is not node)
    moved = f"from {owner} import {leaf}{f' as {node.asname}' if node.asname else ''}"
    edit = program.edit(line, program.start(statement)[1], program.end(statement)[1], moved)
    return Fix(old, new, edit, others and f"from {old_owner} import {others}", keeps_uses)


def _as_written(program: Program, name: str) -> tuple[str, str]:
    """A full name through the program's own imports, or else with the import that it needs."""
    for alias, target in sorted(program.imports.items(), key=lambda it: -len(it[1])):
        if f"{name}.".startswith(f"{target}."):
            return alias + name.removeprefix(target), ""
    module = re.sub(r"\.[A-Z].*", "", name.rpartition(".")[0])
    return name, module and f"import {module}"
