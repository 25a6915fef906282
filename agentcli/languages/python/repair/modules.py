"""Proposes where the names of a lost module are now."""

import ast
import re
from collections.abc import Iterator, Mapping, Sequence
from functools import partial

from agentcli.apis.guides.advice import snippets_in
from agentcli.check.fix import Fix
from agentcli.check.spans import TextEdit
from agentcli.languages import likeness
from agentcli.languages.python.package import PythonPackage
from agentcli.languages.python.repair.code import Proposal, Site, Sites, failing_sites, sources_with
from agentcli.languages.python.repair.library import Library
from agentcli.languages.python.repair.renames import renaming, without_import
from agentcli.languages.repairs import Case
from agentcli.registries.stdlib import python_modules

MAX_CHOICES = 3
_NO_MODULE = re.compile(r"No module named '([\w.]+)'")


def moved_modules(case: Case, library: Library) -> Iterator[Proposal]:
    if not (said := _NO_MODULE.search(case.failure.message)):
        return
    module, stdlib = said[1], library.libraries.stdlib
    package = library.package_of(module) if "." in module else None
    if not (package := package or (stdlib if module in python_modules((3, 6)) else None)):
        return
    sources = sources_with(module.rpartition(".")[2], case)
    imports = [it for source in sources for it in source.sites if _is_import(it, module)]
    failing = failing_sites(case.failure.places[:1], case)
    reached = [it for it in imports if it in failing or it.statement in failing]
    gone = f"{package.origin} has no module {module}"
    wanted = {site: _taken_through(site) for site in imports}
    if reached and not any(wanted[site] and site.uses for site in reached):
        unused = Sites(reached, [site for site in imports if not site.uses])
        drop = partial(without_import, case=case)
        yield Proposal(f"Drop the unused import of {module}.", f"{gone}.", "library", unused, drop)
    needed = {use.full_name for site in reached for use in wanted[site]}
    names = {use.full_name for uses in wanted.values() for use in uses}
    homes = {name: _homes(name, module, package, library) for name in names}
    for choice in range(MAX_CHOICES) if needed and all(homes[name] for name in needed) else ():
        moves = {name: each[min(choice, len(each) - 1)] for name, each in homes.items() if each}
        places = sorted({new.rpartition(".")[0] or new for new in moves.values()})
        is_sure = not choice and package is not stdlib
        yield Proposal(
            f"Import from {' and '.join(places)} in place of {module}.",
            f"{gone}, and has the same names there.",
            "library" if is_sure else "guess",
            Sites(reached, imports),
            partial(_moved, moves, wanted, library, case),
        )


def _is_import(site: Site, module: str) -> bool:
    return isinstance(site.node, ast.alias) and f"{site.full_name}.".startswith(f"{module}.")


def _taken_through(site: Site) -> list[Site]:
    """Return a `from` import itself, or else the attributes that are read from its module."""
    if isinstance(site.parent, ast.ImportFrom):
        return [site]
    attributes = (it for it in site.source.sites if isinstance(it.node, ast.Attribute))
    return [it for it in attributes if it.full_name.rpartition(".")[0] == site.full_name]


def _homes(name: str, module: str, package: PythonPackage, library: Library) -> list[str]:
    """Return the full names that it may have now, the likeliest first."""
    api, parts = library.api, name.split(".")
    word = parts[-1]
    # A copy of another package, such as `lib.vendored.six`, gives way to that package.
    tails = (".".join(parts[start:]) for start in range(max(module.count("."), 1), len(parts)))
    outside = [it for it in tails if api.find(it) and ("." in it or api.module(it))]
    inside = {symbol.name for symbol in library.homes_of(package, word) if not symbol.deprecated}
    advised = []
    if len(inside) != 1:
        for note in library.notes_on(package, module, ""):
            codes = (it.code for it in snippets_in(note.text, module) if it.is_advised)
            advised += [f"{code}.{word}" for code in codes if api.find(f"{code}.{word}")]
    ranked = sorted(inside, key=lambda it: ("._" in it, -likeness.of_names(name, it), it))
    others = (
        it for each in library.requirements_of(package) for it in library.homes_of(each, word)
    )
    found = [*advised, *ranked, *outside] or [it.name for it in others]
    return list(dict.fromkeys(found))


def _moved(
    moves: Mapping[str, str],
    wanted: Mapping[Site, Sequence[Site]],
    library: Library,
    case: Case,
    site: Site,
) -> Sequence[TextEdit] | Fix:
    if any(use.full_name not in moves for use in wanted[site]):
        return []
    if isinstance(site.parent, ast.ImportFrom):
        return renaming(site.full_name, moves[site.full_name], library.api, case)(site)
    edits = without_import(site, case)
    for use in wanted[site] if edits else ():
        text, imports = use.spelling(moves[use.full_name], library.api)
        edits += [*imports, use.replaced(text)]
    return edits
