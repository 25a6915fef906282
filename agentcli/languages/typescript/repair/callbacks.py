"""Keeps a callback working, where a function now gives a promise in its place."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

from agentcli.check.findings import TextEdit
from agentcli.languages.repairs import Case, Repair
from agentcli.languages.typescript.repair import code
from agentcli.languages.typescript.repair.calls import Api, Call
from agentcli.languages.typescript.repair.exports import Packages
from agentcli.languages.typescript.repair.signatures import Signature
from agentcli.languages.typescript.script import Script

if TYPE_CHECKING:
    from tree_sitter import Node

_ADAPTER = "callbackify"


def repairs(api: Api, calls: Sequence[Call], case: Case, packages: Packages) -> Iterator[Repair]:
    """Such a function often ignores a callback, so the failure may be a time-out anywhere."""
    waiting = [call for call in calls if call.has_callback]
    signatures = packages.signatures(api.package, api.names) if waiting else []
    if not signatures or _takes_callback(signatures):
        return
    edits = dict[Script, list[TextEdit]]()
    for call in waiting:
        edits.setdefault(call.script, []).extend(adapted(call))
    summary = f"Pass the result of {api} to its callback."
    evidence = f"In {api.package.origin}, {api}{signatures[0]} takes no callback"
    if only_promises(signatures):
        yield from code.repairs_of(
            summary, f"{evidence}, and gives a promise.", "library", edits, case
        )
    elif "Promise" in api.package.words.written:
        yield from code.repairs_of(summary, f"{evidence}.", "guess", edits, case)


def only_promises(signatures: Sequence[Signature]) -> bool:
    return any(it.gives_promise for it in signatures) and not _takes_callback(signatures)


def adapted(call: Call) -> list[TextEdit]:
    """Turn `f(a, done)` into `callbackify(() => f(a))(done)`."""
    script, (*others, last) = call.script, call.arguments
    if re.search(r"\b(?:await|yield)\b", script.text[call.node.start_byte : last.start_byte]):
        return []  # It could not stand in the new function.
    comma = script.span(others[-1].end_byte if others else last.start_byte, last.start_byte)
    return [*_import(script), _opening(call), TextEdit(comma, "))(")]


def promisifying(function: Node, script: Script) -> Call | None:
    """Return the call `promisify(function)`, if that is where the node stands."""
    outer = function.parent and function.parent.parent
    call = Call(script, outer) if outer and outer.type == "call_expression" else None
    is_wrapper = call and re.fullmatch(r"(?:\w+\.)?promisify", script.written(call.callee))
    return call if call and is_wrapper and call.arguments == [function] else None


def unwrapped(call: Call) -> list[TextEdit]:
    """Turn `promisify(f)` into `f`. It would wait for ever for a callback."""
    span, outer, inner = call.script.span, call.node, call.arguments[0]
    ends = span(outer.start_byte, inner.start_byte), span(inner.end_byte, outer.end_byte)
    return [TextEdit(end, "") for end in ends]


def is_adapted(call: Call, edits: Sequence[TextEdit]) -> bool:
    return _opening(call) in edits


def _opening(call: Call) -> TextEdit:
    start = call.node.start_byte
    return TextEdit(call.script.span(start, start), f"{_ADAPTER}(() => ")


def _takes_callback(signatures: Sequence[Signature]) -> bool:
    return any(it.takes_function for signature in signatures for it in signature.parameters)


def _import(script: Script) -> list[TextEdit]:
    """Write it above the first import, in that one's style."""
    if _ADAPTER in script.bindings or not script.imports:
        return []
    statement = source = script.imports[0].node
    while statement.parent and statement.parent != script.tree:
        statement = statement.parent
    written, quote = script.written(statement), script.written(source)[0]
    module = f"{quote}node:util{quote}"
    is_module = statement.type in ("import_statement", "export_statement")
    line = f"import {{ {_ADAPTER} }} from {module}"
    line = line if is_module else f"const {{ {_ADAPTER} }} = require({module})"
    start = script.span(statement.start_byte, statement.start_byte)
    return [TextEdit(start, f"{line}{';' * written.endswith(';')}\n")]
