"""Chooses the Python packages that a question is about, and searches them."""

import re
from collections.abc import Iterator

from agentcli.apis.entry import MAX_SEARCHED_PACKAGES, Docs, Entry
from agentcli.apis.search.words import without_names
from agentcli.languages.common.signatures import is_task
from agentcli.languages.common.uninstalled import uninstalled_in
from agentcli.languages.python.docs.manual import manual_of
from agentcli.languages.python.docs.mentions import (
    ORDINARY_WORDS,
    asked_packages,
    dotted_names,
    meant_packages,
    named_packages,
)
from agentcli.languages.python.docs.questions import topic_of
from agentcli.languages.python.libraries import PythonLibraries
from agentcli.languages.python.package import PythonPackage
from agentcli.registries.popular import popular_names
from agentcli.registries.spec import Ecosystem

MAX_REQUIREMENTS = 5
_INSTALLERS = frozenset({"pip", "setuptools", "wheel", "uv", "agentcli"})


def answer(
    libraries: PythonLibraries, question: str, chosen: PythonPackage | None, count: int
) -> Docs:
    from agentcli.apis.manual import gaps_of
    from agentcli.apis.search.finder import Question, find

    meant = [chosen] if chosen else asked_packages(libraries, question)
    if not meant and " " in question and (missing := _uninstalled(libraries, question)):
        return Docs([], is_match=False, is_settled=True, uninstalled=missing)
    scope, gaps = (list(meant), []) if meant else _scope(libraries, question)
    # A mere word, such as "regex", may as well be a matter for the standard library.
    is_word = not chosen and meant and not meant_packages(libraries, question)
    scope += [libraries.stdlib] if is_word else []
    scope += _lenders(libraries, question, meant) if not chosen else []
    manuals = [manual_of(package, libraries) for package in scope]
    asked = Question(
        topic_in(question, [] if is_word else meant), manuals if meant else [], is_task(question)
    )
    entries = find(asked, manuals, libraries.meaning, count)
    docs = Docs(entries, is_match=bool(entries), is_settled=bool(meant) and not chosen)
    docs.searched = [package.origin for package in scope]
    docs.gaps = [*gaps, *gaps_of(manuals, entries, asked.meant)]
    return docs


def _lenders(
    libraries: PythonLibraries, question: str, meant: list[PythonPackage]
) -> list[PythonPackage]:
    """Return the required packages that define a name which the meant ones lack.

    A library may hand out the objects of another, as boto3 does those of botocore.
    """

    def lacking(package: PythonPackage, names: list[str]) -> list[str]:
        return [name for name in names if not libraries.index_of(package).named(name)]

    names = [] if is_task(question) else re.findall(r"\b[a-z]+(?:_[a-z]+){2,}\b", question)
    if not (names := lacking(meant[0], names) if meant else []):
        return []
    required = filter(
        None, map(libraries.installed_package, meant[0].requirements[:MAX_REQUIREMENTS])
    )
    return [
        package for package in required if package not in meant and lacking(package, names) != names
    ]


def _uninstalled(libraries: PythonLibraries, question: str) -> str:
    """A word is plain if Python's own documentation uses it."""

    def is_plain(word: str) -> bool:
        is_module = libraries.owner_of(word.replace("-", "_")) is not None
        return (
            is_module
            or word in ORDINARY_WORDS
            or libraries.index_of(libraries.stdlib).has_word(word)
        )

    ranks = popular_names(Ecosystem.PYPI)
    return uninstalled_in(question, ranks, libraries.distributions, is_plain)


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
