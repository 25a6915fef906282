"""From a query to Python documentation: an exact name, a partial one, or a plain question."""

import builtins
import re
from collections.abc import Iterator
from dataclasses import replace

from agentcli.apis.entry import MAX_SEARCHED_PACKAGES, Docs, Entry, distinct
from agentcli.languages.python.aliases import spelt_out
from agentcli.languages.python.docs.mentions import dotted_names, named_packages
from agentcli.languages.python.libraries import PythonLibraries
from agentcli.languages.python.package import PythonPackage
from agentcli.registries.import_names import distribution_of
from agentcli.registries.popular import popular_names
from agentcli.registries.spec import Ecosystem, PackageSpec

_NAME = re.compile(r"([A-Za-z_]\w*(?:\.\w+)*)(?:\(\s*(?:(\w+)\s*(?:=.*)?|.*)\))?", re.ASCII)
_INSTALLERS = frozenset({"pip", "setuptools", "wheel", "uv", "agentcli"})


def look_up(library: PythonLibraries, query: str, wanted: PackageSpec | None, count: int) -> Docs:
    package = library.package(wanted) if wanted else None
    if parts := _NAME.fullmatch(query):
        name, keyword = parts[1], parts[2] or ""
        if located := _locate(library, name, package):
            return _about_name(library, *located, keyword, count)
        query = name
    scope, gaps = ([package], []) if package else _scope(library, query)
    entries = distinct(_search(library, query, scope), count)
    is_match = bool(entries)
    if parts and "." in query and not any(f".{it.name}".endswith(f".{query}") for it in entries):
        entries, is_match = [replace(it, kind="guess") for it in entries], False
    return Docs(entries, is_match=is_match, searched=[it.origin for it in scope], gaps=gaps)


def _locate(
    library: PythonLibraries, name: str, package: PythonPackage | None
) -> tuple[PythonPackage, str] | None:
    """The package that a name belongs to, and the name in full."""
    full = spelt_out(name)
    first = full.partition(".")[0]
    if package:
        inside = (f"{root}.{name}" for root in package.roots if package.api.find(f"{root}.{first}"))
        return next(((package, it) for it in (full, *inside) if package.owns(it)), None)
    if owner := library.owner_of(full):
        return owner, full
    if hasattr(builtins, first):
        return library.stdlib, f"builtins.{full}"
    if _is_known_package(library, first) and "." in full:
        return library.package(PackageSpec(Ecosystem.PYPI, first)), full
    return None


def _is_known_package(library: PythonLibraries, name: str) -> bool:
    """Any other word may be a variable's name, and some stranger's package besides."""
    key = Ecosystem.PYPI.normalise(name)
    is_popular = name.islower() and key in popular_names(Ecosystem.PYPI)
    return bool(is_popular or distribution_of(name)) or any(
        wanted.key == key for wanted in library.declared()
    )


def _about_name(
    library: PythonLibraries, package: PythonPackage, name: str, keyword: str, count: int
) -> Docs:
    symbol, missing = package.api.walk(name)
    if symbol and not missing and (not keyword or symbol.has_keyword(keyword)):
        return Docs([package.entry(symbol)], is_exact=True, searched=[package.origin])
    from agentcli.languages.python.releases.absence import explain, guesses
    from agentcli.languages.python.releases.history import MissingName

    sought = MissingName(name, "" if missing else keyword)
    absence = explain(library, package, sought)
    if sought.keyword:
        related = [(name, "api")]
    elif absence.replacement:
        related = [(absence.replacement, "api")]
    else:
        related = [(guess, "guess") for guess in guesses(library, package, sought)]
    entries = [absence.entry()]
    for other, kind in related:
        if found := package.api.find(other) or package.api.find(f"builtins.{other}"):
            owner = package if package.owns(found.name) else library.owner_of(found.name)
            entries.append((owner or package).entry(found, kind))
    gaps = [absence.untraced] if absence.untraced else []
    return Docs(
        entries[:count],
        is_exact=True,
        is_match=absence.has_evidence,
        is_certain=absence.is_certain,
        searched=[package.origin],
        gaps=gaps,
    )


def _scope(library: PythonLibraries, query: str) -> tuple[list[PythonPackage], list[str]]:
    """The packages that the query names, else those that the user chose; and the stdlib."""
    if named := named_packages(library, query):
        return [*named, library.stdlib], []
    distributions = library.distributions
    declared = [it.key for it in library.declared() if it.key in distributions]
    requested = [name for name, it in distributions.items() if (it.info / "REQUESTED").exists()]
    names = [
        it for it in dict.fromkeys(declared or requested or distributions) if it not in _INSTALLERS
    ]
    ranks = popular_names(Ecosystem.PYPI)
    names.sort(key=lambda name: ranks.get(name, len(ranks)))
    chosen = filter(None, map(library.installed_package, names[:MAX_SEARCHED_PACKAGES]))
    scope = [*chosen, library.stdlib]
    left_out = len(names) - MAX_SEARCHED_PACKAGES
    gap = f"{left_out} more installed packages were not searched; name one with --package."
    return scope, [gap] if left_out > 0 else []


def _search(library: PythonLibraries, query: str, scope: list[PythonPackage]) -> Iterator[Entry]:
    from agentcli.apis.search.ranking import search

    for name in dotted_names(query):
        for package in scope:
            if package.owns(name) and (symbol := package.api.find(name)):
                yield package.entry(symbol)
    indexes = [library.index_of(package) for package in scope]
    named = [package for package in named_packages(library, query) if package in scope]
    # A package's name says where to look, but nothing about what for.
    places = {word.lower() for package in named for word in (package.name, *package.roots)}
    topic = " ".join(word for word in query.split() if word.lower().strip("?,.:") not in places)
    yield from search(indexes, topic or query, [library.index_of(package) for package in named])
