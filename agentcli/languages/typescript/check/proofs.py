"""Decides how sure it is that a name which the types lack is missing when the code runs."""

from __future__ import annotations

from typing import TYPE_CHECKING, Literal

from agentcli.languages.typescript.check.unit import Absence, Unit
from agentcli.languages.typescript.libraries import NodeLibraries
from agentcli.languages.typescript.packages import NodePackage

if TYPE_CHECKING:
    from tree_sitter import Node

Proof = Literal["error", "warning", "unknown"]


def proof_of(
    absence: Absence, node: Node, package: NodePackage, unit: Unit, libraries: NodeLibraries
) -> Proof:
    """TypeScript is held to its types. JavaScript is not, so there the library's code decides."""
    script, name = unit.script, unit.script.written(node)
    if script.is_typed and not absence.is_of_union:
        return "error"
    is_export = absence.kind == "export" or script.full_name(node).count(".") == 1
    is_used = is_export or absence.kind == "key" or script.is_called(node)
    if name.startswith("_") or (absence.kind == "member" and name in script.guarded_members):
        return "unknown"
    if absence.kind == "member" and name in libraries.own_words.assigned:
        return "unknown"
    if package.name == "@types/node":  # There is no code to read.
        return "error" if is_export else "warning" if is_used else "unknown"
    code = _code_of(package, absence, unit)
    if not any(each.words.written for each in code):  # Its types describe other people's objects.
        return "unknown"
    if any(name in each.words.written for each in code):
        return "warning" if is_used and not absence.is_of_union else "unknown"
    if absence.kind == "key" or is_export:
        return "error"
    is_from_plugin = any(name in each.words.assigned for each in libraries.plugins)
    # Data gets onto objects in ways that no search finds.
    return "error" if is_used and not is_from_plugin else "unknown"


def _code_of(package: NodePackage, absence: Absence, unit: Unit) -> list[NodePackage]:
    """A package may pass its options on to its dependencies."""
    names = package.dependencies if absence.kind == "key" else ()
    found = (NodePackage.installed(name, package.folder) for name in names)
    return [package, *filter(None, found), *(unit.imported if "@types/" in package.name else ())]
