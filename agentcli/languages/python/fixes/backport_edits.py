"""Puts the copy of a removed definition below a file's imports."""

from itertools import takewhile

import libcst as cst

from agentcli.check.fix import Copy
from agentcli.check.spans import Span, TextEdit
from agentcli.languages.python.fixes.inlining import HOLE
from agentcli.languages.python.fixes.layout import Layout
from agentcli.languages.python.fixes.needed_imports import ImportStatement, NeededImports


def backport_edits(
    layout: Layout, imports: NeededImports, copy: Copy, use: cst.CSTNode
) -> tuple[str, list[TextEdit]]:
    """Return the name that the copy gets, and its edits. There are none if it has no place.

    `use` is an attribute, or the name in a `from` import.
    """
    statement = layout.parent(use) if isinstance(use, cst.ImportAlias) else imports.origin_of(use)
    line = layout.parent(statement) if statement else None
    lines: list[cst.CSTNode] = list(layout.module.body)
    if not line or line not in lines:  # The import may not run, but the copy always would.
        return "", []
    *_, last = takewhile(_has_import, lines[lines.index(line) :])
    assert isinstance(last, cst.SimpleStatementLine)
    place, edits, words = last.trailing_whitespace, [], []
    for name, module in copy.modules:
        if module:
            word, added = imports.spell(name, module, place)
            edits += added
        elif not (word := _free_name(imports, name, (use, place))):
            return "", []
        words.append(word)
    code = HOLE.sub(lambda hole: words[int(hole[1])], copy.template)
    below = layout.span(last).end_line + 1
    if below > len(layout.document.lines):
        return "", []
    gap = "" if not "".join(layout.document.lines[below - 1 : below + 1]).strip() else "\n"
    return words[0], [*edits, TextEdit(Span(below, 0, below, 0), f"\n\n{code}\n{gap}")]


def _free_name(imports: NeededImports, name: str, places: tuple[cst.CSTNode, ...]) -> str:
    leaf = name.rpartition(".")[2]
    for word in (leaf, f"{leaf}_"):
        if all(imports.is_free(word, name, place) for place in places):
            imports.claim(word, name)
            return word
    return ""


def _has_import(line: cst.CSTNode) -> bool:
    return isinstance(line, cst.SimpleStatementLine) and any(
        isinstance(part, ImportStatement) for part in line.body
    )
