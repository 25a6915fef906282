"""Gives a default to the optional fields of a model class, if its library now demands them."""

import ast
import re
from collections.abc import Iterator
from functools import partial

from agentcli.apis.guides.advice import Note
from agentcli.check.spans import Span, TextEdit
from agentcli.languages.python.repair.calls import keywords_of, with_argument
from agentcli.languages.python.repair.code import Proposal, Site, Sites, sources_with
from agentcli.languages.python.repair.library import Library
from agentcli.languages.python.syntax import dotted, source_of
from agentcli.languages.repairs import Case

_REQUIRED = re.compile(r"required|missing", re.IGNORECASE)
_OPTIONAL = re.compile(
    r"['\"]?(?:\w+\.)?(?:Optional\[.*|Any|Union\[.*\bNone\])['\"]?|.*\| None|None \|.*"
)


def optional_fields(case: Case, library: Library) -> Iterator[Proposal]:
    """The error must name one of the classes. All of them have relied on the same rule."""
    failure = case.failure
    package = library.package_of(failure.callee) if _REQUIRED.search(failure.message) else None
    if not package or package is library.libraries.stdlib:
        return
    sites = (site for source in sources_with("class ", case) for site in source.sites)
    bases = {it: it.node.bases for it in sites if isinstance(it.node, ast.ClassDef)}
    models = [it for it in bases if any(package.owns(it.at(base).full_name) for base in bases[it])]
    for model in models:  # It grows by their subclasses.
        name = getattr(model.node, "name", "")
        children = (it for it in bases if name in (dotted(b).rpartition(".")[2] for b in bases[it]))
        models += [child for child in children if child not in models]
    if {getattr(it.node, "name", "") for it in models}.isdisjoint(
        re.findall(r"\w+", failure.message)
    ):
        return
    lines = (model.at(line) for model in models for line in getattr(model.node, "body", ()))
    rewrite = partial(_with_default, library)
    fields = [site for site in lines if rewrite(site)]
    summary = f"Give the optional fields of {package.name}'s classes the default None."
    yield Proposal(
        summary, str(Note("The error", failure.message)), "guess", Sites(fields), rewrite
    )


def _with_default(library: Library, site: Site) -> list[TextEdit]:
    node = site.node
    if not (isinstance(node, ast.AnnAssign) and _OPTIONAL.fullmatch(source_of(node.annotation))):
        return []
    if not node.value:
        return [TextEdit(Span(*site.extent[2:], *site.extent[2:]), " = None")]
    if not isinstance(node.value, ast.Call) or node.value.args:
        return []
    call, function = site.at(node.value), library.api.find(site.at(node.value.func).full_name)
    has_default = any(name.startswith("default") for name in keywords_of(call))
    may_have = function and function.has_keyword("default")
    return [with_argument(call, "default=None")] if may_have and not has_default else []
