"""Finds the call of a library that a failure lies in, and the project's other calls of the same."""

import ast
import re
from collections.abc import Iterator
from dataclasses import dataclass

from agentcli.check.spans import Span, TextEdit
from agentcli.languages.python.api.api import Symbol
from agentcli.languages.python.fixes.arguments import argument_removal
from agentcli.languages.python.fixes.names import is_same_object
from agentcli.languages.python.package import PythonPackage
from agentcli.languages.python.repair.code import Site, Sites, failing_sites, sources_with
from agentcli.languages.python.repair.library import Library
from agentcli.languages.python.syntax import source_of
from agentcli.languages.repairs import Case, Failure


@dataclass(frozen=True)
class FailedCall:
    site: Site
    node: ast.Call
    function: Symbol
    package: PythonPackage
    sites: Sites

    @property
    def parameters(self) -> list[str]:
        """The names of those that take a keyword, with those of a class's bases."""
        signatures = (each for it in self.function.keyword_takers for each in it.signatures)
        return list(dict.fromkeys(name for signature in signatures for name in signature.keywords))

    @property
    def unpassed(self) -> list[str]:
        passed = {keyword.arg for keyword in self.node.keywords}
        return [name for name in self.parameters[len(self.node.args) :] if name not in passed]


def failed_calls(case: Case, library: Library) -> Iterator[FailedCall]:
    """The innermost comes first. An outer one counts only if its keyword has travelled inwards."""
    failure = case.failure
    words = set(re.findall(r"\w+", failure.message))
    for depth, place in enumerate(failure.places):
        for site in failing_sites([place], case):
            if not isinstance(node := site.node, ast.Call):
                continue
            if depth and words.isdisjoint(keywords_of(site)):
                continue
            called = "" if depth else _function_of(site, failure, library)
            has_travelled = not called or not words.isdisjoint(keywords_of(site))
            raiser = _raiser(failure, library) if has_travelled else ""
            for function in filter(None, map(library.api.find, dict.fromkeys([called, raiser]))):
                if package := library.package_of(function.name):
                    sites = _alike(site, library.api.find(called) or function, case, library)
                    yield FailedCall(site, node, function, package, sites)
            if place.span.end_column:
                break


def keywords_of(call: Site) -> dict[str, Site]:
    """Return a call's keywords, with the keys of a dictionary that it unpacks."""
    found = {}
    for keyword in getattr(call.node, "keywords", ()):
        if keyword.arg:
            found[keyword.arg] = call.at(keyword)
        for key in _dictionary(call.at(keyword.value)) if not keyword.arg else ():
            found[key.node.arg if isinstance(key.node, ast.keyword) else key.text[1:-1]] = key
    return found


def with_argument(call: Site, text: str) -> TextEdit:
    """The last argument may be in brackets, so a new one goes before the call's own."""
    *_, line, end = call.extent
    given, before = _arguments_of(call), call.source.document.lines[line - 1][: end - 1].rstrip()
    if given and not before:
        return TextEdit(Span(*given[-1][2:], *given[-1][2:]), f", {text}")
    gap = "" if not given else " " if before.endswith(",") else ", "
    return TextEdit(Span(line, len(before), line, end - 1), gap + text)


def _arguments_of(call: Site) -> list[Span]:
    assert isinstance(call.node, ast.Call)
    nodes: list[ast.expr | ast.keyword] = [*call.node.args, *call.node.keywords]
    return sorted(call.at(node).extent for node in nodes)


def without_keyword(keyword: Site) -> list[TextEdit]:
    if not (isinstance(call := keyword.parent, ast.Call) and isinstance(keyword.node, ast.keyword)):
        return []
    return [argument_removal(call, keyword.node, keyword.source.program)]


def _dictionary(value: Site) -> Iterator[Site]:
    """Yield the keys of a dictionary, or of those that the file assigns to a name."""
    nodes, name = [value.node], source_of(value.node)
    assignments = (it.node for it in value.source.sites if isinstance(it.node, ast.Assign))
    nodes += (each.value for each in assignments if source_of(each.targets[0]) == name)
    for node in nodes:
        if isinstance(node, ast.Dict):
            yield from (value.at(key) for key in node.keys if isinstance(key, ast.Constant))
        elif isinstance(node, ast.Call) and source_of(node.func) == "dict":
            yield from (value.at(keyword) for keyword in node.keywords if keyword.arg)


def _function_of(call: Site, failure: Failure, library: Library) -> str:
    assert isinstance(call.node, ast.Call)
    function = call.at(call.node.func)
    if library.package_of(name := function.full_name) and library.api.find(name):
        return name
    if isinstance(node := function.node, ast.Attribute):
        owner = library.name_of(failure.values.get(source_of(node.value)))
        if owner and library.api.find(f"{owner}.{node.attr}"):
            return f"{owner}.{node.attr}"
    value = failure.values.get(source_of(node))
    return library.name_of(value) if value and value.kind != "object" else ""


def _raiser(failure: Failure, library: Library) -> str:
    name = failure.callee.removesuffix(".__init__").removesuffix(".__new__")
    return library.shortest(name) if name else ""


def _alike(call: Site, function: Symbol, case: Case, library: Library) -> Sites:
    assert isinstance(call.node, ast.Call)
    written = source_of(call.node.func)
    word = written.rpartition(".")[2]
    failing = {call, *failing_sites(case.places_alike, case)}
    reached, others, doubtful = [], [], []
    for source in sources_with(word, case):
        for site in source.sites:
            if not isinstance(site.node, ast.Call):
                continue
            text, name = source_of(site.node.func), site.at(site.node.func).full_name
            if text.rpartition(".")[2] != word:
                continue
            if site in failing:
                reached.append(site)
            elif name and library.package_of(name):
                others += [site] if is_same_object(function, library.api.find(name)) else []
            elif text == written and (source is call.source or "." not in text):
                others += [] if text.startswith("super(") else [site]
            else:
                doubtful.append(site)
    return Sites(reached or [call], others, doubtful)
