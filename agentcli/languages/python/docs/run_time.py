"""Asks a library, in the sandbox, for what its source does not show."""

import json
import re
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

import msgspec

from agentcli.apis.entry import Entry
from agentcli.base.cache import Cache
from agentcli.base.errors import UsageError
from agentcli.languages.python.docs import inspector
from agentcli.languages.python.libraries import PythonLibraries
from agentcli.languages.python.package import STDLIB, PythonPackage

LISTING_SECONDS = 2  # After so long, no further module is imported.
MAX_SECONDS = 8
_NO_SOURCE = "(read at run time)"
# Compiled code gives its signature as the first line of its docstring.
_OWN_SIGNATURE = re.compile(r"\A\s*[\w.]+\((?:self,? ?)?((?s:.{0,1000}?)\)(?: -> .*)?)\n+")
_Row = tuple[str, str, str]


def modules_to_ask(package: PythonPackage) -> list[str]:
    """Return the package's top modules, and then those just below, the compiled ones first."""
    modules = package.api.modules
    below = (f"{root}.{name}" for root in package.roots for name in modules.children(root))
    public = [name for name in below if not re.search(r"\.(?:_|test|conftest|setup)", name)]
    return [*package.roots, *sorted(public, key=lambda name: not modules.binaries_of(name))]


def listed_entries(
    libraries: PythonLibraries, package: PythonPackage, modules: list[str]
) -> list[Entry]:
    """Raise `UsageError` if there is no sandbox."""
    return [_entry(package, *row) for row in _ask(libraries, package, [], modules)]


def entry_of(libraries: PythonLibraries, package: PythonPackage, name: str) -> Entry | None:
    """Return `None` if the name does not exist, or if the library cannot be asked.

    An `absent` entry has the words with which the library refuses the name.
    """
    cache, key = Cache("run-time-1"), (str(package.metadata), package.build, name)
    if (rows := cache.load(key, list[_Row])) is None:
        with suppress(UsageError):
            cache.store(key, rows := _ask(libraries, package, [name], []))
    return _entry(package, *rows[0]) if rows else None


def completed(entry: Entry, asked: Entry | None) -> Entry:
    """Fill in what an entry from the source lacks."""
    if not asked or asked.kind == "absent":
        return entry
    return replace(
        entry, signature=entry.signature or asked.signature, text=asked.text or entry.text
    )


def _ask(
    libraries: PythonLibraries, package: PythonPackage, names: list[str], modules: list[str]
) -> list[_Row]:
    if package.wheel or package.name == STDLIB:
        return []
    request = json.dumps({"names": names, "modules": modules, "seconds": LISTING_SECONDS})
    finished = libraries.run(Path(inspector.__file__), {inspector.REQUEST: request}, MAX_SECONDS)
    with suppress(msgspec.DecodeError):
        return msgspec.json.decode(finished.marker_text, type=list[_Row])
    return []


def _entry(package: PythonPackage, name: str, signature: str, doc: str) -> Entry:
    if signature == inspector.REFUSAL:
        return Entry(name, text=" ".join(doc.split()), kind="absent")
    if written := _OWN_SIGNATURE.match(f"{doc}\n"):
        signature = f"{name}({' '.join(written[1].split())}"
        doc = re.sub(r"(?m)^\. {0,3}(?:\* ?)?", "", doc[written.end() :])  # Doxygen's margin
    return Entry(name, package.name, package.version, signature, doc, _NO_SOURCE)
