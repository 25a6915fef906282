"""Python's implementation of `Documentation`."""

import re
from collections.abc import Iterator

from agentcli.apis.entry import Docs, Entry
from agentcli.base.messages import Source
from agentcli.languages.python.docs.mentions import MAX_PACKAGES, dotted_names, named_packages
from agentcli.languages.python.libraries import PythonLibraries
from agentcli.languages.python.package import PythonPackage
from agentcli.registries.spec import PackageSpec

MAX_NAMES = 32
HISTORY_SECONDS = 5.0
MAX_OUTPUT = 40_000  # characters
_MISSING = re.compile(
    r"cannot import name '(\w+)' from '([\w.]+)'"
    r"|(?:No module named|module) '([\w.]+)'(?: has no attribute '(\w+)')?"
)
_BARE_NAME = re.compile(r"(?<![\w.])(?:`(\w+)`|(\w+)\(|([A-Z][a-z]+[A-Z]\w*|[a-z]+_\w+))", re.ASCII)


class PythonDocumentation:
    def __init__(self, libraries: PythonLibraries) -> None:
        self._libraries = libraries

    def look_up(self, query: str, package: PackageSpec | None, count: int) -> Docs:
        from agentcli.languages.python.docs.lookup import look_up

        docs = look_up(self._libraries, query, package, count)
        docs.environment = str(self._libraries.environment)
        return docs

    def packages_in(self, question: str) -> list[Source]:
        return list(map(_as_source, named_packages(self._libraries, question)[:MAX_PACKAGES]))

    def names_in(self, question: str) -> list[str]:
        return [name for name in dotted_names(question) if self._libraries.owner_of(name)]

    def names_missing_in(self, output: str) -> list[str]:
        found = (
            ".".join(filter(None, (module or owner, name or member)))
            for name, module, owner, member in _MISSING.findall(output[-MAX_OUTPUT:])
        )
        return list(dict.fromkeys(name for name in found if self._libraries.owner_of(name)))

    def entries_for(self, question: str) -> Iterator[Entry]:
        packages = named_packages(self._libraries, question)[:MAX_PACKAGES]
        bare_names = dict.fromkeys("".join(groups) for groups in _BARE_NAME.findall(question))
        for written in [*dotted_names(question), *bare_names][:MAX_NAMES]:
            name = self._full_name(written, packages)
            if name and (package := self._libraries.owner_of(name)):
                yield from self._entries_about(name, package)

    def _full_name(self, name: str, packages: list[PythonPackage]) -> str:
        """Return the name with its package in front, or "" if none of the packages has it."""
        if "." in name and self._libraries.owner_of(name):
            return name
        first = name.partition(".")[0]
        for package in packages:
            for root in package.roots:
                if package.api.find(f"{root}.{first}"):
                    return f"{root}.{name}"
        return ""

    def _entries_about(self, name: str, package: PythonPackage) -> Iterator[Entry]:
        if symbol := package.api.find(name):
            yield package.entry(symbol)
            return
        from agentcli.languages.python.releases.absence import explain, served_entry
        from agentcli.languages.python.releases.history import MissingName

        if served := served_entry(package, name):
            yield served
            return
        absence = explain(self._libraries, package, MissingName(name), HISTORY_SECONDS)
        if absence.has_evidence or absence.is_certain:
            yield absence.entry()
        if symbol := package.api.find(absence.replacement):
            yield package.entry(symbol)


def _as_source(package: PythonPackage) -> Source:
    files = (file for root in package.roots for file in package.api.modules.files(root))
    return Source(package.origin, next((file.location for file in files), package.origin))
