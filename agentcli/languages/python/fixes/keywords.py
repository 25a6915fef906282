"""Chooses the suggestions and the fix for a keyword that a function lacks."""

import ast
import re

from agentcli.check.fix import Fix, Rename, Safety
from agentcli.languages.python.api.api import Symbol
from agentcli.languages.python.api.signature import Signature
from agentcli.languages.python.check.program import Program
from agentcli.languages.python.fixes.arguments import (
    SignatureChange,
    guessed_keyword_fix,
    keyword_fix,
    renaming,
)
from agentcli.languages.python.fixes.forwarding import is_literal
from agentcli.languages.python.fixes.parameter_evidence import NewName
from agentcli.languages.python.fixes.slips import intended_name
from agentcli.languages.python.fixes.succession import last_api, succession_of
from agentcli.languages.python.libraries import PythonLibraries
from agentcli.languages.python.releases.absence import Absence
from agentcli.languages.python.releases.recipes import has_alternative
from agentcli.languages.python.releases.successors import calls_advised
from agentcli.languages.python.syntax import source_of


def keyword_proposal(
    absence: Absence, node: ast.keyword, program: Program, libraries: PythonLibraries
) -> tuple[list[str], Fix | None]:
    """The old code is the best evidence, and then the library's advice. The rest are guesses."""
    advised, change = absence.replacement, _change(absence, libraries)
    if change and (fix := keyword_fix(change, node, program)):
        new = fix.new.removesuffix("=") or advised
        return [new] if new else [], fix.at_most("safe" if absence.is_certain else "unsafe")
    if advised:
        return [advised], renaming(node, NewName(advised, _fit(absence, change, node)), program)
    package, missing = absence.package, absence.missing
    if absence.is_certain and (functions := calls_advised(package, missing, absence.note)):
        return functions, _other_function(absence, functions, node)
    if not absence.has_evidence and (intended := intended_name(package, missing)):
        return [intended], renaming(node, NewName(intended, "guess"), program)
    return [], guessed_keyword_fix(change, node, program) if change else None


def _change(absence: Absence, libraries: PythonLibraries) -> SignatureChange | None:
    """Compare the function with that of the last release which took the keyword."""
    name = absence.missing.name
    symbol = absence.package.api.find(name)
    if not (symbol and absence.history.last_seen):
        return None
    old, new = succession_of(absence, libraries).signature, symbol.implementation

    def symbols() -> tuple[Symbol | None, Symbol]:
        return last_api(absence, libraries).find(name), symbol

    return SignatureChange(old or Signature(), new or Signature(), symbols)


def _fit(absence: Absence, change: SignatureChange | None, node: ast.keyword) -> Safety:
    """Return how well a value fits the keyword that the library advises."""
    old, new, value = absence.missing.keyword, absence.replacement, source_of(node.value)
    if re.search(rf"\b{new} ?= ?[^`\s]", absence.note):  # It advises a value too.
        return "model"
    if has_alternative(new, absence.note):
        return "guess"
    if not (change and old in change.old and new in change.new):
        return "unsafe"
    before, now = change.old[old].default, change.new[new].default
    if value == before != now:  # It only stood for leaving the keyword out.
        return "guess"
    kinds = {_kind_of(text) for text in (value, before, now)} - {None}
    is_inverted = {before, now} == {"True", "False"}
    return "model" if len(kinds) > 1 or is_inverted else "unsafe"


def _kind_of(text: str) -> type | None:
    """Return the type of a literal, with one for all numbers, or `None` if it shows none."""
    value = ast.literal_eval(text) if is_literal(text) else None
    return None if value in (None, ...) else float if type(value) is int else type(value)


def _other_function(absence: Absence, functions: list[str], node: ast.keyword) -> Fix | None:
    """Advice may hold for one value alone, so the keyword's value must name the function."""
    named = node.value.value if isinstance(node.value, ast.Constant) else None
    new = next((name for name in functions if name.rpartition(".")[2] == named), "")
    return (
        Fix(str(absence.missing), new, "model", f"Call {new} instead.", Rename()) if new else None
    )
