"""Chooses the suggestions and the fix for a name that a library lacks.

This runs in every check, so it only plans. `edits.py` turns a plan into edits.
"""

import ast
import re
from collections import defaultdict
from functools import lru_cache
from typing import NamedTuple

from msgspec.structs import replace

from agentcli.check.findings import Fix, NewCall, Safety, TextEdit
from agentcli.languages.python.aliases import spelt_out
from agentcli.languages.python.bindings import imported_names
from agentcli.languages.python.check.program import Located, Program
from agentcli.languages.python.fixes.arguments import SignatureChange, keyword_fix
from agentcli.languages.python.fixes.backports import backport_of
from agentcli.languages.python.fixes.forwarding import (
    Forward,
    is_literal,
    is_plain,
    new_arguments,
    unchanged_arguments,
)
from agentcli.languages.python.fixes.inlining import Expression, portable, with_holes
from agentcli.languages.python.fixes.names import module_to_import
from agentcli.languages.python.fixes.slips import intended_name, may_be_meant
from agentcli.languages.python.fixes.spin_offs import spin_off
from agentcli.languages.python.fixes.succession import Succession, succession_of
from agentcli.languages.python.libraries import PythonLibraries
from agentcli.languages.python.package import STDLIB
from agentcli.languages.python.releases.absence import Absence, guesses
from agentcli.languages.python.releases.recipes import needs_arguments
from agentcli.languages.python.releases.successors import calls_advised


class Proposal(NamedTuple):
    suggestions: list[str]
    fix: Fix | None = None


def propose(
    absence: Absence, node: Located, program: Program, libraries: PythonLibraries
) -> Proposal:
    """Return what to offer for the missing name at `node`."""
    proposal = _from_evidence(absence, node, program, libraries)
    if proposal.fix and proposal.fix.safety != "model":
        return proposal
    return proposal._replace(fix=_copy(absence, node, program, libraries) or proposal.fix)


def _copy(
    absence: Absence, node: Located, program: Program, libraries: PythonLibraries
) -> Fix | None:
    """Where nothing can stand in for a removed name, bring its old definition along."""
    is_plain_import = isinstance(node, ast.alias) and not node.asname
    is_member = isinstance(node, ast.Attribute) and isinstance(node.ctx, ast.Load)
    if program.document.format != "source" or not (is_plain_import or is_member):
        return None
    if not (backport := backport_of(absence, libraries)).code:
        return None
    uses = _uses(program)[node.name] if isinstance(node, ast.alias) else [node]
    members = (getattr(program.parents[use], "attr", "") for use in uses)
    if not all(member in backport.code for member in members):  # They left earlier.
        return None
    old, origin = absence.missing.name, f"{absence.package.name} {absence.history.last_seen}"
    return Fix(
        old,
        "a copy",
        "unsafe",
        f"Copy {old} from {origin} into this file.",
        "copy",
        template=f"# {old}, as it was in {origin} and under its licence.\n{backport.code}",
        modules=tuple(backport.names),
        is_checkable=False,
    )


def _from_evidence(
    absence: Absence, node: Located, program: Program, libraries: PythonLibraries
) -> Proposal:
    if absence.recipe:
        return Proposal([absence.recipe], _recipe_fix(absence, node, program))
    if moved := spin_off(absence, libraries):
        return Proposal([moved[1]], _spin_off_fix(absence, *moved, node, libraries))
    succession = succession_of(absence, libraries) if absence.has_evidence else _intended(absence)
    if fix := _from_old_code(absence, succession, node, program):
        return Proposal([succession.new] if succession.new else [], fix)
    if succession.new and isinstance(node, ast.keyword):
        return Proposal([succession.new], _keyword_fix(absence, succession, node, program))
    if succession.new:
        return Proposal([succession.new], _rename(absence, succession, node, program))
    if (
        isinstance(node, ast.keyword)
        and absence.is_certain
        and (functions := calls_advised(absence.package, absence.missing, absence.note))
    ):
        return Proposal(functions, _other_function(absence, functions, node))
    if absence.history.last_seen == absence.package.version:  # It is only deprecated.
        return Proposal([])
    offers = guesses(libraries, absence.package, absence.missing)
    return Proposal(offers, _unused_import(absence, node, program))


def _unused_import(absence: Absence, node: Located, program: Program) -> Fix | None:
    """Drop the import of a name that has left, if the file neither uses nor exports it."""
    if not (isinstance(node, ast.alias) and absence.history.gone_in) or program.is_fragment:
        return None
    name = (node.asname or node.name).partition(".")[0]
    is_mentioned = _uses(program)[name] or re.search(rf"""["']{re.escape(name)}\b""", program.text)
    if is_mentioned or name == "*" or program.document.name.endswith("__init__.py"):
        return None
    safety = _safety(absence, is_exact=True)
    return Fix(absence.missing.name, "", safety, f"Drop the unused import of {name}.", "drop")


def _spin_off_fix(
    absence: Absence, distribution: str, new: str, node: Located, libraries: PythonLibraries
) -> Fix | None:
    if not isinstance(node, ast.alias | ast.Attribute):
        return None
    needs = "" if distribution in libraries.distributions else distribution
    message = f"Replace {absence.missing} with {new}{needs and f', and install {needs}'}."
    safety, module = _safety(absence, is_exact=True), new.rpartition(".")[0]
    return Fix(absence.missing.name, new, safety, message, "rename", module, needs=needs)


def _recipe_fix(absence: Absence, node: Located, program: Program) -> Fix | None:
    recipe = portable(
        ast.parse(absence.recipe, mode="eval").body, (), absence.package.api, spelt_out
    )
    is_read = isinstance(node, ast.Attribute) and not _call_of(node, program)
    return _expression_fix(absence, recipe.text, recipe) if recipe and is_read else None


def _from_old_code(
    absence: Absence, succession: Succession, node: Located, program: Program
) -> Fix | None:
    """Return the fix that the old function's body or signature gives, if either does."""
    if succession.body and not succession.body.parameters and is_literal(succession.body.text):
        is_read = isinstance(node, ast.Attribute) and not _call_of(node, program)
        return _expression_fix(absence, succession.body.text, succession.body) if is_read else None
    if succession.body and isinstance(node, ast.Attribute) and (call := _call_of(node, program)):
        is_method = succession.body.parameters[:1] == ["self"]
        text = with_holes(succession.body, call, is_method)
        return _expression_fix(absence, text, succession.body) if text else None
    if succession.signature and isinstance(node, ast.keyword) and not succession.is_same:
        symbol = absence.package.api.find(absence.missing.name)
        new = symbol.implementation if symbol else None
        change = SignatureChange(succession.signature, new.parameters) if new else None
        fix = keyword_fix(change, node, program, succession.was_ignored) if change else None
        return replace(fix, safety="unsafe") if fix and not absence.is_certain else fix
    return None


def _expression_fix(absence: Absence, text: str, expression: Expression) -> Fix:
    old, modules = absence.missing.name, tuple(expression.modules.items())
    message, safety = f"Replace {old} with {expression.text}.", _safety(absence, is_exact=True)
    return Fix(
        old,
        expression.text,
        safety,
        message,
        "expression",
        template=text,
        modules=modules,
        is_checkable=False,
    )


def _intended(absence: Absence) -> Succession:
    """For a name that never existed, return what it misspells, or its namesake one module down."""
    package, missing = absence.package, absence.missing
    if intended := intended_name(package, missing):
        return Succession(intended, not may_be_meant(missing.keyword or missing.name, intended))
    if missing.keyword:
        return Succession("")
    owner, _, leaf = missing.name.rpartition(".")
    children = package.api.modules.children(owner)
    modules = (package.api.module(f"{owner}.{child}") for child in children if child[0] != "_")
    homes = [module.name for module in modules if module and leaf in module.names()]
    namesake = package.api.find(f"{homes[0]}.{leaf}") if len(homes) == 1 else None
    if not namesake:
        return Succession("")
    # A library's functions share everyday names, as `mean` is shared, but its classes seldom do.
    return Succession(namesake.name, namesake.kind == "class" or package.name == STDLIB)


def _keyword_fix(
    absence: Absence, succession: Succession, node: ast.keyword, program: Program
) -> Fix | None:
    old, new, call = absence.missing.keyword, succession.new, program.parents[node]
    if isinstance(call, ast.Call) and any(keyword.arg == new for keyword in call.keywords):
        return None
    advises_value = re.search(rf"\b{new} ?= ?[^`\s]", absence.note) and not succession.is_same
    safety = "model" if advises_value else _safety(absence, succession.is_same)
    return Fix(f"{old}=", f"{new}=", safety, f"Replace {old}= with {new}=.", "keyword")


def _other_function(absence: Absence, functions: list[str], node: ast.keyword) -> Fix | None:
    """Advice may hold for one value alone, so the keyword's value must name the function."""
    named = node.value.value if isinstance(node.value, ast.Constant) else None
    new = next((name for name in functions if name.rpartition(".")[2] == named), "")
    return Fix(str(absence.missing), new, "model", f"Call {new} instead.") if new else None


def _rename(
    absence: Absence, succession: Succession, node: Located, program: Program
) -> Fix | None:
    api, old, new = absence.package.api, absence.missing.name, succession.new
    owner, old_owner = new.rpartition(".")[0], old.rpartition(".")[0]
    has_moved = owner != old_owner
    home = api.find(owner or "builtins")
    is_in_class = not (home and home.kind == "module")
    if isinstance(node, ast.alias):
        if is_in_class or node.name == "*":
            return None
        module, uses = owner or "builtins", _uses(program)[node.asname or node.name]
    elif isinstance(node, ast.Attribute):
        if is_in_class and has_moved and succession.is_same and owner.startswith(f"{old_owner}."):
            edits = (TextEdit(program.span(node), new.removeprefix(f"{old_owner}.")),)
            message = f"Replace {old} with {new}."
            return Fix(old, new, _safety(absence, True), message, "edits", edits=edits)
        needs_object = _call_of(node, program) or not _is_imported(node, program)
        if has_moved and is_in_class and needs_object:
            return None
        module, uses = module_to_import(api, new) if has_moved else "", [node]
    else:
        return None
    calls = _new_calls(succession.forward, uses, program) if succession.forward else ()
    is_exact = succession.is_same or succession.forward is not None
    loses_object = has_moved and isinstance(node, ast.Attribute) and not _is_imported(node, program)
    is_unpacked = any(_is_unpacked(use, program) for use in uses)
    may_not_fit = is_unpacked or succession.is_other_kind or _advises_more(new, absence.note)
    needs_model = loses_object or (may_not_fit and not is_exact)
    safety = "model" if needs_model or calls is None else _safety(absence, is_exact)
    message = f"Replace {old} with {new}{', and adapt its arguments' if calls else ''}."
    is_different = succession.had_own_code
    return Fix(old, new, safety, message, "rename", module, calls or (), is_different=is_different)


def _advises_more(new: str, note: str) -> bool:
    leaf = new.rpartition(".")[2]
    shows_more = re.search(rf"\b{leaf}\(\w+=|\b(?:raise|await|with) [\w.]*\b{leaf}\(", note)
    return bool(shows_more) or needs_arguments(new, note)


def _safety(absence: Absence, is_exact: bool) -> Safety:
    return "safe" if is_exact and absence.is_certain else "unsafe"


def _new_calls(
    forward: Forward, uses: list[ast.expr], program: Program
) -> tuple[NewCall, ...] | None:
    """Return the calls whose arguments change, or `None` if some use cannot be rewritten."""
    calls = []
    for use in uses:
        call = _call_of(use, program)
        keywords = [keyword.arg or "" for keyword in call.keywords] if call else []
        if not call or "" in keywords or any(isinstance(arg, ast.Starred) for arg in call.args):
            if not is_plain(forward):
                return None
        elif (arguments := new_arguments(forward, len(call.args), keywords)) is None:
            return None
        elif arguments != unchanged_arguments(len(call.args), keywords):
            calls.append(NewCall(program.span(use), arguments))
    return tuple(calls) if uses or is_plain(forward) else None


def _call_of(node: ast.expr, program: Program) -> ast.Call | None:
    parent = program.parents.get(node)
    return parent if isinstance(parent, ast.Call) and parent.func is node else None


def _is_unpacked(use: ast.expr, program: Program) -> bool:
    """Return whether the code relies on the shape of a call's result, as in `a, b = f()`."""
    call = _call_of(use, program)
    statement = program.parents[call] if call else None
    return isinstance(statement, ast.Assign) and isinstance(statement.targets[0], ast.Tuple)


def _is_imported(node: ast.expr, program: Program) -> bool:
    """Return whether an expression is an imported name with only attributes after it."""
    while isinstance(node, ast.Attribute):
        node = node.value
    return isinstance(node, ast.Name) and node.id in _imports(program)


@lru_cache(maxsize=1)
def _imports(program: Program) -> dict[str, str]:
    return imported_names(program.tree)


@lru_cache(maxsize=1)
def _uses(program: Program) -> defaultdict[str, list[ast.expr]]:
    """Return the places where each plain name is read, in any scope."""
    uses: defaultdict[str, list[ast.expr]] = defaultdict(list)
    for node in ast.walk(program.tree):
        if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Load):
            uses[node.id].append(node)
    return uses
