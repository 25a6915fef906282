"""Reads what a function's signature and docstring say of one parameter."""

import re

from agentcli.languages.python.api.api import Symbol


def default_of(function: Symbol | None, name: str) -> str:
    """Return its default as written, or "" if it has none."""
    signatures = [function.implementation, *function.signatures] if function else []
    parameters = (each for signature in signatures if signature for each in signature.parameters)
    defaults = (re.match(rf"{name}\b(?::.*? = |=)(.+)", each) for each in parameters)
    return next((default[1] for default in defaults if default and default[1] != "..."), "")


def description_of(function: Symbol, name: str) -> str:
    entry = rf"^( *)(?::param (?:\S+ )?)?{name}\b ?[:(](.*(?:\n+\1 +.*)*)"
    found = re.search(entry, function.doc, re.MULTILINE)
    return " ".join(found[2].split()) if found else ""
