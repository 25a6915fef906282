"""Rewrites `a.add(b)` as `join([a, b])`, where a function of several objects replaces a method."""

import ast

from agentcli.check.spans import TextEdit
from agentcli.languages.python.repair.code import Site
from agentcli.languages.python.repair.library import Library
from agentcli.languages.python.repair.lost import Lost
from agentcli.languages.python.syntax import source_of
from agentcli.languages.repairs import Case


def collected(
    function: str, lost: Lost, case: Case, library: Library, site: Site
) -> list[TextEdit]:
    """An argument of another class becomes one of the method's. Its class must be known."""
    call = site.call
    if not (call and len(call.args) == 1 and isinstance(site.node, ast.Attribute)):
        return []
    name, imports = site.spelling(function, library.api)
    kind, more = site.spelling(lost.owner, library.api)
    here = [it for it in case.others if it.key[2:] == (site.place.path, site.span.line)]

    def item(node: ast.expr) -> str:
        text = site.at(node).text
        value = next(filter(None, (each.values.get(source_of(node)) for each in here)), None)
        if library.name_of(value) == lost.owner or text.startswith(f"{kind}("):
            return text
        is_row = isinstance(node, ast.Dict) or (value and "builtins.list" not in value.names)
        # What a failing call was given is tried as it is, if nothing more is known.
        return f"{kind}([{text}])" if is_row else f"{kind}({text})" * (site in lost.sites.reached)

    given = call.args[0]
    items = list(map(item, given.elts if isinstance(given, ast.List) else [given]))
    if not (items and all(items)):
        return []
    objects = ", ".join([site.at(site.node.value).text, *items])
    arguments = ", ".join([f"[{objects}]", *(site.at(each).text for each in call.keywords)])
    needed = more if any(each.startswith(f"{kind}(") for each in items) else []
    return [*imports, *needed, site.at(call).replaced(f"{name}({arguments})")]
