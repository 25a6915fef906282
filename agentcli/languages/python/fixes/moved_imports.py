"""Rewrites a `from` import whose names were renamed or have moved, and the uses of those names."""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

import libcst as cst

from agentcli.check.fix import Rename
from agentcli.check.spans import Span, TextEdit
from agentcli.languages.python.fixes.layout import Layout
from agentcli.languages.python.fixes.needed_imports import STAR_IMPORT, NeededImports, module_of


class NewImport(NamedTuple):
    """What becomes of one imported name."""

    module: str  # empty if the import is no longer needed
    clause: str  # such as `new` or `new as old`
    uses: list[cst.Name]
    name: str  # that the uses get


def new_import(
    layout: Layout, imports: NeededImports, alias: cst.ImportAlias, new: str, rename: Rename
) -> NewImport | None:
    """Decide how to import the new name. The old one stays as an alias where it must."""
    leaf, old = new.rpartition(".")[2], alias.evaluated_alias or alias.evaluated_name
    target, statement = f"{rename.module}.{leaf}", layout.parent(alias)
    assignments = layout.scope(alias)[old]
    own = (found for found in assignments if getattr(found, "node", None) is statement)
    references = [access.node for found in own for access in found.references]
    uses = sorted((node for node in references if isinstance(node, cst.Name)), key=layout.span)
    must_keep = (
        rename.keeps_name
        or len(assignments) > 1
        or len(uses) < len(references)
        or _is_exported(layout, old, uses)
    )
    if must_keep and rename.calls:  # The arguments of the uses that are not seen would be wrong.
        return None
    is_free = all(imports.is_free(leaf, target, node) for node in (alias, *uses))
    later = layout.document.lines[layout.span(alias).line :]
    is_free &= not any(map(STAR_IMPORT.search, later))  # It may bind the new name again.
    name = leaf if is_free and not (must_keep or alias.asname) else old
    imports.claim(name, target)
    earlier = imports.earlier(uses[0] if uses else alias)
    is_built_in = (name, rename.module) == (leaf, "builtins") and not rename.keeps_name
    is_there = is_built_in or any(
        (found.name, found.target) == (name, target)
        and layout.scope(found.statement) is layout.scope(alias)
        for found in earlier
    )
    clause = leaf if name == leaf else f"{leaf} as {name}"
    return NewImport("" if is_there else rename.module, clause, uses, name)


def statement_edits(
    layout: Layout, statement: cst.ImportFrom, changes: Mapping[cst.ImportAlias, NewImport]
) -> list[TextEdit]:
    """Return the edits that change these names of a statement, and split it if they move."""
    assert isinstance(statement.names, Sequence), "An import of `*` has no names to change."
    module = module_of(statement)
    clauses: defaultdict[str, dict[cst.ImportAlias, str]] = defaultdict(dict)  # by module
    for alias in statement.names:
        change = changes.get(alias)
        home, clause = change[:2] if change else (module, _clause(alias))
        if home and clause not in clauses[home].values():
            clauses[home][alias] = clause
    span = layout.span(statement)
    if not clauses:
        return [_removal(layout, statement)]
    home = module if module in clauses else next(iter(clauses))
    kept = clauses.pop(home)
    added = [f"from {other} import {', '.join(names.values())}" for other, names in clauses.items()]
    if not (statement.lpar and span.line < span.end_line):  # So it holds no comment.
        lines = [f"from {home} import {', '.join(kept.values())}", *added]
        has_comment = layout.text_after(span).lstrip().startswith("#")  # It stays with its import.
        return [TextEdit(span, layout.separator(span).join(lines[::-1] if has_comment else lines))]
    edits = [layout.insert_before(span, line) for line in added]
    if home != module and statement.module:
        start = layout.span(statement.relative[0] if statement.relative else statement.module)
        edits.append(TextEdit(Span(*start[:2], *layout.span(statement.module)[2:]), home))
    return edits + list(_clause_edits(layout, statement.names, kept))


def removal_of_name(layout: Layout, span: Span) -> list[TextEdit]:
    """Return the edits that take the name at `span` out of its import."""
    name = layout.name_at(span)
    alias = layout.enclosing(name, cst.ImportAlias) if name else None
    statement = layout.parent(alias) if alias else None
    if alias and isinstance(statement, cst.ImportFrom):
        return statement_edits(layout, statement, {alias: NewImport("", "", [], "")})
    if not isinstance(statement, cst.Import):
        return []
    others = ", ".join(_clause(other) for other in statement.names if other is not alias)
    whole = layout.span(statement)
    return [TextEdit(whole, f"import {others}") if others else _removal(layout, statement)]


def _clause_edits(
    layout: Layout, aliases: Sequence[cst.ImportAlias], kept: Mapping[cst.ImportAlias, str]
) -> Iterator[TextEdit]:
    """Change or remove names between parentheses, and leave the comments there."""
    for alias in aliases:
        last = alias.asname.name if alias.asname else alias.name
        span = Span(*layout.span(alias.name)[:2], *layout.span(last)[2:])
        if alias not in kept:
            rest = layout.text_after(span)
            comma = len(rest) - len(rest.lstrip(", \t"))
            yield _deletion(layout, span._replace(end_column=span.end_column + comma))
        elif kept[alias] != _clause(alias):
            yield TextEdit(span, kept[alias])


def _removal(layout: Layout, statement: cst.Import | cst.ImportFrom) -> TextEdit:
    line, block, *_ = layout.ancestors(statement)
    span = layout.span(statement)
    is_alone = isinstance(line, cst.SimpleStatementLine) and len(line.body) == 1
    has_siblings = isinstance(block, cst.Module) or (
        isinstance(block, cst.IndentedBlock) and len(block.body) > 1
    )
    return _deletion(layout, span) if is_alone and has_siblings else TextEdit(span, "pass")


def _deletion(layout: Layout, span: Span) -> TextEdit:
    """Delete a span, and its line too if nothing else is on it."""
    is_whole_line = layout.separator(span) != "; " and not layout.text_after(span).strip()
    if is_whole_line and span.end_line < len(layout.document.lines):
        return TextEdit(Span(span.line, 0, span.end_line + 1, 0), "")
    return TextEdit(span, "")


def _clause(alias: cst.ImportAlias) -> str:
    return " as ".join(filter(None, (alias.evaluated_name, alias.evaluated_alias)))


def _is_exported(layout: Layout, name: str, uses: list[cst.Name]) -> bool:
    """Return whether other modules may import the name from this one."""
    document = layout.document
    if document.format != "source":
        return False
    is_listed = "__all__" in document.text and re.search(rf"""["']{name}["']""", document.text)
    return bool(is_listed) or not uses or document.name.endswith("__init__.py")
