"""Asks ruff for the fixes that a library's own text does not give."""

import subprocess
from collections.abc import Iterator
from contextlib import suppress

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from agentcli.check.findings import Finding
from agentcli.check.fix import Fix, Rename, Rewrite
from agentcli.check.references import Reference
from agentcli.check.spans import Span, TextEdit
from agentcli.languages.python.check.program import Program

SECONDS = 20
_MOVED = "UP035"
# The rules for removed names, by the top module that they are about.
_RULES = {
    "airflow": "AIR3",
    "collections": _MOVED,
    "numpy": "NPY001,NPY003,NPY201",
    "pipes": _MOVED,
    "typing": _MOVED,
    "unittest": "UP005",
    "xml": "UP023",
}


class _Place(Struct):
    row: int
    column: int  # from 1


class _Range(Struct):
    location: _Place
    end_location: _Place

    @property
    def span(self) -> Span:
        start, end = self.location, self.end_location
        return Span(start.row, start.column - 1, end.row, end.column - 1)


class _Edit(_Range):
    content: str


class _Fix(Struct):
    applicability: str
    edits: list[_Edit]
    message: str | None = None


class _Diagnostic(_Range):
    fix: _Fix | None = None


def with_fixes_of_ruff(references: list[Reference], program: Program) -> list[Reference]:
    """Give ruff's fix to each finding that has none of ours, or only one without proof."""
    wanting = [each.finding for each in references if each.finding and _wants_fix(each.finding)]
    if not wanting or program.is_fragment:  # The lines of a page may have margins.
        return references
    rules = {_RULES[finding.name.partition(".")[0]] for finding in wanting}
    diagnostics = _run(program.text, ",".join(sorted(rules)))
    fixes = dict(_confirmed_moves(wanting))
    fixes |= {finding: fix for finding in wanting if (fix := _fix_for(finding, diagnostics))}
    return [
        replace(each, finding=replace(each.finding, fix=fixes[each.finding]))
        if each.finding in fixes and each.finding
        else each
        for each in references
    ]


def _wants_fix(finding: Finding) -> bool:
    is_about_name = finding.kind in ("missing-name", "missing-module", "deprecated")
    fix = finding.fix
    is_unproven = not fix or (fix.safety in ("unsafe", "guess") and not fix.is_different)
    return is_about_name and is_unproven and finding.name.partition(".")[0] in _RULES


def _confirmed_moves(findings: list[Finding]) -> Iterator[tuple[Finding, Fix]]:
    """ruff follows a moved name only in an import, so ask it about the import of each guess."""
    guesses = [
        (finding, fix)
        for finding in findings
        if (fix := finding.fix)
        and isinstance(fix.action, Rename)
        and fix.action.module
        and _RULES[finding.name.partition(".")[0]] == _MOVED
    ]
    code = "".join(_import_of(fix.old) + "\n" for _, fix in guesses)
    for diagnostic in _run(code, _MOVED) if guesses else ():
        finding, fix = guesses[diagnostic.span.line - 1]
        if diagnostic.fix and diagnostic.fix.edits[0].content == _import_of(fix.new):
            yield finding, replace(fix, safety="safe")


def _import_of(name: str) -> str:
    module, _, leaf = name.rpartition(".")
    return f"from {module} import {leaf}"


def _fix_for(finding: Finding, diagnostics: list[_Diagnostic]) -> Fix | None:
    for diagnostic in diagnostics:
        fix, span = diagnostic.fix, diagnostic.span
        is_safe = fix and fix.applicability == "safe"  # The others are no better than a guess.
        if fix and is_safe and span[:2] <= finding.span[:2] and finding.span[2:] <= span[2:]:
            edits = tuple(TextEdit(edit.span, edit.content) for edit in fix.edits)
            new, message = edits[-1].text.strip(), f"{fix.message or 'Replace it'}."
            return Fix(finding.name, new, "safe", message, Rewrite(edits))
    return None


def _run(code: str, rules: str) -> list[_Diagnostic]:
    """Run our own ruff, without the project's settings. If it fails, there is only no fix."""
    from ruff import find_ruff_bin

    options = "--isolated --no-cache --ignore-noqa --exit-zero --output-format json".split()
    with suppress(OSError, ValueError, subprocess.SubprocessError):
        printed = subprocess.check_output(
            [find_ruff_bin(), "check", *options, "--select", rules, "-"],
            input=code.encode(),
            stderr=subprocess.DEVNULL,
            timeout=SECONDS,
        )
        return msgspec.json.decode(printed, type=list[_Diagnostic])
    return []
