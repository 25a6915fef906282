"""TypeScript's implementation of `Documentation`."""

import re
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice

from agentcli.apis.entry import Docs, Entry
from agentcli.apis.search.meaning import Meaning
from agentcli.base.errors import AgentError
from agentcli.base.markdown import prose_of
from agentcli.base.messages import Source
from agentcli.languages.typescript.docs.lookup import Search
from agentcli.languages.typescript.libraries import NodeLibraries
from agentcli.registries.spec import PackageSpec

MAX_NAMES = 3
_DOTTED = re.compile(r"(?<![\w./])[A-Za-z_$][\w$-]*(?:\.[A-Za-z_$][\w$]*)+")
_NO_EXPORT = re.compile(r"module '([^']{1,214})' does not provide an export named '(\w+)'")


class NodeDocumentation:
    def __init__(self, libraries: NodeLibraries, meaning: Meaning) -> None:
        self._libraries = libraries
        self._meaning = meaning

    def look_up(self, query: str, package: PackageSpec | None, count: int) -> Docs:
        return Search(self._libraries, query, package).docs(count, self._meaning)

    def packages_in(self, question: str) -> list[Source]:
        packages = self._libraries.named_in(question)
        return [Source(package.origin, str(package.folder)) for package in packages]

    def entries_for(self, question: str) -> Iterator[Entry]:
        for name in self.names_in(question)[:MAX_NAMES]:
            with suppress(AgentError):
                yield from islice(Search(self._libraries, name, None).exact(with_history=False), 1)

    def names_in(self, question: str) -> list[str]:
        names = dict.fromkeys(_DOTTED.findall(prose_of(question)))
        return [
            name
            for name in names
            if name.partition(".")[0].lower() in self._libraries.declared
            and not name.endswith((".js", ".ts"))
        ]

    def names_missing_in(self, output: str) -> list[str]:
        return list(map(".".join, _NO_EXPORT.findall(output)))
