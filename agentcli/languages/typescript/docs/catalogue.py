"""Builds the search index of one package."""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from itertools import islice
from pathlib import Path

from agentcli.apis.entry import Entry
from agentcli.apis.search.index import Contents, Item, SearchIndex
from agentcli.languages.common.files import readme_in, source_text
from agentcli.languages.typescript.compiler.install import compiler_path
from agentcli.languages.typescript.docs.declarations import declarations
from agentcli.languages.typescript.docs.names import Names
from agentcli.languages.typescript.libraries import NodeLibraries
from agentcli.languages.typescript.packages import MAX_FILES, SCRIPTS, TYPINGS, NodePackage
from agentcli.languages.typescript.published import Overlay
from agentcli.languages.typescript.running import exported_names

UNDOCUMENTED_WEIGHT = 0.6
MEMBER_WEIGHT = 0.7
TYPE_WEIGHT = 0.5  # People look for what they can call.
HIDDEN_WEIGHT = 0.2  # for what the package does not export by that name
MAX_FAME = 30
_CALL = re.compile(r"(?<![\w$])([\w$]++)\(")


def index_of(package: NodePackage, libraries: NodeLibraries, overlay: Overlay) -> SearchIndex:
    has_compiler, typings = compiler_path().exists(), libraries.typings_of(package, overlay)

    def contents() -> Contents:
        libraries.feedback.status(f"Indexing {package.origin}")
        names = Names(libraries, overlay, [package.name]) if has_compiler else None
        exports = names.exports_of(package.name) if names else {}
        files = (names.files_behind(exports) if names else []) or _all_files(typings or package)
        real = set() if exports else exported_names(package, libraries.project)
        items = [item for file in files for item in _items(package, file, exports, real)]
        items = _with_fame(
            items, source_text(readme) if (readme := readme_in(package.folder)) else ""
        )
        return Contents(items, map(str, [package.folder / "package.json", *files]))

    key = package.origin, str(package.folder), typings and typings.origin, has_compiler
    return SearchIndex(package.origin, key, contents)


def _with_fame(items: list[Item], readme: str) -> list[Item]:
    """A name that the README, or the comments of other names, often call is often wanted."""
    texts = {item.entry.text for item in items}
    calls = Counter(name for text in texts for name in set(_CALL.findall(text)))
    calls += Counter(_CALL.findall(readme))
    counts = (min(calls[item.entry.name.rpartition(".")[2]], MAX_FAME) for item in items)
    return [replace(item, fame=count) for item, count in zip(items, counts, strict=True)]


def _all_files(package: NodePackage) -> list[Path]:
    """JavaScript is read only if there are no typings."""
    found = (list(islice(package.files(endings), MAX_FILES)) for endings in (TYPINGS, SCRIPTS))
    return next(filter(None, found), [])


def _items(
    package: NodePackage, file: Path, exports: dict[tuple[str, str], str], real: set[str]
) -> Iterator[Item]:
    """`exports` has the public name of each declaration, by its file and its own name.

    Where the compiler does not know them, `real` has the names that the package has at run time.
    """
    for found in declarations(file.name, source_text(file)):
        is_private = real and not found.path[1:] and found.path[0] not in real
        if (is_private and "class " not in found.signature) or "= require(" in found.signature:
            continue
        public = exports.get((file.as_posix(), found.path[-1]))
        is_member = len(found.path) > 1 and not public
        weight = MEMBER_WEIGHT if is_member else 1 if public or not exports else HIDDEN_WEIGHT
        weight *= 1 if found.comment else UNDOCUMENTED_WEIGHT
        weight *= 1 if "(" in found.signature or "class " in found.signature else TYPE_WEIGHT
        name = ".".join([package.name, *([public] if public else found.path[-2:])])
        location = f"{package.place_of(file)}:{found.line}"
        facts = found.signature, found.comment, location, "api", found.deprecation
        yield Item(Entry(name, package.name, package.version, *facts), weight)
