"""Chooses a name's deprecation note. Typeshed also marks what only a later Python deprecates."""

import re
from collections.abc import Sequence

from agentcli.languages.python.api.resolver import Node

_SINCE = re.compile(r"deprecated (?:since|in|as of) (?:Python )?(\d)\.(\d+)", re.IGNORECASE)


def note_in_force(nodes: Sequence[Node]) -> str:
    """Return the note that holds for the installed version, or "" if there is none."""
    described = [node for node in nodes if _is_from_typeshed(node)]
    installed = [node for node in nodes if node not in described]
    own_note = _first_note(installed)
    stub_note = _first_note(described)
    if own_note or not stub_note:
        return stub_note if stub_note and "{" in own_note else own_note  # It is only a template.
    if since := _SINCE.search(stub_note):
        python = nodes[0].module.resolver.modules.version
        return stub_note if (int(since[1]), int(since[2])) <= python else ""
    has_source = any(
        node.definition.kind in ("function", "class", "property") for node in installed
    )
    return "" if has_source else stub_note


def _first_note(nodes: Sequence[Node]) -> str:
    return next(filter(None, (node.definition.deprecated for node in nodes)), "")


def _is_from_typeshed(node: Node) -> bool:
    file = node.module.file
    return file.is_stub and "typeshed_client" in file.tree.location("")
