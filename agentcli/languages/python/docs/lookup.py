"""Looks up Python documentation by an exact name, a partial name or a plain question."""

import builtins
import re
from collections.abc import Iterator
from dataclasses import replace

from agentcli.apis.entry import MAX_SEARCHED_PACKAGES, Docs, Entry
from agentcli.apis.search.words import without_names
from agentcli.languages.common.signatures import is_task
from agentcli.languages.python.aliases import spelt_out
from agentcli.languages.python.docs.mentions import (
    asked_packages,
    dotted_names,
    meant_packages,
    named_packages,
)
from agentcli.languages.python.docs.questions import topic_of
from agentcli.languages.python.docs.run_time import completed, entry_of
from agentcli.languages.python.libraries import PythonLibraries
from agentcli.languages.python.package import PythonPackage
from agentcli.registries.import_names import distribution_of
from agentcli.registries.popular import popular_names
from agentcli.registries.spec import Ecosystem, PackageSpec

_NAME = re.compile(r"([A-Za-z_]\w*(?:\.\w+)*)(?:\(\s*(?:(\w+)\s*(?:=.*)?|.*)\))?", re.ASCII)
_INSTALLERS = frozenset({"pip", "setuptools", "wheel", "uv", "agentcli"})


def look_up(libraries: PythonLibraries, query: str, spec: PackageSpec | None, count: int) -> Docs:
    """Return the docs of the name in the query, or else the `count` best search results."""
    package = libraries.package(spec) if spec else None
    if parts := _NAME.fullmatch(query):
        name, keyword = parts[1], parts[2] or ""
        if located := _locate(libraries, name, package):
            return _shown(libraries, located[0], _about_name(libraries, *located, keyword, count))
        query = name
    docs = _about_question(libraries, query, package, count)
    has_name = any(f".{entry.name}".endswith(f".{query}") for entry in docs.entries)
    if parts and "." in query and not has_name:
        docs.entries = [
            replace(entry, kind="guess") for entry in docs.entries if entry.kind == "api"
        ]
        docs.is_match = False
    return docs


def _about_question(
    libraries: PythonLibraries, question: str, package: PythonPackage | None, count: int
) -> Docs:
    from agentcli.apis.search.finder import find

    meant = [package] if package else asked_packages(libraries, question)
    scope, gaps = (meant, []) if meant else _scope(libraries, question)
    manuals = list(map(libraries.manual_of, scope))
    topic = topic_in(question, meant)
    entries = find(
        topic, manuals, manuals if meant else [], libraries.meaning, count, is_task(question)
    )
    gaps += filter(None, (manual.guides.gap for manual in manuals))
    origins = [each.origin for each in scope]
    is_settled = bool(meant) and not package
    return Docs(entries, is_match=bool(entries), is_settled=is_settled, searched=origins, gaps=gaps)


def _shown(libraries: PythonLibraries, package: PythonPackage, docs: Docs) -> Docs:
    from agentcli.apis.manual import presented
    from agentcli.apis.search.terms import Terms

    manual = libraries.manual_of(package)
    docs.entries = presented([(entry, manual) for entry in docs.entries], Terms())
    docs.gaps += filter(None, [manual.guides.gap])
    return docs


def _locate(
    libraries: PythonLibraries, name: str, package: PythonPackage | None
) -> tuple[PythonPackage, str] | None:
    """Return the package that a name belongs to and the full name, or `None`."""
    full = spelt_out(name)
    first = full.partition(".")[0]
    if package:
        inside = (f"{root}.{name}" for root in package.roots if package.api.find(f"{root}.{first}"))
        return next(((package, option) for option in (full, *inside) if package.owns(option)), None)
    if owner := libraries.owner_of(full):
        return owner, full
    if hasattr(builtins, first):
        return libraries.stdlib, f"builtins.{full}"
    if _is_known_package(libraries, first) and "." in full:
        return libraries.package(PackageSpec(Ecosystem.PYPI, first)), full
    return None


def _is_known_package(libraries: PythonLibraries, name: str) -> bool:
    """Return whether the name is a popular, well-known or declared package.

    Any other word may be a variable, even if someone has published a package of that name.
    """
    key = Ecosystem.PYPI.normalise(name)
    is_popular = name.islower() and key in popular_names(Ecosystem.PYPI)
    return bool(is_popular or distribution_of(name)) or any(
        spec.key == key for spec in libraries.declared()
    )


def _about_name(
    libraries: PythonLibraries, package: PythonPackage, name: str, keyword: str, count: int
) -> Docs:
    """Return the docs of a name. If it or its keyword is missing, explain and suggest others."""
    symbol, unresolved = package.api.walk(name)
    if symbol and not unresolved and (not keyword or symbol.has_keyword(keyword)):
        entry = package.entry(symbol)
        if not entry.text or "{" in entry.summary:  # A decorator may write it, or fill it in.
            entry = completed(entry, entry_of(libraries, package, name))
        return Docs([entry], is_exact=True, searched=[package.origin])
    if symbol and symbol.is_open and not keyword and (made := entry_of(libraries, package, name)):
        return Docs([made], is_exact=True, searched=[package.origin])
    from agentcli.languages.python.releases.absence import explain, guesses, served_entry
    from agentcli.languages.python.releases.history import MissingName

    if served := served_entry(package, name):
        return Docs([served], is_exact=True, searched=[package.origin])
    missing = MissingName(name, "" if unresolved else keyword)
    absence = explain(libraries, package, missing)
    if missing.keyword:
        related = [(name, "api")]
    elif absence.replacement:
        related = [(absence.replacement, "api")]
    else:
        related = [(guess, "guess") for guess in guesses(libraries, package, missing)]
    entries = [absence.entry()]
    for other, kind in related:
        if found := package.api.find(other) or package.api.find(f"builtins.{other}"):
            owner = package if package.owns(found.name) else libraries.owner_of(found.name)
            entries.append((owner or package).entry(found, kind))
    gaps = [absence.history_error] if absence.history_error else []
    return Docs(
        entries[:count],
        is_exact=True,
        is_match=absence.has_evidence,
        is_certain=absence.is_certain,
        searched=[package.origin],
        gaps=gaps,
    )


def _scope(libraries: PythonLibraries, query: str) -> tuple[list[PythonPackage], list[str]]:
    """Return the packages to search, and a note if some were left out.

    They are the packages that the query names, or else those that the user chose to install. The
    standard library is always added.
    """
    if named := named_packages(libraries, query):
        return [*named, libraries.stdlib], []
    distributions = libraries.distributions
    declared = [spec.key for spec in libraries.declared() if spec.key in distributions]
    requested = [
        name
        for name, distribution in distributions.items()
        if (distribution.info / "REQUESTED").exists()
    ]
    candidates = dict.fromkeys(declared or requested or distributions)
    names = [name for name in candidates if name not in _INSTALLERS]
    ranks = popular_names(Ecosystem.PYPI)
    names.sort(key=lambda name: ranks.get(name, len(ranks)))
    chosen = filter(None, map(libraries.installed_package, names[:MAX_SEARCHED_PACKAGES]))
    scope = [*chosen, libraries.stdlib]
    left_out = len(names) - MAX_SEARCHED_PACKAGES
    gap = f"{left_out} more installed packages were not searched; name one with --package."
    return scope, [gap] if left_out > 0 else []


def topic_in(question: str, packages: list[PythonPackage]) -> str:
    """Return what a question asks of the packages, without their names."""
    names = (name for package in packages for name in (package.name, *package.roots))
    return without_names(topic_of(question), names)


def search_in(
    libraries: PythonLibraries, query: str, scope: list[PythonPackage]
) -> Iterator[Entry]:
    """Yield the entries that a plain question names, and then those that match it, best first."""
    from agentcli.apis.search.ranking import Query, search

    for name in dotted_names(query):
        for package in scope:
            if package.owns(name) and (symbol := package.api.find(name)):
                yield package.entry(symbol)
    indexes = {package: libraries.index_of(package) for package in scope}
    meant = [package for package in meant_packages(libraries, query) if package in scope]
    topic = topic_in(query, meant)
    favoured = [indexes[package] for package in meant]
    yield from search([*indexes.values()], Query(topic, favoured), libraries.meaning)
