"""The project's code as a repair reads and changes it."""

from __future__ import annotations

import ast
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property, lru_cache

import libcst as cst

from agentcli.check.documents import Document
from agentcli.check.findings import Finding
from agentcli.check.fix import Fix
from agentcli.check.spans import Span, TextEdit
from agentcli.check.text_edits import without_overlaps
from agentcli.languages.python.api.api import Api
from agentcli.languages.python.bindings import imported_names
from agentcli.languages.python.check.program import Located, Program, column
from agentcli.languages.python.fixes.edits import edits_for
from agentcli.languages.python.fixes.layout import Layout
from agentcli.languages.python.fixes.names import module_to_import
from agentcli.languages.python.fixes.needed_imports import NeededImports
from agentcli.languages.python.syntax import parse, source_of
from agentcli.languages.repairs import Basis, Case, Place, Repair

_ATOMS = (ast.Name, ast.Attribute, ast.Call, ast.Subscript, ast.Constant, ast.List, ast.Dict)


class Source:
    """One parsed file."""

    def __init__(self, document: Document) -> None:
        self.document = document
        self.program = Program(document)
        self.imports = imported_names(self.program.tree)

    @cached_property
    def sites(self) -> list[Site]:
        """In the order of the text."""
        nodes = (node for node in ast.walk(self.program.tree) if isinstance(node, Located))
        return [Site(self, it) for it in sorted(nodes, key=lambda it: (it.lineno, it.col_offset))]

    @cached_property
    def layout(self) -> Layout:
        return Layout(self.document)

    def within(self, place: Place) -> list[Site]:
        """Return the nodes of what failed, the outermost first. Python's columns count bytes."""
        (line, start, end_line, end), lines = place.span, self.program.lines
        if end and end_line <= len(lines):
            first, last = (line, column(lines[line - 1], start)), column(lines[end_line - 1], end)
            found = (it for it in self.sites if first <= it.extent[2:] <= (end_line, last))
        else:
            first = line, 0
            found = (it for it in self.sites if it.span.line <= line <= it.extent.end_line)
        # The call of a method may start on an earlier line than Python says, but no block does.
        own = (it for it in found if not (hasattr(it.node, "body") and it.extent[:2] < first))
        return sorted(own, key=lambda it: it.extent[2:], reverse=True)


source_for = lru_cache(maxsize=512)(Source)


@dataclass(frozen=True)
class Site:
    """A node in a file."""

    source: Source
    node: Located

    def at(self, node: Located) -> Site:
        return Site(self.source, node)

    @property
    def span(self) -> Span:
        return self.source.program.span(self.node)

    @property
    def extent(self) -> Span:
        return self.source.program.extent(self.node)

    @property
    def place(self) -> Place:
        return Place(self.source.document.name, self.span)

    @property
    def parent(self) -> ast.AST | None:
        return self.source.program.parents.get(self.node)

    @property
    def ancestors(self) -> Iterator[ast.AST]:
        node: ast.AST | None = self.node
        while node := self.source.program.parents.get(node) if node else None:
            yield node

    @property
    def statement(self) -> Site:
        nodes = (self.node, *self.ancestors)
        return self.at(next(node for node in nodes if isinstance(node, ast.stmt)))

    @property
    def call(self) -> ast.Call | None:
        """The call that calls this node."""
        parent = self.parent
        return parent if isinstance(parent, ast.Call) and parent.func is self.node else None

    @property
    def text(self) -> str:
        return self.source.document.text_in(self.extent)

    @property
    def operand(self) -> str:
        """Its text, in brackets if it needs them before a dot."""
        return self.text if isinstance(self.node, _ATOMS) else f"({self.text})"

    @property
    def full_name(self) -> str:
        """What an import, or a chain of attributes on an imported name, stands for. Or ""."""
        node, parent = self.node, self.parent
        if isinstance(node, ast.alias) and isinstance(parent, ast.ImportFrom):
            return "" if parent.level else f"{parent.module}.{node.name}"
        if isinstance(node, ast.Attribute):
            return (owner := self.at(node.value).full_name) and f"{owner}.{node.attr}"
        if isinstance(node, ast.alias):
            return node.name
        return self.source.imports.get(node.id, "") if isinstance(node, ast.Name) else ""

    @property
    def uses(self) -> list[Site]:
        """The places that read an imported name. Any other node is its own use."""
        if not isinstance(node := self.node, ast.alias):
            return [self]
        names = (it for it in self.source.sites if isinstance(it.node, ast.Name))
        return [it for it in names if source_of(it.node) == (node.asname or node.name)]

    def replaced(self, text: str) -> TextEdit:
        return TextEdit(self.extent, text)

    def spelling(self, name: str, api: Api) -> tuple[str, list[TextEdit]]:
        """Return how a full name is written here, and the edits that import it."""
        if "." not in name and not api.module(name):
            return name, []
        layout = self.source.layout
        words = (it for it in self.source.sites if isinstance(it.node, ast.Name))
        near = next(it for it in words if it.span >= self.statement.extent[:2])
        module = name if api.module(name) else module_to_import(api, name)
        whole = name if "." in name else f"{name}._"  # A bare name would be taken for a built-in.
        use = layout.name_at(near.span) or layout.module
        text, edits = NeededImports(layout).spell(whole, module, use)
        return text if whole == name else text.removesuffix("._"), edits


# It returns the edits for one site, or a fix, which may share an import with that of another site.
Rewrite = Callable[[Site], "Sequence[TextEdit] | Fix"]


@dataclass(frozen=True)
class Sites:
    """The places of one cause."""

    reached: Sequence[Site]  # A test has failed there.
    others: Sequence[Site] = ()
    doubtful: Sequence[Site] = ()  # They only look the same.

    def where(self, fits: Callable[[Site], bool]) -> Sites:
        """Leave out the other places that a change is not known to fit."""
        rest = [site for site in self.others if not fits(site)]
        return Sites(self.reached, list(filter(fits, self.others)), [*self.doubtful, *rest])

    @property
    def only_reached(self) -> Sites:
        return self.where(lambda site: site in self.reached)

    @property
    def of_same_form(self) -> Sites:
        """Those in calls with as many arguments, and the same keywords, as one that has failed."""
        forms = {_form_of(use) for site in self.reached for use in site.uses}
        return self.where(lambda site: forms.issuperset(map(_form_of, site.uses)))


def _form_of(site: Site) -> object:
    nodes = (site.call, site.node, site.parent)
    call = next((node for node in nodes if isinstance(node, ast.Call)), None)
    values = [isinstance(each, ast.Starred) for each in call.args] if call else []
    return call and (*values, frozenset(keyword.arg for keyword in call.keywords))


@dataclass(frozen=True)
class Proposal:
    summary: str
    evidence: str
    basis: Basis
    sites: Sites
    rewrite: Rewrite

    def repair(self, case: Case) -> Repair | None:
        reached, others = self.sites.reached, self.sites.others
        narrow, _ = _rewritten(reached, self.rewrite, case)
        if not narrow:
            return None
        texts, unmade = _rewritten([*reached, *others], self.rewrite, case)
        passed_over = [site.place for site in (*unmade, *self.sites.doubtful)]
        return Repair(self.summary, self.evidence, self.basis, texts, narrow, passed_over)


def sources_with(word: str, case: Case) -> Iterator[Source]:
    for document in case.documents.values():
        if document.language == "python" and word in document.text:
            yield source_for(document)


def failing_sites(places: Iterable[Place], case: Case) -> list[Site]:
    return [site for it in places for site in source_for(case.documents[it.path]).within(it)]


def _rewritten(
    sites: Sequence[Site], rewrite: Rewrite, case: Case
) -> tuple[dict[str, str], list[Site]]:
    """Return the new texts, and the sites that stay as they were."""
    by_source: defaultdict[Source, list[Site]] = defaultdict(list)
    for site in dict.fromkeys(sites):
        by_source[site.source].append(site)
    texts, unmade = {}, list[Site]()
    for source, own in by_source.items():
        document, made = source.document, dict[Site, Sequence[TextEdit]]()
        with suppress(cst.ParserSyntaxError, RecursionError):
            made = _edits([it for it in own if not case.is_asserted(document, it.span)], rewrite)
        text = document.edited([edit for edits in made.values() for edit in edits]).text
        is_valid = document.format != "source" or not isinstance(parse(text), SyntaxError)
        if is_valid and text != document.text:
            texts[document.name] = text
        unmade += (site for site in own if not (is_valid and site in made))
    return texts, unmade


def _edits(sites: Sequence[Site], rewrite: Rewrite) -> dict[Site, Sequence[TextEdit]]:
    findings, edits = {}, dict[Finding, Sequence[TextEdit]]()
    for site in sites:
        result = rewrite(site)
        fix = result if isinstance(result, Fix) else None
        finding = Finding(site.place.path, site.span, "", "missing-name", "error", "", fix=fix)
        findings[finding] = site
        if result and not isinstance(result, Fix):
            edits[finding] = result
    if with_fixes := [finding for finding in findings if finding.fix]:
        edits |= edits_for(sites[0].source.document, with_fixes)
    return {findings[finding]: own for finding, own in without_overlaps(edits).items()}
