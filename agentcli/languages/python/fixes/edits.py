"""Turns the fixes of a document's findings into edits that keep its comments and formatting."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import lru_cache

import libcst as cst

from agentcli.check.documents import Document
from agentcli.check.findings import Finding
from agentcli.check.fix import (
    AddImport,
    Argument,
    Copy,
    DropImport,
    Fix,
    Inline,
    Rename,
    RenameKeyword,
)
from agentcli.check.spans import Span, TextEdit
from agentcli.languages.python.fixes.backport_edits import backport_edits
from agentcli.languages.python.fixes.expression_edits import expression_edits
from agentcli.languages.python.fixes.hollowing import hollowed
from agentcli.languages.python.fixes.layout import Layout
from agentcli.languages.python.fixes.moved_imports import (
    NewImport,
    new_import,
    removal_of_name,
    statement_edits,
)
from agentcli.languages.python.fixes.needed_imports import NeededImports

MAX_PARSED_LINES = 20_000  # LibCST needs about 25 MB and 2 seconds for each thousand.
_layout_of = lru_cache(maxsize=2)(Layout)  # The applier asks about one text many times.


def edits_for(document: Document, findings: Sequence[Finding]) -> dict[Finding, list[TextEdit]]:
    """Return the edits that make these fixes together. Leave out any that cannot be made.

    Fixes that need the same import, or that change the same statement, share that edit.
    """
    edits, others = {}, []
    for finding in sorted(findings, key=lambda finding: finding.span):
        if not (fix := finding.fix):
            continue
        if text := _new_word(finding, fix):
            edits[finding] = [TextEdit(finding.span, text)]
        elif isinstance(fix.action, Rename | AddImport | DropImport | Inline | Copy):
            others.append((finding, fix))
    if not others or len(document.lines) > MAX_PARSED_LINES:
        return edits
    is_source = document.format == "source"
    text = hollowed(document, [finding for finding, _ in others]) if is_source else ""
    try:
        return edits | _Editor(_layout_of(document, text)).edits(others)
    except (cst.ParserSyntaxError, cst.CSTValidationError, RecursionError):
        return edits


def _new_word(finding: Finding, fix: Fix) -> str:
    """Return the text for a fix that only replaces the marked word, and so needs no parsing."""
    match fix.action:
        case RenameKeyword():
            return fix.new.removesuffix("=")
        case Rename(module="", calls=()) if finding.kind in ("missing-name", "deprecated"):
            return fix.new.rpartition(".")[2]
    return ""


class _Editor:
    def __init__(self, layout: Layout) -> None:
        self._layout = layout
        self._imports = NeededImports(layout)
        self._changes: dict[cst.ImportFrom, dict[cst.ImportAlias, NewImport]] = defaultdict(dict)
        self._statements: dict[Finding, cst.ImportFrom] = {}

    def edits(self, fixes: list[tuple[Finding, Fix]]) -> dict[Finding, list[TextEdit]]:
        edits = {finding: self._own_edits(finding, fix) for finding, fix in fixes}
        for finding, statement in self._statements.items():
            edits[finding] += statement_edits(self._layout, statement, self._changes[statement])
        return {finding: own for finding, own in edits.items() if own}

    def _own_edits(self, finding: Finding, fix: Fix) -> list[TextEdit]:
        layout = self._layout
        name = layout.name_at(finding.span)
        match fix.action:
            case AddImport():
                return [self._imports.add(fix.new, finding.line)]
            case DropImport():
                return removal_of_name(layout, finding.span)
            case Copy() if name:
                return self._copy_edits(finding, fix.action, name)
            case Inline() if name and isinstance(node := layout.parent(name), cst.Attribute):
                return expression_edits(layout, self._imports, fix.action, node)
            case Rename() if name:
                return self._rename_edits(finding, fix.new, fix.action, name)
        return []

    def _rename_edits(
        self, finding: Finding, new: str, rename: Rename, name: cst.Name
    ) -> list[TextEdit]:
        layout = self._layout
        if alias := layout.enclosing(name, cst.ImportAlias):
            return self._import_edits(finding, new, rename, alias)
        node = layout.parent(name)
        if isinstance(node, cst.Arg) and isinstance(call := layout.parent(node), cst.Call):
            node = call.func  # Another function takes the place of a keyword.
        return self._attribute_edits(new, rename, node) if isinstance(node, cst.Attribute) else []

    def _copy_edits(self, finding: Finding, copy: Copy, name: cst.Name) -> list[TextEdit]:
        layout, alias = self._layout, self._layout.enclosing(name, cst.ImportAlias)
        use = alias or layout.parent(name) or name
        word, edits = backport_edits(layout, self._imports, copy, use)
        if not alias:
            return edits and [*edits, TextEdit(layout.span(use), word)]
        statement = layout.parent(alias)
        is_named = edits and (alias.asname or word == name.value)
        if not (is_named and isinstance(statement, cst.ImportFrom)):
            return []
        self._changes[statement][alias] = NewImport("", "", [], "")
        self._statements[finding] = statement
        return edits

    def _attribute_edits(self, new: str, rename: Rename, node: cst.Attribute) -> list[TextEdit]:
        name, whole = self._layout.span(node.attr), self._layout.span(node)
        if not rename.module:
            edits = [TextEdit(name, new.rpartition(".")[2])]
        elif whole.line == whole.end_line:  # One on several lines may hold comments.
            text, imports = self._imports.spell(new, rename.module, node)
            edits = [*imports, TextEdit(whole, text)]
        else:
            return []
        return edits + list(self._call_edits(rename, name, node))

    def _import_edits(
        self, finding: Finding, new: str, rename: Rename, alias: cst.ImportAlias
    ) -> list[TextEdit]:
        layout = self._layout
        statement = layout.parent(alias)
        if not isinstance(statement, cst.ImportFrom):
            return [TextEdit(layout.span(alias.name), new)] if alias.asname else []
        if not (change := new_import(layout, self._imports, alias, new, rename)):
            return []
        self._changes[statement][alias] = change
        self._statements[finding] = statement
        edits = []
        for use in change.uses:
            edits += [TextEdit(layout.span(use), change.name)] if use.value != change.name else []
            edits += self._call_edits(rename, layout.span(use), use)
        return edits

    def _call_edits(self, rename: Rename, name: Span, callee: cst.CSTNode) -> Iterator[TextEdit]:
        """Add and rename arguments around the caller's own, whose text stays as it is."""
        arguments = next((call.arguments for call in rename.calls if call.span == name), None)
        call = self._layout.parent(callee)
        if arguments is None or not isinstance(call, cst.Call):
            return
        given, constants = iter(call.args), []
        for argument in arguments:
            if argument.constant:
                text, imports = self._constant(argument, callee)
                constants.append(text)
                yield from imports
            else:
                start = ", ".join([*constants, _keyword_of(argument)])
                yield TextEdit(self._keyword_span(next(given)), start)
                constants = []
        if constants:
            end = self._layout.span(call.args[-1] if call.args else call)
            column = end.end_column if call.args else end.end_column - 1
            text = ", ".join(["", *constants] if call.args else constants)
            yield TextEdit(Span(end.end_line, column, end.end_line, column), text)

    def _constant(self, argument: Argument, use: cst.CSTNode) -> tuple[str, list[TextEdit]]:
        if not argument.module:
            return _keyword_of(argument) + argument.constant, []
        text, imports = self._imports.spell(argument.constant, argument.module, use)
        return _keyword_of(argument) + text, imports

    def _keyword_span(self, argument: cst.Arg) -> Span:
        """Return the place of `name=`, which is empty for a positional argument."""
        start = self._layout.span(argument)[:2]
        if isinstance(argument.equal, cst.AssignEqual):
            return Span(*start, *self._layout.span(argument.equal)[2:])
        return Span(*start, *start)


def _keyword_of(argument: Argument) -> str:
    return f"{argument.keyword}=" if argument.keyword else ""
