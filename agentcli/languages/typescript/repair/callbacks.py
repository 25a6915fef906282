"""Keeps a callback working, where a function now gives a promise in its place."""

import re
from collections.abc import Iterator, Sequence

from agentcli.check.spans import TextEdit
from agentcli.languages.repairs import Basis, Case, Repair
from agentcli.languages.typescript.repair import code
from agentcli.languages.typescript.repair.calls import Api, Call
from agentcli.languages.typescript.repair.exports import Packages
from agentcli.languages.typescript.repair.signatures import Signature
from agentcli.languages.typescript.script import Script

_ADAPTER = "callbackify"
_DROPS_RESULT = ("expression_statement", "return_statement", "arrow_function")


def repairs(api: Api, calls: Sequence[Call], case: Case, packages: Packages) -> Iterator[Repair]:
    """Such a function often ignores a callback, so the failure may be a time-out anywhere."""
    waiting = [call for call in calls if call.has_callback]
    signatures = packages.signatures(api.package, api.names) if waiting else []
    if not signatures or _takes_callback(signatures):
        return
    is_sure = only_promises(signatures)
    if not (is_sure or "Promise" in api.package.words.written):
        return
    by_call = {call: adapted(call) for call in waiting}
    edits = code.by_script((call.script, edit) for call in waiting for edit in by_call[call])
    evidence = f"In {api.package.origin}, {api}{signatures[0]} takes no callback."
    evidence += " It gives a promise." * is_sure
    basis: Basis = "library" if is_sure else "guess"
    left = [call.place for call in waiting if not by_call[call]]
    summary = f"Use the promise that {api} gives."
    yield from code.repairs_of(summary, evidence, basis, edits, case, left)


def only_promises(signatures: Sequence[Signature]) -> bool:
    return any(it.gives_promise for it in signatures) and not _takes_callback(signatures)


def adapted(call: Call) -> list[TextEdit]:
    """Turn `f(a, done)` into `callbackify(() => f(a))(done)`, and `promisify(f)` into `f`."""
    script, whole = call.script, call.node
    if call.is_promisified:
        ends = (whole.start_byte, call.callee.start_byte), (call.callee.end_byte, whole.end_byte)
        return [TextEdit(script.span(*end), "") for end in ends]
    if not _can_be_wrapped(call):
        return []
    *others, last = call.arguments
    gap = script.span(others[-1].end_byte if others else last.start_byte, last.start_byte)
    # A line break or a comment before the callback stays.
    kept = re.sub(r"^((?:/\*.*?\*/|\s)*), ?", r"\1", script.document.text_in(gap), count=1)
    start = script.span(whole.start_byte, whole.start_byte)
    return [*_import(script), TextEdit(start, f"{_ADAPTER}(() => "), TextEdit(gap, f"))({kept}")]


def _can_be_wrapped(call: Call) -> bool:
    """The new function cannot hold an `await`, and the adapter returns nothing."""
    script, parent = call.script, call.node.parent
    head = script.text[call.node.start_byte : call.arguments[-1].start_byte]
    is_name_free = code.is_of_util(_ADAPTER, _ADAPTER, script) or _ADAPTER not in script.text
    is_dropped = parent is not None and parent.type in _DROPS_RESULT
    return is_name_free and is_dropped and not re.search(r"\b(?:await|yield)\b", head)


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
    is_commonjs = script.suffix == ".cjs" or re.search(r"require\(|module\.exports", script.text)
    if statement.type in ("import_statement", "export_statement") or not is_commonjs:
        line = f"import {{ {_ADAPTER} }} from {module}"
    else:
        line = f"const {{ {_ADAPTER} }} = require({module})"
    start = script.span(statement.start_byte, statement.start_byte)
    return [TextEdit(start, f"{line}{';' * written.endswith(';')}\n")]
