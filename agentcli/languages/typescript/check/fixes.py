"""Fixes for a name that was renamed, or that moved to another module of its package."""

from __future__ import annotations

import re
from collections.abc import Container
from functools import lru_cache
from typing import TYPE_CHECKING

from agentcli.check.documents import Document
from agentcli.check.findings import Finding
from agentcli.check.fix import Fix, Rewrite, Safety
from agentcli.check.neighbours import Neighbours
from agentcli.check.spans import TextEdit
from agentcli.languages.typescript.check.unit import Unit
from agentcli.languages.typescript.script import Import, Script, script_of

if TYPE_CHECKING:
    from tree_sitter import Node

_NAMES = """
    [(identifier) (type_identifier) (shorthand_property_identifier)
     (shorthand_property_identifier_pattern)] @it
"""
_SUBCLASS_BODIES = "(_ (class_heritage) (class_body) @it)"
_ADVISED = re.compile(
    r"(?:\buse|\bprefer|\brenamed(?: to)?|\breplaced (?:by|with)"
    r"|\bin favou?r of|\balias (?:of|for))"
    r"(?: the)?[ `'\"]+(?:\{@link )?[\w$.#]*?([\w$]+)(?![\w$]|\.\w)",
    re.IGNORECASE,
)


def advised_name(advice: str, old: str, choices: Container[str]) -> str:
    """Return the name that a deprecation recommends, if it could stand in the old one's place."""
    return next((name for name in _ADVISED.findall(advice) if name != old and name in choices), "")


def fits(unit: Unit, position: int, new: str) -> bool:
    """Return whether, in a release that has both names, the new one takes the old one's calls."""
    program = unit.program
    old = program.symbols_at(unit.file, [position])[0]
    other = program.choices_at(unit.file, position).get(new)
    if not (old and other):
        return False
    before, after = (program.signatures_of(program.target_of(each)) for each in (old, other))
    return set(before) <= set(after) and bool(before) == bool(after)


def vetted(finding: Finding, project: Neighbours) -> Fix | None:
    """A method's new name passes by a subclass's override of the old one, and by a spy on it."""
    fix = finding.fix
    if not fix or finding.kind == "unknown-keyword" or not fix.old.isidentifier():
        return fix
    spy = re.compile(rf"""(?:spyOn|stub|spy|method)\([\w.]+, *["']{fix.old}["']|\.{fix.old} = """)
    if any(spy.search(document.text) for document in project.mentioning(fix.old)):
        return None
    for name in (fix.old, fix.new):
        for document in project.mentioning(name):
            if name in _members_of_subclasses(document):
                return None
    return fix


@lru_cache(maxsize=256)
def _members_of_subclasses(document: Document) -> set[str]:
    if not document.path or document.language not in ("typescript", "javascript"):
        return set()
    script = script_of(document)
    members = (member for body in script.find(_SUBCLASS_BODIES) for member in body.named_children)
    names = (it.child_by_field_name("name") or it.child_by_field_name("property") for it in members)
    return set(map(script.written, names))


def renaming(script: Script, node: Node, new: str, safety: Safety) -> Fix:
    edits = tuple(renaming_edits(script, node, new))
    return Fix(script.written(node), new, safety, f"Use {new} instead.", Rewrite(edits))


def renaming_edits(script: Script, node: Node, new: str) -> list[TextEdit]:
    """An imported name is renamed with all its uses, or else imported under the old name."""
    old, holder = script.written(node), node.parent
    edits = [TextEdit(script.span_of(node), new)]
    if "shorthand" in node.type:
        edits = [TextEdit(script.span_of(node), f"{new}: {old}")]
    elif holder and holder.type.endswith("_specifier") and holder.named_child_count == 1:
        names = list(script.find(_NAMES))
        uses = [each for each in names if script.written(each) == old]
        is_shown = any(
            "shorthand" in use.type or (use.parent and use.parent.type == "export_specifier")
            for use in uses
        )
        # A component's template uses its names too.
        if is_shown or script.document.is_component or new in map(script.written, names):
            edits = [TextEdit(script.span_of(node), f"{new} as {old}")]
        else:
            edits = [TextEdit(script.span_of(use), new) for use in uses]
    return edits


def moving(script: Script, source: Import, node: Node, module: str, safety: Safety) -> Fix | None:
    """Import one name from another module."""
    string, specifier, statement = source.node, node.parent, source.node.parent
    if len(source.bindings) == 1:
        edits = [TextEdit(script.span(string.start_byte + 1, string.end_byte - 1), module)]
    elif specifier and statement and specifier.type == "import_specifier":
        comma = re.compile(r"\s*,\s*").match(script.text, specifier.end_byte)
        head = "import type" if script.written(statement).startswith("import type ") else "import"
        quoted = script.written(string).replace(source.module, module)
        added = f"\n{head} {{ {script.written(specifier)} }} from {quoted}"
        added += ";" if script.written(statement).endswith(";") else ""
        end = comma.end() if comma else specifier.end_byte
        edits = [
            TextEdit(script.span(specifier.start_byte, end), ""),
            TextEdit(script.span(statement.end_byte, statement.end_byte), added),
        ]
    else:
        return None
    message = f"Import it from {module}."
    return Fix(source.module, module, safety, message, Rewrite(tuple(edits)))
