"""Answers a query about npm packages: a name with the compiler, a question with the index."""

import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from difflib import get_close_matches

from agentcli.apis.entry import MAX_SEARCHED_PACKAGES, Docs, Entry
from agentcli.apis.manual import Manual, gaps_of, presented
from agentcli.apis.search.finder import Question, find
from agentcli.apis.search.meaning import Meaning
from agentcli.apis.search.ranking import Query, search
from agentcli.apis.search.terms import Terms
from agentcli.apis.search.words import without_names
from agentcli.base.errors import AgentError, UsageError
from agentcli.languages.common.signatures import is_task
from agentcli.languages.common.uninstalled import uninstalled_in
from agentcli.languages.typescript.check.fixes import advised_name
from agentcli.languages.typescript.check.history import MAX_RELEASES
from agentcli.languages.typescript.docs.catalogue import index_of
from agentcli.languages.typescript.docs.manual import manual_of
from agentcli.languages.typescript.docs.names import Lookup, Names
from agentcli.languages.typescript.libraries import NoCompilerError, NodeLibraries
from agentcli.languages.typescript.packages import NodePackage, package_name
from agentcli.languages.typescript.published import Overlay
from agentcli.registries import semver
from agentcli.registries.popular import popular_names
from agentcli.registries.spec import Ecosystem, PackageSpec
from agentcli.registries.stdlib import is_built_in

MAX_ENTRY_POINTS = 60
MAX_LOADED_PACKAGES = 100
_NAME = re.compile(r"([@\w$/:-]+(?:[.#][\w$-]+)*)(?:\(.*\))?")


class Search:
    """One query, in one package or else in those of the project."""

    def __init__(self, libraries: NodeLibraries, query: str, spec: PackageSpec | None) -> None:
        self._libraries = libraries
        self._query = query
        self._overlay = Overlay()
        self._is_chosen = spec is not None
        self._module, self._path = self._split(query, spec)
        self.packages = [self._package(spec)] if spec else self._packages_meant()

    def docs(self, count: int, meaning: Meaning) -> Docs:
        docs = Docs([], searched=[package.origin for package in self.packages])
        try:
            docs.entries = list(self.exact(with_history=True))[:count]
        except NoCompilerError as error:
            docs.gaps.append(f"Re-exports were not followed. {error}")
        if not docs.entries:
            return self._answer(docs, count, meaning)
        first = docs.entries[0]
        docs.is_exact, docs.searched = True, [first.origin]
        docs.is_match = first.kind != "absent" or "left after" in first.text
        owners = [each for each in self.packages if self._module or each.name == first.package]
        for manual in self._manuals(owners[:1]):
            docs.entries = presented([(entry, manual) for entry in docs.entries], Terms())
            docs.gaps += filter(None, [manual.guides.gap])
        return docs

    def _answer(self, docs: Docs, count: int, meaning: Meaning) -> Docs:
        query, libraries = self._query, self._libraries
        manuals = self._manuals(self.packages[:MAX_SEARCHED_PACKAGES])
        named = [package.name for package in libraries.named_in(query)]
        meant = manuals if named or self._is_chosen else []
        question = Question(without_names(query, named), meant, is_task(query))
        docs.entries = find(question, manuals, meaning, count)
        docs.is_match, docs.is_settled = bool(docs.entries), bool(named) and " " in query
        docs.gaps += gaps_of(manuals, docs.entries, meant)
        leaves = (entry.name.rpartition(".")[2] for entry in docs.entries)
        if self._module and self._path and self._path[-1] not in leaves:
            docs.entries = [replace(it, kind="guess") for it in docs.entries if it.kind == "api"]
            docs.is_match = False
        elif manuals and not (meant or docs.entries) and " " in query:

            def is_plain(word: str) -> bool:
                return any(manual.api().has_word(word) for manual in manuals)

            ranks = popular_names(Ecosystem.NPM)
            docs.uninstalled = uninstalled_in(query, ranks, libraries.declared, is_plain)
        return docs

    def _manuals(self, packages: list[NodePackage]) -> list[Manual]:
        return [manual_of(package, self._libraries, self._overlay) for package in packages]

    def matches(self, meaning: Meaning) -> Iterator[Entry]:
        packages = self.packages[:MAX_SEARCHED_PACKAGES]
        indexes = [index_of(each, self._libraries, self._overlay) for each in packages]
        return search(indexes, Query(self._query), meaning)

    def exact(self, with_history: bool) -> Iterator[Entry]:
        """Yield the name's entry, or else what became of it, and then guesses."""
        is_plain_word = len(self._path) == 1 and not self._module
        if not (self._module or (self._path and self.packages)):
            return
        names = self._names([self._module] if self._module else [p.name for p in self.packages])
        lookups = sorted(names.find(self._path), key=lambda each: -len(each.path))
        if found := [each for each in lookups if not each.missing]:
            yield from map(names.entry, found)
        elif (elsewhere := list(self._in_other_modules())) and not (lookups and lookups[0].path):
            yield from elsewhere
        elif lookups and (lookups[0].path or self._module):
            yield from self._absent(names, lookups[0], with_history)
        elif is_plain_word and lookups and len(self.packages) == 1 and with_history:
            entries = list(self._absent(names, lookups[0], with_history))
            yield from entries if "left after" in entries[0].text else ()

    def _in_other_modules(self) -> Iterator[Entry]:
        modules = [name for each in self.packages[:1] for name in each.entry_points[1:]]
        modules = [name for name in modules if not re.search(r"/v\d", name)]
        if modules and len(self.packages) == 1:
            names = self._names(modules[:MAX_ENTRY_POINTS])
            yield from (names.entry(each) for each in names.find(self._path) if not each.missing)

    def _absent(self, names: Names, found: Lookup, with_history: bool) -> Iterator[Entry]:
        package, choices = names.package_of(found.module), names.members(found.symbol)
        package = package or NodePackage(found.module, self._libraries.project.folder)
        old = self._last_with(package, found) if with_history else None
        text = f"{found.name} is not in {package.origin}"
        text += f": it left after {old.version}." if old else "."
        text += f'\n{old.origin}: "{old.deprecated}"' if old and old.deprecated else ""
        new = advised_name(old.deprecated, found.missing, choices) if old else ""
        full = new and replace(found, missing=new).name
        yield Entry(found.name, package.name, package.version, "", text, "", "absent", "", full)
        for name in [new] if new else get_close_matches(found.missing, choices):
            entry = names.entry(Lookup(found.module, (*found.path, name), choices[name]))
            yield entry if new else replace(entry, kind="guess")

    def _last_with(self, package: NodePackage, found: Lookup) -> Entry | None:
        published = self._libraries.published
        with suppress(AgentError):
            for version in published.earlier_versions(package)[:MAX_RELEASES]:
                overlay = published.overlay(PackageSpec(Ecosystem.NPM, package.name, version))
                names = Names(self._libraries, overlay, [found.module])
                for old in names.find([*found.path, found.missing]):
                    if not old.missing:
                        return names.entry(old)
        return None

    def _names(self, modules: list[str]) -> Names:
        return Names(self._libraries, self._overlay, modules)

    def _split(self, query: str, spec: PackageSpec | None) -> tuple[str, list[str]]:
        """Return the module that a name starts with, if any, and the rest of the name."""
        name = _NAME.fullmatch(query)
        parts = re.split(r"[.#]", name[1].replace(".prototype.", ".")) if name else []
        for length in range(len(parts), 0, -1):  # A package's name may have dots.
            written = ".".join(parts[:length])
            for module in (written, written.lower()) if length < len(parts) else (written,):
                if self._is_module(module, spec):
                    return module, parts[length:]
        return "", parts

    def _is_module(self, module: str, spec: PackageSpec | None) -> bool:
        name = package_name(module)
        if not name or "." in module[len(name) :]:
            return False
        if spec:
            return name == spec.name
        with suppress(UsageError):
            is_node = is_built_in(PackageSpec(Ecosystem.NPM, name), (0, 0))
            return is_node or self._libraries.installed(name) is not None
        return False

    def _package(self, spec: PackageSpec) -> NodePackage:
        installed = self._libraries.installed(spec.name)
        version = semver.parse_version(installed.version) if installed else None
        allowed = semver.parse_range(spec.constraint)
        if installed and (not spec.constraint or (version and allowed and version in allowed)):
            return installed
        self._overlay = self._libraries.published.overlay(spec)
        return self._overlay.packages[spec.name]

    def _packages_meant(self) -> list[NodePackage]:
        libraries = self._libraries
        if self._module:
            found = libraries.installed(package_name(self._module))
            return list(filter(None, [found or libraries.installed("@types/node")]))
        names = libraries.declared or [package_name(self._query.split()[0])]
        wanted = (name for name in names if name and not name.startswith("@types/"))
        installed = list(filter(None, map(libraries.installed, wanted)))
        return libraries.named_in(self._query) or installed[:MAX_LOADED_PACKAGES]
