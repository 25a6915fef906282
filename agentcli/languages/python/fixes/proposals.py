"""Chooses the suggestions and the fix for a name that a library lacks.

This runs in every check, so it only plans. `edits.py` turns a plan into edits.
"""

import ast
import re
from typing import NamedTuple

from msgspec.structs import replace

from agentcli.check.fix import (
    Copy,
    DropImport,
    Fix,
    Inline,
    NewCall,
    Rename,
    Rewrite,
    Safety,
    least_safe,
)
from agentcli.check.spans import TextEdit
from agentcli.languages.python.aliases import spelt_out
from agentcli.languages.python.check.program import Located, Program
from agentcli.languages.python.fixes.backports import backport_of
from agentcli.languages.python.fixes.fit import Form, fit
from agentcli.languages.python.fixes.forwarding import (
    Forward,
    is_literal,
    is_plain,
    new_arguments,
    unchanged_arguments,
)
from agentcli.languages.python.fixes.inlining import Expression, portable, with_holes
from agentcli.languages.python.fixes.keywords import keyword_proposal
from agentcli.languages.python.fixes.names import module_to_import
from agentcli.languages.python.fixes.slips import intended_name
from agentcli.languages.python.fixes.spin_offs import spin_off
from agentcli.languages.python.fixes.succession import Succession, succession_of
from agentcli.languages.python.fixes.uses import (
    call_of,
    is_imported,
    is_statement,
    is_stepped,
    is_type_test,
    reads_of,
    uses_of,
)
from agentcli.languages.python.libraries import PythonLibraries
from agentcli.languages.python.releases.absence import Absence, guesses
from agentcli.languages.python.releases.recipes import advises_more, has_alternative


class Proposal(NamedTuple):
    suggestions: list[str]
    fix: Fix | None = None


def propose(
    absence: Absence, node: Located, program: Program, libraries: PythonLibraries
) -> Proposal:
    """Return what to offer for the missing name at `node`."""
    if (
        isinstance(node, ast.keyword) and node not in program.parents
    ):  # It stands for the key of a dictionary.
        return Proposal([absence.replacement] if absence.replacement else [])
    if isinstance(node, ast.keyword):
        proposal = Proposal(*keyword_proposal(absence, node, program, libraries))
    else:
        proposal = _for_name(absence, node, program, libraries)
    if not (proposal.suggestions or proposal.fix or _is_only_deprecated(absence)):
        offers = guesses(libraries, absence.package, absence.missing)
        proposal = Proposal(offers, _unused_import(absence, node, program))
    if proposal.fix and proposal.fix.has_evidence:
        return proposal
    if not (copy := _copy(absence, node, program, libraries)):
        return proposal
    is_different = bool(proposal.fix and proposal.fix.is_different)
    return proposal._replace(fix=replace(copy, is_different=is_different))


def safer(first: Fix | None, second: Fix) -> Fix:
    """Return the safer of two fixes, or the first if they are equally so."""
    return first if first and least_safe(first.safety, second.safety) == second.safety else second


def _copy(
    absence: Absence, node: Located, program: Program, libraries: PythonLibraries
) -> Fix | None:
    """Where nothing can stand in for a removed name, bring its old definition along."""
    is_member = isinstance(node, ast.Attribute) and isinstance(node.ctx, ast.Load)
    if program.document.format != "source" or not (isinstance(node, ast.alias) or is_member):
        return None
    if not (backport := backport_of(absence, libraries)).code:
        return None
    uses = uses_of(node, program)
    members = (getattr(program.parents[use], "attr", "") for use in uses)
    if not all(member in backport.code for member in members):  # They left earlier.
        return None
    old, origin = absence.missing.name, f"{absence.package.name} {absence.history.last_seen}"
    local = node.asname if isinstance(node, ast.alias) else None
    alias = f"\n\n\n{local} = __hole0__" if local else ""  # The first hole is the copy's name.
    code = f"# {old}, as it was in {origin} and under its licence.\n{backport.code}{alias}"
    message = f"Copy {old} from {origin} into this file."
    return Fix(old, "a copy", "unsafe", message, Copy(code, tuple(backport.names)))


def _for_name(
    absence: Absence, node: Located, program: Program, libraries: PythonLibraries
) -> Proposal:
    if absence.recipe:
        return Proposal([absence.recipe], _recipe_fix(absence, node, program))
    if moved := spin_off(absence, libraries):
        return Proposal([moved[1]], _spin_off_fix(absence, *moved, node, libraries))
    succession = succession_of(absence, libraries) if absence.has_evidence else _intended(absence)
    if not (fix := _from_old_code(absence, succession, node, program)) and succession.new:
        fix = _rename(absence, succession, node, program)
    return Proposal([succession.new] if succession.new else [], fix)


def _is_only_deprecated(absence: Absence) -> bool:
    return absence.history.last_seen == absence.package.version


def _unused_import(absence: Absence, node: Located, program: Program) -> Fix | None:
    """Drop the import of a name that has left, if the file neither uses nor exports it."""
    if not (isinstance(node, ast.alias) and absence.history.gone_in) or program.is_fragment:
        return None
    name = (node.asname or node.name).partition(".")[0]
    is_mentioned = reads_of(name, program) or re.search(
        rf"""["']{re.escape(name)}\b""", program.text
    )
    if is_mentioned or name == "*" or program.document.name.endswith("__init__.py"):
        return None
    safety = _safety(absence, is_exact=True)
    return Fix(absence.missing.name, "", safety, f"Drop the unused import of {name}.", DropImport())


def _spin_off_fix(
    absence: Absence, distribution: str, new: str, node: Located, libraries: PythonLibraries
) -> Fix | None:
    if not isinstance(node, ast.alias | ast.Attribute):
        return None
    needs = "" if distribution in libraries.distributions else distribution
    if needs and _is_only_deprecated(absence):  # The code works, and would not until it is there.
        return None
    message = f"Replace {absence.missing} with {new}{needs and f', and install {needs}'}."
    safety, module = _safety(absence, is_exact=True), new.rpartition(".")[0]
    return Fix(absence.missing.name, new, safety, message, Rename(module), needs=needs)


def _recipe_fix(absence: Absence, node: Located, program: Program) -> Fix | None:
    recipe = portable(
        ast.parse(absence.recipe, mode="eval").body, (), absence.package.api, spelt_out
    )
    is_read = isinstance(node, ast.Attribute) and not call_of(node, program)
    return _expression_fix(absence, recipe.text, recipe) if recipe and is_read else None


def _from_old_code(
    absence: Absence, succession: Succession, node: Located, program: Program
) -> Fix | None:
    """Return the fix that the old function's body gives, if it does."""
    if (
        succession.body
        and not succession.body.signature.parameters
        and is_literal(succession.body.text)
    ):
        is_read = isinstance(node, ast.Attribute) and not call_of(node, program)
        return _expression_fix(absence, succession.body.text, succession.body) if is_read else None
    if succession.body and isinstance(node, ast.Attribute) and (call := call_of(node, program)):
        is_method = succession.body.signature.places[:1] == ["self"]
        text = with_holes(succession.body, call, is_method)
        return _expression_fix(absence, text, succession.body) if text else None
    return None


def _expression_fix(absence: Absence, text: str, expression: Expression) -> Fix:
    old, modules = absence.missing.name, tuple(expression.modules.items())
    message, safety = f"Replace {old} with {expression.text}.", _safety(absence, is_exact=True)
    return Fix(old, expression.text, safety, message, Inline(text, modules))


def _intended(absence: Absence) -> Succession:
    """For a name that never existed, guess what it misspells, or its namesake one module down."""
    package, missing = absence.package, absence.missing
    if not (name := intended_name(package, missing)):
        owner, _, leaf = missing.name.rpartition(".")
        children = package.api.modules.children(owner)
        modules = (package.api.module(f"{owner}.{child}") for child in children if child[0] != "_")
        homes = [module.name for module in modules if module and leaf in module.names()]
        name = f"{homes[0]}.{leaf}" if len(homes) == 1 else ""
    if not (symbol := package.api.find(name) if name else None):
        return Succession("")
    return Succession(name, forms=(None, Form(symbol.kind)), is_only_namesake=True)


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
        module = owner or "builtins"
    elif isinstance(node, ast.Attribute):
        if is_in_class and has_moved and succession.is_same and owner.startswith(f"{old_owner}."):
            edits = (TextEdit(program.span(node), new.removeprefix(f"{old_owner}.")),)
            message = f"Replace {old} with {new}."
            return Fix(old, new, _safety(absence, True), message, Rewrite(edits))
        needs_object = call_of(node, program) or not is_imported(node, program)
        if has_moved and is_in_class and needs_object:
            return None
        module = module_to_import(api, new) if has_moved else ""
    else:
        return None
    uses, (old_form, new_form) = uses_of(node, program), succession.forms
    is_method = is_in_class and new_form and new_form.kind == "function"
    if is_method and succession.is_only_namesake and not all(call_of(it, program) for it in uses):
        return None  # A method that is not called is always true.
    calls = _new_calls(succession.forward, uses, program) if succession.forward else ()
    loses_object = has_moved and isinstance(node, ast.Attribute) and not is_imported(node, program)
    safety = _safety_of_rename(absence, succession, uses, program)
    safety = "model" if loses_object or calls is None else safety
    message = f"Replace {old} with {new}{', and adapt its arguments' if calls else ''}."
    is_different = bool(old_form and old_form.kind in ("function", "class"))
    return Fix(old, new, safety, message, Rename(module, calls or ()), is_different)


def _safety_of_rename(
    absence: Absence, succession: Succession, uses: list[ast.expr], program: Program
) -> Safety:
    new, note, (old_form, new_form) = succession.new, absence.note, succession.forms
    if succession.is_apart:
        return "model"
    if succession.is_wider:  # More objects are of the new class, and none is of the old one.
        if any(is_type_test(use, program) for use in uses):
            return "guess"
        return _safety(absence, is_exact=not _is_only_deprecated(absence))
    if succession.is_same or succession.forward:
        shapes = [form.shapes == ["generator"] for form in succession.forms if form]
        loses_iterator = shapes == [True, False] and any(is_stepped(it, program) for it in uses)
        gains_result = succession.drops_result and not all(is_statement(it, program) for it in uses)
        return "guess" if loses_iterator or gains_result else _safety(absence, is_exact=True)
    if advises_more(new, note):
        return "model"
    is_settled = not (succession.is_only_namesake or has_alternative(new, note))
    fitting = fit(old_form, new_form, uses, program) if new_form else "guess"
    return least_safe(fitting, "unsafe" if is_settled else "guess")


def _safety(absence: Absence, is_exact: bool) -> Safety:
    return "safe" if is_exact and absence.is_certain else "unsafe"


def _new_calls(
    forward: Forward, uses: list[ast.expr], program: Program
) -> tuple[NewCall, ...] | None:
    """Return the calls whose arguments change, or `None` if some use cannot be rewritten."""
    calls = []
    for use in uses:
        call = call_of(use, program)
        keywords = [keyword.arg or "" for keyword in call.keywords] if call else []
        if not call or "" in keywords or any(isinstance(arg, ast.Starred) for arg in call.args):
            if not is_plain(forward):
                return None
        elif (arguments := new_arguments(forward, len(call.args), keywords)) is None:
            return None
        elif arguments != unchanged_arguments(len(call.args), keywords):
            calls.append(NewCall(program.span(use), arguments))
    return tuple(calls) if uses or is_plain(forward) else None
