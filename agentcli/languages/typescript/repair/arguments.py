"""Puts a call's arguments where the new version wants them, and renames its options."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

from agentcli.apis.guides.advice import Note, snippets_in
from agentcli.check.spans import TextEdit
from agentcli.languages.repairs import Case, Repair
from agentcli.languages.typescript.repair import code
from agentcli.languages.typescript.repair.calls import Api, Call
from agentcli.languages.typescript.repair.exports import Packages
from agentcli.languages.typescript.repair.signatures import Parameter, Signature
from agentcli.languages.typescript.script import Script

if TYPE_CHECKING:
    from tree_sitter import Node

MAX_KEYS = 5  # that are looked up for one function


def moves(api: Api, calls: Sequence[Call], case: Case, packages: Packages) -> Iterator[Repair]:
    """An earlier version tells what each argument meant."""
    failing = next((call for call in calls if call.is_at(case.failure.places)), None)
    if not (failing and failing.arguments) or "spread_element" in failing.kinds:
        return
    current = packages.signatures(api.package, api.names)
    for origin, old in packages.earlier_signatures(api.package, api.names) if current else ():
        for new in current if _fits(old, failing) else ():
            alike = [it for it in calls if _is_alike(it, failing, old, new, case)]
            moved = [it for it in alike if not any(_holds(it, other) for other in alike)]
            pairs = ((call.script, edit) for call in moved for edit in _moved(call, old, new))
            left = [it.place for it in calls if it not in moved and "object" not in it.kinds[:1]]
            evidence = f"{origin} had {api}{old}, and {api.package.origin} has {api}{new}."
            summary = f"Move the arguments of {api}."
            yield from code.repairs_of(
                summary, evidence, "guess", code.by_script(pairs), case, left
            )


def option_renames(
    api: Api, calls: Sequence[Call], case: Case, packages: Packages
) -> Iterator[Repair]:
    """An option that is gone is mostly ignored, so the failure may be a wrong result anywhere."""
    keys = [
        (call.script, key)
        for call in calls
        for argument in call.arguments
        for entry in (argument.named_children if argument.type == "object" else ())
        for key in [entry.child_by_field_name("key") or entry]
        if key.type.endswith("property_identifier")
    ]
    named = re.findall(r"\w+", case.failure.message)
    words = dict.fromkeys(script.written(key) for script, key in keys)
    known = api.package.words.written
    for old in [it for it in words if it in named or it not in known][:MAX_KEYS]:
        notes = [Note("The error", case.failure.message)] * (old in named)
        for note in (*notes, *packages.notes_on(api.package, old, "")):
            advised = (it.code for it in snippets_in(note.text, old) if it.is_advised)
            for new in (it.rpartition(".")[2] for it in advised if it != old):
                same = (it for it in keys if it[0].written(it[1]) == old)
                edits = code.by_script((it[0], _renamed(*it, new)) for it in same)
                summary = f"Give {api} the option {new} in place of {old}."
                if new in known:
                    yield from code.repairs_of(summary, str(note), "guess", edits, case)


def _renamed(script: Script, key: Node, new: str) -> TextEdit:
    text = f"{new}: {script.written(key)}" if "shorthand" in key.type else new
    return code.replaced(key, text, script)


def _is_alike(call: Call, failing: Call, old: Signature, new: Signature, case: Case) -> bool:
    """Where no test has failed, a variable may already hold what the new version wants."""
    if call.kinds != failing.kinds:
        return False
    parameters = enumerate(old.parameters[: len(call.kinds)])
    is_plain = all(call.kinds[at] or _place_of(it, new) == at for at, it in parameters)
    return is_plain or call == failing or call.is_at(case.places_alike)


def _holds(outer: Call, inner: Call) -> bool:
    """Their edits would overlap."""
    a, b = outer.node, inner.node
    return outer.script is inner.script and a.start_byte < b.start_byte < a.end_byte


def _fits(signature: Signature, call: Call) -> bool:
    pairs = zip(signature.parameters, call.kinds, strict=False)
    return signature.takes(len(call.kinds)) and not any(
        kind and parameter.type and (kind == "function") != parameter.takes_function
        for parameter, kind in pairs
    )


def _moved(call: Call, old: Signature, new: Signature) -> list[TextEdit]:
    """An argument goes to the parameter of its old name, or else among the options."""
    script, arguments = call.script, call.arguments
    slots, entries = dict[int, str](), list[str]()
    options = next((at for at, it in enumerate(new.parameters) if it.takes_options), None)
    for parameter, argument in zip(old.parameters, arguments, strict=False):
        text = script.source[argument.start_byte : argument.end_byte]
        if (at := _place_of(parameter, new)) is not None:
            slots[at] = text
        elif options is None or not parameter.name.isidentifier():
            return []
        else:
            entries.append(text if text == parameter.name else f"{parameter.name}: {text}")
    if entries and options is not None:
        given = slots.get(options, "{}")
        rest = given[1:-1].strip().rstrip(",") if given[0] == "{" else f"...{given}"
        slots[options] = f"{{ {', '.join(filter(None, [*entries, rest]))} }}"
    if not new.takes(count := max(slots) + 1) or (not entries and [*slots] == [*range(count)]):
        return []
    text = ", ".join(slots.get(at, "undefined") for at in range(count))
    start, end = arguments[0].start_byte, arguments[-1].end_byte
    inner = (it for it in call.comments if start < it.start_byte < end)
    comments = (script.document.text_in(script.span_of(it)) for it in inner)
    lead = "".join(f"{it}\n" if it.startswith("//") else f"{it} " for it in comments)
    return [TextEdit(script.span(start, end), lead + text)]


def _place_of(old: Parameter, new: Signature) -> int | None:
    places = (
        at
        for at, it in enumerate(new.parameters)
        if it.name == old.name or (it.takes_options and old.takes_options)
    )
    return next(places, None)
