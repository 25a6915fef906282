"""Reads what a function's signature and docstring say of one parameter."""

import re

from agentcli.languages.python.api.api import Symbol
from agentcli.languages.python.check.evidence import text_of


def default_of(function: Symbol | None, name: str) -> str:
    """Return its default as written, or "" if it has none."""
    signatures = [function.implementation, *function.signatures] if function else []
    parameters = (each for signature in signatures if signature for each in signature.parameters)
    defaults = (each.default for each in parameters if each.name == name)
    return next((default for default in defaults if default not in ("", "...")), "")


def description_of(function: Symbol, name: str) -> str:
    entry = rf"^( *)(?::param (?:\S+ )?)?{name}\b ?[:(](.*(?:\n+\1 +.*)*)"
    found = re.search(entry, function.doc, re.MULTILINE)
    return " ".join(found[2].split()) if found else ""


def choices_of(function: Symbol, name: str) -> list[str]:
    """Return the other words that a parameter takes, if its default is one."""
    default = default_of(function, name)
    if not re.fullmatch(r"""['"]\w+['"]""", default):
        return []
    parameters = (each for signature in function.signatures for each in signature.parameters)
    written = (each.annotation for each in parameters if each.name == name)
    # A docstring may be put together elsewhere in the module.
    described = re.findall(
        rf"\b{name} ?: \{{+([^}}]*)", f"{function.doc}\n{text_of(function.main)}"
    )
    listed = " ".join([*written, *described[:1]])
    words = re.findall(r"""['"](\w+)['"]""", listed)
    return [word for word in dict.fromkeys(words) if word != default[1:-1]]
