"""Searches the READMEs and declarations of npm packages and crates."""

import contextlib
import re
from collections.abc import Iterator
from pathlib import Path

from markdown_it import MarkdownIt

from agentcli.apis.entry import MAX_SEARCHED_PACKAGES, Docs, Entry, distinct
from agentcli.apis.releases import Releases
from agentcli.apis.search.index import Contents, Item, SearchIndex
from agentcli.apis.search.meaning import Meaning
from agentcli.apis.search.ranking import Query, search
from agentcli.apis.search.words import MAX_WORDS
from agentcli.base.errors import UsageError
from agentcli.base.feedback import Feedback
from agentcli.languages.declarations.reader import RUST, TYPESCRIPT, declarations
from agentcli.languages.declarations.sources import PackageFiles, installed_source, tarball_source
from agentcli.project.project import Project
from agentcli.registries.manifests.declared import dependencies
from agentcli.registries.spec import Ecosystem, PackageSpec

UNDOCUMENTED_WEIGHT = 0.6


def find_sources(
    project: Project, releases: Releases, ecosystem: Ecosystem, query: str, spec: PackageSpec | None
) -> list[PackageFiles]:
    """Return the packages to search: the named one, or else the project's dependencies."""
    if spec:
        return list(_sources_of(project, releases, spec))
    return list(_project_sources(project, query, ecosystem))


def look_up(
    sources: list[PackageFiles],
    ecosystem: Ecosystem,
    query: str,
    count: int,
    meaning: Meaning,
    feedback: Feedback,
) -> Docs:
    """Index the packages, and return the `count` entries that best match the query."""
    indexes = []
    for source in sources:
        feedback.status(f"Indexing {source.name} {source.version}")
        indexes.append(_index(source, ecosystem))
    entries = distinct(search(indexes, Query(query), meaning), count)
    searched = [f"{source.name} {source.version}" for source in sources]
    return Docs(entries, is_match=bool(entries), searched=searched)


def _sources_of(project: Project, releases: Releases, spec: PackageSpec) -> Iterator[PackageFiles]:
    if source := installed_source(project, spec):
        yield from (source, *_typings(project, spec))
    elif spec.ecosystem is Ecosystem.NPM:
        yield tarball_source(releases, spec)


def _project_sources(project: Project, query: str, ecosystem: Ecosystem) -> Iterator[PackageFiles]:
    """Yield the installed dependencies that the query names, or all if it names none."""
    declared = {
        dependency.key: PackageSpec(ecosystem, dependency.name)
        for dependency in dependencies(project, ecosystem)
    }
    words = []
    for word in re.findall(r"@?[\w/-]+", query)[:MAX_WORDS]:
        with contextlib.suppress(UsageError):
            words.append(PackageSpec(ecosystem, word.lower()))
    named = [spec for spec in words if spec.key in declared] if declared else words[:1]
    for spec in (named or list(declared.values()))[:MAX_SEARCHED_PACKAGES]:
        if source := installed_source(project, spec):
            yield from (source, *(_typings(project, spec) if named else ()))


def _typings(project: Project, spec: PackageSpec) -> Iterator[PackageFiles]:
    """Yield the `@types` package of an npm package, if it is installed."""
    if spec.ecosystem is Ecosystem.NPM and not spec.name.startswith("@types/"):
        name = "@types/" + spec.name.removeprefix("@").replace("/", "__")
        yield from filter(None, [installed_source(project, PackageSpec(Ecosystem.NPM, name))])


def _index(source: PackageFiles, ecosystem: Ecosystem) -> SearchIndex:
    def contents() -> Contents:
        files = source.files()
        is_installed = Path(source.place).is_absolute()
        watched = [f"{source.place}/{path}" for path in ("", *files)] if is_installed else []
        texts = ((path, files[path]() or b"") for path in _worth_reading(list(files), ecosystem))
        items = (
            item
            for path, data in texts
            for item in _items(source, path, data.decode("utf-8-sig", "replace").replace("\r", ""))
        )
        return Contents(items, watched)

    key = source.name, source.version, source.place
    return SearchIndex(f"{source.name} {source.version}", key, contents)


def _worth_reading(paths: list[str], ecosystem: Ecosystem) -> list[str]:
    """Return the READMEs and the code files. JavaScript is read only if there are no typings."""
    kinds = [(".rs",)] if ecosystem is Ecosystem.CRATES else [(".d.ts", ".d.mts"), (".js", ".mjs")]
    paths_by_kind = ([path for path in paths if path.endswith(kind)] for kind in kinds)
    code = next(filter(None, paths_by_kind), [])
    return [*(path for path in paths if path.lower().startswith("readme.")), *code]


def _items(source: PackageFiles, path: str, text: str) -> Iterator[Item]:
    place, is_rust = f"{source.place}/{path}", path.endswith(".rs")
    is_readme = path.lower().startswith("readme.")
    prose = text if is_readme else re.sub(r"(?m)^(?://! ?(.*)|.*)$", r"\1", text) if is_rust else ""
    for title, body, line in _sections(prose):
        name = title or source.name
        yield Item(Entry(name, source.name, source.version, "", body, f"{place}:{line}", "readme"))
    root = source.name.replace("-", "_") if is_rust else source.name.removeprefix("@types/")
    for declaration in () if is_readme else declarations(text, RUST if is_rust else TYPESCRIPT):
        name = ("::" if is_rust else ".").join([root, *declaration.path])
        facts = (declaration.signature, declaration.doc, f"{place}:{declaration.line}")
        notice = re.search(r"@deprecated\s*(.*)", declaration.doc)
        deprecated = notice[1] or "Deprecated." if notice else ""
        entry = Entry(name, source.name, source.version, *facts, deprecated=deprecated)
        yield Item(entry, 1 if declaration.doc else UNDOCUMENTED_WEIGHT)


def _sections(markdown: str) -> Iterator[tuple[str, str, int]]:
    """Yield the title, body and line number of each section."""
    lines = markdown.split("\n")
    tokens = MarkdownIt("commonmark").disable("inline").parse(markdown.rstrip())
    headings = [
        (tokens[position + 1].content, token.map[0], token.map[1])
        for position, token in enumerate(tokens)
        if token.type == "heading_open" and token.map
    ]
    ends = [*(start for _, start, _ in headings), len(lines)]
    for (title, start, first), end in zip([("", 0, 0), *headings], ends, strict=True):
        if body := "\n".join(lines[first:end]).strip():
            yield title, body, start + 1
