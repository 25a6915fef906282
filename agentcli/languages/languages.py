"""The languages of one project, and the choice among them."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import PurePath
from typing import TYPE_CHECKING

from agentcli.base.errors import UsageError
from agentcli.registries.spec import ECOSYSTEMS

if TYPE_CHECKING:
    from agentcli.apis.entry import Docs
    from agentcli.base.language_names import LanguageName
    from agentcli.check.analyzer import Analyzer
    from agentcli.languages.protocol import Language
    from agentcli.registries.spec import Ecosystem, PackageSpec

MAX_QUERY_LENGTH = 1000


class Languages:
    def __init__(self, main: Language, *others: Language) -> None:
        self.main = main  # the one that is meant when none is named
        self._all = (main, *others)

    def of_file(self, name: str | PurePath) -> Language | None:
        suffix = PurePath(name).suffix.lower()
        return next((language for language in self._all if suffix in language.suffixes), None)

    def of_ecosystem(self, ecosystem: Ecosystem) -> Language:
        return next(known for known in self._all if ECOSYSTEMS[known.names[0]] is ecosystem)

    def analyzers(self, pinned: Sequence[PackageSpec] = (), question: str = "") -> list[Analyzer]:
        return [language.analyzer(pinned, question) for language in self._all]

    def find_docs(
        self, query: str, name: LanguageName | None, package: PackageSpec | None, count: int
    ) -> Docs:
        """Look a query up in the language of `package`, or else in the named one."""
        query = query.strip().strip("`")
        if not query or len(query) > MAX_QUERY_LENGTH:
            raise UsageError(
                f"A query takes from 1 to {MAX_QUERY_LENGTH:,} characters.",
                "Give a name or a short question.",
            )
        ecosystem = package.ecosystem if package else ECOSYSTEMS[name or self.main.names[0]]
        return self.of_ecosystem(ecosystem).docs.look_up(query, package, count)
