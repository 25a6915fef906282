"""The project's scripts as a repair reads and changes them."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import lru_cache
from typing import TYPE_CHECKING

from agentcli.check.documents import Document
from agentcli.check.spans import Span, TextEdit
from agentcli.languages.repairs import Basis, Case, Place, Repair
from agentcli.languages.typescript.script import Script, script_of

if TYPE_CHECKING:
    from tree_sitter import Node

Edits = Mapping[Script, Sequence[TextEdit]]
_JUDGES = re.compile(
    r"(?:assert|expect)\b[\s\S]*|[\s\S]*\.should\b[\s\S]*|\w+\.(?:(?:not)?(?:deep|strict|loose)*equals?"
    r"|(?:not)?(?:ok|throws\w*|same)|is|not|true|false|truthy|falsy|like|regex|snapshot|fail|plan)",
    re.IGNORECASE,
)
_SKIPS = re.compile(r"x(?:it|test|describe)|[\w.]+\.(?:skip\w*|only|todo|failing)")
_DECLARED = """
    (formal_parameters) @it (arrow_function parameter: (_) @it) (catch_clause parameter: (_) @it)
    (variable_declarator name: (_) @it) (for_in_statement left: (_) @it)
"""
_SCOPE = re.compile(r"function|method|statement_block|catch_clause|for_(?:in_)?statement")
parsed = lru_cache(maxsize=512)(script_of)


def scripts_in(case: Case) -> Iterator[Script]:
    """Those in which the failure lies come first."""
    names = dict.fromkeys([*(place.path for place in case.failure.places), *case.documents])
    documents = (case.documents[name] for name in names)
    return (parsed(it) for it in documents if it.format == "source" and it.path)


def failing_text(case: Case) -> str:
    """Return the error's message, and the line that raised it."""
    places = case.failure.places[:1]
    lines = (case.documents[it.path].lines[it.line - 1 : it.line] for it in places)
    return "\n".join([case.failure.message, *map("".join, lines)])


def assertions_in(document: Document) -> list[Span]:
    script, found = parsed(document), []
    for call in script.find("(call_expression) @it"):
        called = script.written(function := call.children[0])
        if _JUDGES.fullmatch(called[:2000]):
            found.append(script.span_of(call))
        elif _SKIPS.fullmatch(called):
            found.append(script.span_of(function))
    return found


def uses_of(name: Node, script: Script) -> list[Node]:
    word = script.written(name)
    words = script.find("[(identifier) (shorthand_property_identifier)] @it")
    same = (each for each in words if each != name and script.written(each) == word)
    return [each for each in same if scope_of(each, script) == scope_of(name, script)]


def scope_of(node: Node, script: Script, name: str = "") -> Node:
    """Return the innermost function or block that declares a name, or else the whole script.

    The name is the node's own, unless one is given.
    """
    scopes = _declarations(script).get(name or script.written(node), ())
    while node.parent and node not in scopes:
        node = node.parent
    return node


@lru_cache(maxsize=16)
def _declarations(script: Script) -> dict[str, list[Node]]:
    found: dict[str, list[Node]] = {}
    for pattern in script.find(_DECLARED):
        scope = pattern.parent
        while scope and scope.parent and not _SCOPE.search(scope.type):
            scope = scope.parent
        for word in re.findall(r"[\w$]+", script.written(pattern)):
            found.setdefault(word, []).extend(filter(None, [scope]))
    return found


def is_called(node: Node) -> bool:
    """Constructing it, or deriving from it, counts too."""
    parent = node.parent
    if parent and parent.type in ("class_heritage", "extends_clause"):
        return True
    callees = (parent.child_by_field_name(it) for it in ("function", "constructor") if parent)
    return node in callees


def member_of(node: Node) -> Node | None:
    """Return the name after the dot, if one follows."""
    parent = node.parent
    is_owner = parent and parent.type == "member_expression" and parent.children[0] == node
    return parent.child_by_field_name("property") if parent and is_owner else None


def is_of_util(written: str, name: str, script: Script) -> bool:
    """Return whether some code stands for this function of Node's `util`."""
    first, dot, rest = re.sub(r"""^require\(.([\w:]+).\)""", r"\1", written).partition(".")
    module = script.bindings.get(first, first if written.startswith("require(") else "")
    return f"{module}{dot}{rest}".removeprefix("node:") == f"util.{name}"


def by_script(pairs: Iterable[tuple[Script, TextEdit]]) -> Edits:
    edits: dict[Script, list[TextEdit]] = {}
    for script, edit in pairs:
        edits.setdefault(script, []).append(edit)
    return edits


def replaced(node: Node, text: str, script: Script) -> TextEdit:
    return TextEdit(script.span_of(node), text)


def repairs_of(
    summary: str,
    evidence: str,
    basis: Basis,
    edits: Edits,
    case: Case,
    others: Sequence[Place] = (),
) -> Iterable[Repair]:
    """`others` are the places that may need a change too."""
    texts = {}
    for script, own in edits.items():
        document = script.document
        free = [edit for edit in own if not case.is_asserted(document, edit.span)]
        # No test may load this file, so nothing else would show that it no longer parses.
        if free and parsed(edited := document.edited(free)).tree.has_error > script.tree.has_error:
            others = [*others, *(Place(document.name, edit.span) for edit in free)]
        elif free:
            texts[document.name] = edited.text
    here = {it.path: texts[it.path] for it in case.failure.places[:1] if it.path in texts}
    return [Repair(summary, evidence, basis, texts, here, others)] if texts else []


def place_of(node: Node, script: Script) -> Place:
    return Place(script.document.name, script.span_of(node))


def has_failed(node: Node, script: Script, case: Case) -> bool:
    """Return whether the case's error has been raised on a node's line."""
    here = script.document.name, node.start_point.row + 1
    return any((place.path, place.line) == here for place in case.places_alike)
