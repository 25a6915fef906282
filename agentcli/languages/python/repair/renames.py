"""Writes another name in the place of a lost one."""

import ast
import re
from collections.abc import Sequence

from agentcli.check.fix import Fix, Rename
from agentcli.check.spans import TextEdit
from agentcli.languages.python.api.api import Api
from agentcli.languages.python.fixes.moved_imports import removal_of_name
from agentcli.languages.python.fixes.names import module_to_import
from agentcli.languages.python.repair.code import Rewrite, Site
from agentcli.languages.repairs import Case


def renaming(old: str, new: str, api: Api, case: Case) -> Rewrite:
    owner, _, word = new.rpartition(".")
    has_moved = owner != old.rpartition(".")[0]

    def rewrite(site: Site) -> Sequence[TextEdit] | Fix:
        if isinstance(site.node, ast.Constant):
            return [site.replaced(site.text.replace(old, new))]
        if isinstance(site.node, ast.alias):
            return _import(site, old, new, api, case)
        if not has_moved:
            return [TextEdit(site.span, word)]
        if not owner or api.module(new):
            text, imports = site.spelling(new, api)
            return [*imports, site.replaced(text)]
        return Fix(old, new, "unsafe", "", Rename(module_to_import(api, new)))

    return rewrite


def without_import(site: Site, case: Case) -> list[TextEdit]:
    """Return the edits that remove an import whose uses are all rewritten. There may be none."""
    if not isinstance(site.node, ast.alias) or _must_stay_bound(site, case):
        return []
    return removal_of_name(site.source.layout, site.span)


def _import(site: Site, old: str, new: str, api: Api, case: Case) -> Sequence[TextEdit] | Fix:
    assert isinstance(site.node, ast.alias)
    owner, bound = new.rpartition(".")[0], site.node.asname or site.node.name
    if not owner and api.module(new):
        line = f"import {new}{f' as {bound}' * (bound != new)}"
        if len(getattr(site.parent, "names", ())) == 1:
            return [site.statement.replaced(line)]
        layout = site.source.layout
        return [
            layout.insert_before(site.statement.extent, line),
            *removal_of_name(layout, site.span),
        ]
    if not owner or api.module(owner):
        keeps_name = _must_stay_bound(site, case)
        return Fix(old, new, "unsafe", "", Rename(owner or "builtins", keeps_name=keeps_name))
    edits = without_import(site, case)  # The new name is a member of a class.
    for use in site.uses if edits else ():
        text, imports = use.spelling(new, api)
        edits += [*imports, use.replaced(text)]
    return edits


def _must_stay_bound(site: Site, case: Case) -> bool:
    """Return whether an assertion uses an imported name, or another file may take it from here."""
    assert isinstance(site.node, ast.alias)
    document, word = site.source.document, site.node.asname or site.node.name
    if any(case.is_asserted(document, use.span) for use in site.uses):
        return True
    path = document.path
    module = re.escape(path.parent.name if path.stem == "__init__" else path.stem) if path else ""
    taken = re.compile(rf"""\b{module}(?:\.|, ['"]| import (?:\([^)]*|[^\n(]*)){word}\b""")
    starred = re.compile(rf"\b{module} import \*")
    others = (each.text for each in case.documents.values() if each is not document)
    return any(word in text and (taken.search(text) or starred.search(text)) for text in others)
