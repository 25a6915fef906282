"""Finds how a successor has changed since the last release in which the old name stood for it."""

import ast

from msgspec.structs import replace

from agentcli.languages.python.api.signature import Parameter, Signature
from agentcli.languages.python.fixes.fit import Form
from agentcli.languages.python.fixes.forwarding import Forward, is_literal


def has_changed_kind(then: Form, now: Form) -> bool:
    return {then.kind, now.kind} == {"function", "property"} or (
        then.kind == now.kind and then.manner != now.manner
    )


def with_old_defaults(forward: Forward | None, then: Form, now: Form) -> Forward | None:
    """Return a forward that spells out the defaults which have changed. `None` is an alias."""
    old, new = ((form.signature or Signature()).by_name for form in (then, now))
    changed = [name for name in old if name in new and defaults_differ(old[name], new[name])]
    if not changed:
        return forward
    if not forward:
        passed = ", ".join(map(_passing, old.values()))
        return Forward(then.signature or Signature(), now.signature, f"new({passed})", {})
    call = ast.parse(forward.call, mode="eval").body
    assert isinstance(call, ast.Call)
    given = {*list(old)[: len(call.args)], *(keyword.arg for keyword in call.keywords)}
    added = [f"{name}={old[name].default}" for name in changed if name not in given]
    arguments = [*map(ast.unparse, (*call.args, *call.keywords)), *added]
    return replace(forward, call=f"new({', '.join(arguments)})")


def defaults_differ(old: Parameter, new: Parameter) -> bool:
    """Compare two defaults. `None` or a marker often stands for the other value."""
    texts = old.default, new.default
    if not all(map(is_literal, texts)):
        return False
    before, now = map(ast.literal_eval, texts)
    is_marker = not {str(before), str(now)}.isdisjoint(("warn", "deprecated", "Ellipsis"))
    return before != now and None not in (before, now) and not is_marker and bool(before or now)


def _passing(parameter: Parameter) -> str:
    if parameter.kind == "keyword":
        return f"{parameter.name}={parameter.name}"
    return parameter.starred_name
