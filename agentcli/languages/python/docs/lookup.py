"""Looks up Python documentation by name, and hands any other query to the search."""

import builtins
import re
from dataclasses import replace

from agentcli.apis.entry import Docs
from agentcli.languages.python.aliases import spelt_out
from agentcli.languages.python.docs.manual import manual_of
from agentcli.languages.python.docs.run_time import completed, entry_of
from agentcli.languages.python.docs.search import answer
from agentcli.languages.python.libraries import PythonLibraries
from agentcli.languages.python.package import PythonPackage
from agentcli.registries.import_names import distribution_of
from agentcli.registries.popular import popular_names
from agentcli.registries.spec import Ecosystem, PackageSpec

_NAME = re.compile(r"([A-Za-z_]\w*(?:\.\w+)*)(?:\(\s*(?:(\w+)\s*(?:=.*)?|.*)\))?", re.ASCII)


def look_up(libraries: PythonLibraries, query: str, spec: PackageSpec | None, count: int) -> Docs:
    """Return the docs of the name in the query, or else the `count` best search results."""
    package = libraries.package(spec) if spec else None
    if parts := _NAME.fullmatch(query):
        name, keyword = parts[1], parts[2] or ""
        if located := _locate(libraries, name, package):
            return _shown(libraries, located[0], _about_name(libraries, *located, keyword, count))
        query = name
    docs = answer(libraries, query, package, count)
    has_name = any(f".{entry.name}".endswith(f".{query}") for entry in docs.entries)
    if parts and "." in query and not has_name:  # Its start may be a variable of the user's.
        docs = answer(libraries, query.rpartition(".")[2], package, count)
        docs.entries = [
            replace(entry, kind="guess") for entry in docs.entries if entry.kind == "api"
        ]
        docs.is_match = False
    return docs


def _shown(libraries: PythonLibraries, package: PythonPackage, docs: Docs) -> Docs:
    from agentcli.apis.manual import presented
    from agentcli.apis.search.terms import Terms

    manual = manual_of(package, libraries)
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
    made = entry_of(libraries, package, name) if symbol and symbol.is_open and unresolved else None
    if made and made.kind == "api":
        return Docs([made], is_exact=True, searched=[package.origin])
    from agentcli.languages.python.releases.absence import explain, guesses, served_entry
    from agentcli.languages.python.releases.history import MissingName

    if served := served_entry(package, name):
        return Docs([served], is_exact=True, searched=[package.origin])
    missing = MissingName(name, "" if unresolved else keyword)
    absence = explain(libraries, package, missing, refusal=made.text if made else "")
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
