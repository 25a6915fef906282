"""Works out which of a library's names a failure is about, and where the project uses it."""

import ast
import builtins
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from agentcli.check.checker import Checker
from agentcli.languages.python.package import PythonPackage
from agentcli.languages.python.repair.code import Site, Sites, failing_sites, sources_with
from agentcli.languages.python.repair.library import Library, definition_of
from agentcli.languages.python.syntax import Function, source_of
from agentcli.languages.repairs import Case, Failure, Value

_NO_ATTRIBUTE = re.compile(r"(?:module '([\w.]+)' )?has no attribute '(\w+)'")
_NO_IMPORT = re.compile(r"cannot import name '(\w+)' from '([\w.]+)'")
_RETIRED = re.compile(r"deprecat|removed|renamed|moved|no longer", re.IGNORECASE)
_BUILT_IN_TYPES = [each for each in vars(builtins).values() if isinstance(each, type)]


@dataclass(frozen=True)
class Lost:
    package: PythonPackage
    name: str  # in full
    sites: Sites
    members: Sequence[str]  # that its owner has now, if the run has shown them
    is_of_object: bool  # It was taken from an object, and not from a module or a class.
    is_missing: bool = True  # If not, it is there, but refuses to work.

    @property
    def owner(self) -> str:
        return self.name.rpartition(".")[0]

    @property
    def word(self) -> str:
        return self.name.rpartition(".")[2]


def lost_names(case: Case, library: Library, checker: Checker) -> Iterator[Lost]:
    failure = case.failure
    name, owner = _missing(failure, case, library)
    names = {name: owner} if name else dict(_retired(failure, case, library))
    for each, owner in names.items():
        if package := library.package_of(each):
            is_of_object = bool(owner and owner.kind == "object")
            sites = _sites(each, is_of_object, case, library, checker)
            members = owner.members if owner and name else ()
            yield Lost(package, each, sites, members, is_of_object, is_missing=bool(name))


def _missing(failure: Failure, case: Case, library: Library) -> tuple[str, Value | None]:
    """Return the full name that was not found, or "", and what it was looked for in."""
    if imported := _NO_IMPORT.search(failure.message):
        return f"{imported[2]}.{imported[1]}", None
    said = _NO_ATTRIBUTE.search(failure.message)
    word = failure.missing if failure.owner else said[2] if said else ""
    sites = [it for it in failing_sites(failure.places[:1], case) if word and _is_named(it, word)]
    owners = (failure.values.get(source_of(it.node).rpartition(".")[0]) for it in sites)
    owner = failure.owner or next(filter(None, owners), None)
    if written := next((it.full_name for it in sites if owner and owner.kind != "object"), ""):
        return written if library.package_of(written) else f"{library.name_of(owner)}.{word}", owner
    home = library.name_of(owner) or (said and said[1])
    return f"{home}.{word}" if home else "", owner


def _retired(failure: Failure, case: Case, library: Library) -> Iterator[tuple[str, Value | None]]:
    """Yield the failing names that the error speaks of, if it says that something has gone."""
    words = set(re.findall(r"\w+", failure.message)) if _RETIRED.search(failure.message) else set()
    for site in failing_sites(failure.places[:1], case):
        owner = None
        if isinstance(site.node, ast.Attribute):
            owner = failure.values.get(source_of(site.node.value))
        is_member = owner and owner.kind == "object" and isinstance(site.node, ast.Attribute)
        name = f"{library.name_of(owner)}.{_word_of(site)}" if is_member else site.full_name
        is_end = not isinstance(site.parent, ast.Attribute)
        if name.rpartition(".")[2] in words and is_end and not library.api.module(name):
            yield name, owner


def _sites(name: str, is_of_object: bool, case: Case, library: Library, checker: Checker) -> Sites:
    word = name.rpartition(".")[2]
    failing = failing_sites(case.places_alike, case)
    sources = list(sources_with(word, case))
    named = [site for source in sources for site in source.sites if _is_named(site, word)]
    reached = [site for site in named if site in failing]
    if not is_of_object:
        same = [site for site in named if site.full_name == name or _text_of(site) == name]
        files = {site.source for site in failing}
        return Sites(reached or [it for it in same if it.source in files] or same, same)
    rest = [it for it in named if it not in reached and not it.full_name and not _text_of(it)]
    report = checker.check([it.document for it in sources if any(s.source is it for s in rest)])
    outcomes = {(it.path, it.span): it for it in report.references if it.origin}
    is_own = any(definition_of(word).search(source.document.text) for source in sources)
    is_common = is_own or any(hasattr(each, word) for each in _BUILT_IN_TYPES)
    receivers, others, doubtful = set(map(_receiver, reached)), [], []
    for site in rest:
        if known := outcomes.get(site.place):
            others += [site] if known.finding and known.name.endswith(_tail(name)) else []
        elif _receiver(site) in receivers or not (is_common or _has_rival(site, name, library)):
            others.append(site)
        elif not is_common:
            doubtful.append(site)
    return Sites(reached, others, doubtful)


def _has_rival(site: Site, name: str, library: Library) -> bool:
    """Return whether its library, or another that the file imports, has a member of that name."""
    packages = {library.package_of(each) for each in (name, *site.source.imports.values())}
    is_stdlib = library.package_of(name) is library.libraries.stdlib
    packages -= {library.libraries.stdlib} if not is_stdlib else set()
    return any(library.defines(package, _word_of(site)) for package in packages if package)


def _receiver(site: Site) -> object:
    """Return what is the same for two attributes of one variable."""
    text = source_of(site.node.value) if isinstance(site.node, ast.Attribute) else ""
    kind = ast.ClassDef if text.startswith("self.") else Function
    return site.source, next((it for it in site.ancestors if isinstance(it, kind)), None), text


def _is_named(site: Site, word: str) -> bool:
    is_read = not isinstance(getattr(site.node, "ctx", None), ast.Store)
    return is_read and word in (_word_of(site), _text_of(site).rpartition(".")[2])


def _word_of(site: Site) -> str:
    node = site.node
    return node.name if isinstance(node, ast.alias) else getattr(node, "attr", "")


def _text_of(site: Site) -> str:
    """Return a string that may be a dotted name, as in settings and patches."""
    value = site.node.value if isinstance(site.node, ast.Constant) else None
    return value if isinstance(value, str) and "." in value else ""


def _tail(name: str) -> str:
    return ".".join(name.split(".")[-2:])
