"""Rust's implementation of `Documentation`."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from difflib import get_close_matches
from itertools import islice
from pathlib import Path

from agentcli.apis.entry import MAX_SEARCHED_PACKAGES, Docs, Entry, Example, distinct
from agentcli.apis.manual import without_markup
from agentcli.apis.markup.texts import blocks_of
from agentcli.apis.search.index import Contents, SearchIndex
from agentcli.apis.search.index import Item as Indexed
from agentcli.apis.search.meaning import Meaning
from agentcli.apis.search.ranking import Query, Ranking
from agentcli.apis.search.terms import Terms
from agentcli.base.feedback import Feedback
from agentcli.base.markdown import prose_of
from agentcli.base.messages import Source
from agentcli.languages.common.files import readme_in, sections_of, source_text
from agentcli.languages.rust.crates import Crate
from agentcli.languages.rust.items import Item
from agentcli.languages.rust.paths import Found, Paths
from agentcli.registries.spec import PackageSpec

MAX_ITEMS = 50_000  # that are indexed in one crate
UNDOCUMENTED_WEIGHT = 0.6
_PATH = re.compile(r"\b\w+(?:::\w+)+")


@dataclass(frozen=True)
class RustDocumentation:
    paths: Paths
    folder: Path
    meaning: Meaning
    feedback: Feedback

    def look_up(self, query: str, package: PackageSpec | None, count: int) -> Docs:
        name = re.sub(r"(?:::)?<.*>|!?\(.*\)$|!$", "", query)
        path = re.split(r"::|\.", name) if re.fullmatch(r"[\w:.-]+", name) else []
        if package:
            crates = list(filter(None, [self.paths.crates.find(package.name, package.constraint)]))
        else:
            crates = self._crates(path[:1]) or self._named(query) or self._crates(self._declared)
        exact = islice(self._exact(crates, path, package), count)
        docs = Docs([_readable(entry, Terms()) for entry in exact], is_exact=True)
        if docs.entries:
            docs.searched, docs.is_match = [docs.entries[0].origin], docs.entries[0].kind == "api"
            return docs
        crates = crates[:MAX_SEARCHED_PACKAGES] + self._crates(
            ["std"] * (not package and bool(path))
        )
        ranking = Ranking(list(map(self._index, dict.fromkeys(crates))), Query(name), self.meaning)
        found = distinct((match.entry for match in ranking.relevant()), count)
        entries = [_readable(entry, ranking.terms) for entry in found]
        return Docs(entries, is_match=bool(entries), searched=[crate.origin for crate in crates])

    def packages_in(self, question: str) -> list[Source]:
        return [Source(crate.origin, str(crate.folder)) for crate in self._named(question)]

    def entries_for(self, question: str) -> Iterator[Entry]:
        for path in (name.split("::") for name in self.names_in(question)):
            yield from islice(self._exact(self._crates(path[:1]), path, None), 1)

    def names_in(self, question: str) -> list[str]:
        names = _PATH.findall(prose_of(question))
        return [name for name in names if self._crates(name.split("::")[:1])]

    def names_missing_in(self, output: str) -> list[str]:
        return re.findall(r"unresolved import `([\w:]+)`", output)

    def _exact(
        self, crates: list[Crate], path: list[str], package: PackageSpec | None
    ) -> Iterator[Entry]:
        """A path need not start with its crate, nor with the prelude."""
        named = (
            [] if package else self._crates(path[:1])
        )  # perhaps by the project's own name for it
        prelude = [] if package or named else self._crates(["std"])
        starts = [(std, ["std", "prelude", "v1"]) for std in prelude]
        starts += [(crate, [_code_name(crate)]) for crate in crates]
        for crate, start in starts if path else ():
            is_whole = crate in named or path[0].replace("-", "_") == start[0]
            whole = [start[0], *path[1:]] if is_whole else start + path
            name = "::".join(whole if is_whole or not start[1:] else path)
            owners = self.paths.follow(Found([self.paths.root(crate)]), whole[1:-1])
            found = self.paths.follow(owners, whole[1:][-1:])
            members = [each for owner in owners.items for each in self.paths.associated(owner)]
            if items := found.items or [each for each in members if each.name == whole[-1]]:
                yield from (_entry(name, item, crate) for item in items)
                return
            if is_whole and found.is_sure and owners.items:
                text = f"{name} is not in {crate.origin}."
                yield Entry(name, crate.name, crate.version, text=text, kind="absent")
                names = list(self.paths.public_names(owners.items[0].inner))
                for other in get_close_matches(whole[-1], names):
                    guesses = self._exact([crate], [*whole[:-1], other], package)
                    yield from (replace(each, kind="guess") for each in islice(guesses, 1))
                return

    def _index(self, crate: Crate) -> SearchIndex:
        def contents() -> Contents:
            self.feedback.status(f"Indexing {crate.origin}")
            entries = list(islice(self._entries(crate), MAX_ITEMS))
            readme, root = readme_in(crate.folder), self.paths.root(crate).inner
            for file, text in ((readme, readme and source_text(readme)), (root.file, root.comment)):
                entries += sections_of(text or "", crate.name, crate.version, str(file))
            items = (Indexed(each, 1 if each.text else UNDOCUMENTED_WEIGHT) for each in entries)
            return Contents(items, [str(crate.root)])

        return SearchIndex(crate.origin, ("rust", crate.origin, str(crate.folder)), contents)

    def _entries(self, crate: Crate) -> Iterator[Entry]:
        """Yield each public item once, under its shortest path."""
        modules, seen = [(_code_name(crate), self.paths.root(crate))], set[Item]()
        for prefix, module in modules:
            for name in dict.fromkeys(self.paths.public_names(module.inner)):
                for item in self.paths.member(module, name).items:
                    if item in seen or item.has("doc(hidden)"):
                        continue
                    seen.add(item)
                    yield _entry(path := f"{prefix}::{name}", item, crate)
                    modules += [(path, item)] if item.kind == "mod_item" else []
                    for member in self.paths.associated(item):
                        yield _entry(f"{path}::{member.name}", member, crate)

    @property
    def _declared(self) -> list[str]:
        return list(self.paths.crates.around(self.folder).dependencies)

    def _named(self, question: str) -> list[Crate]:
        words = set(re.findall(r"\w+", prose_of(question).replace("-", "_")))
        return self._crates([name for name in self._declared if name in words])

    def _crates(self, names: list[str]) -> list[Crate]:
        user = self.paths.crates.around(self.folder)
        found = (self.paths.crates.used_by(user, name.replace("-", "_")) for name in names)
        return list(filter(None, found))


def _readable(entry: Entry, terms: Terms) -> Entry:
    blocks = blocks_of(entry.text, "markdown")
    code = max((it.text for it in blocks if it.is_code), key=terms.share_in, default="")
    example = Example(code, False, "Rust would have to be built", entry.location) if code else None
    return entry if entry.kind == "absent" else without_markup(entry, blocks, terms, example)


def _code_name(crate: Crate) -> str:
    return crate.name.replace("-", "_")


def _entry(name: str, item: Item, crate: Crate) -> Entry:
    facts = item.signature, item.comment, f"{item.module.file}:{item.line}"
    return Entry(name, crate.name, crate.version, *facts, deprecated=item.deprecation)
