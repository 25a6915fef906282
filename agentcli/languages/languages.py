"""The languages of one project, and the choice among them."""

from __future__ import annotations

import re
from collections.abc import Sequence
from copy import copy
from pathlib import PurePath
from typing import TYPE_CHECKING

from agentcli.base.errors import UsageError
from agentcli.base.language_names import LANGUAGES
from agentcli.base.markdown import prose_of
from agentcli.registries.spec import ECOSYSTEMS, Ecosystem

if TYPE_CHECKING:
    from agentcli.apis.entry import Docs
    from agentcli.base.language_names import LanguageName
    from agentcli.check.analyzer import Analyzer
    from agentcli.check.findings import Finding
    from agentcli.languages.protocol import Language
    from agentcli.project.code.versions import Versions
    from agentcli.project.project import Project
    from agentcli.registries.spec import PackageSpec

MAX_QUERY_LENGTH = 1000
# The short names are also those of variables, so they count only as a file's ending or in capitals.
_LANGUAGE_WORD = re.compile(
    r"\b(?i:python|javascript|typescript|node(?=\.?js)|rust\b)|\b[JT]S\b"
    r"|(?<=\w\.)(?:[jt]sx?|py|rs)\b"
)


class Languages:
    """The first language is that of code with no label, and of a project with no manifest."""

    def __init__(self, known: Sequence[Language], project: Project) -> None:
        self._all = known
        self._in_use = [
            language
            for folder in dict.fromkeys([project.folder, project.root])
            for language in known
            if any(any(folder.glob(name)) for name in language.manifests)
        ]
        self.main = (self._in_use or known)[0]  # the one that is meant when none is named

    def for_question(self, question: str) -> Languages:
        """Make the main language the one that a question names, or whose library it names."""
        prose, chosen = prose_of(question), copy(self)
        words = {LANGUAGES.get(word.lower()) for word in _LANGUAGE_WORD.findall(prose)}
        named = [language for language in self._all if words & set(language.names)]
        if not named and set(self._in_use) - {self._all[0]}:
            candidates = dict.fromkeys([*self._in_use, self._all[0]])
            named = [language for language in candidates if language.docs.packages_in(prose)]
        elif named and self.main not in named and self.main.docs.packages_in(prose):
            # The other language may be mentioned in passing, so the model is left to decide.
            named = [language for language in named if language.docs.packages_in(prose)]
        chosen.main = self.main if self.main in named or not named else named[0]
        return chosen

    def of_file(self, name: str | PurePath) -> Language | None:
        suffix = PurePath(name).suffix.lower()
        return next((language for language in self._all if suffix in language.suffixes), None)

    def of_ecosystem(self, ecosystem: Ecosystem) -> Language:
        return next(known for known in self._all if ECOSYSTEMS[known.names[0]] is ecosystem)

    def analyzers(self, pinned: Sequence[PackageSpec] = (), question: str = "") -> list[Analyzer]:
        return [language.analyzer(pinned, question) for language in self._all]

    def broken_uses(self, versions: Versions) -> list[Finding]:
        """Return the uses of the project's own code that edits break. A warning is only likely."""
        from agentcli.languages.common.imported_files import imports_of_lost_files
        from agentcli.languages.common.stale_names import stale_names

        own = [language.own_uses(versions) for language in self._all]

        def is_judged(file: PurePath, is_member: bool) -> bool:
            lists = (it.knows_members_of if is_member else it.knows_names_of for it in own)
            return any(file.suffix in suffixes for suffixes in lists)

        found = [*imports_of_lost_files(versions), *(each for it in own for each in it.broken)]
        errors = [finding for finding in found if finding.severity == "error"]
        return errors or [*found, *stale_names(versions, is_judged)]

    def find_docs(
        self, query: str, name: LanguageName | None, package: PackageSpec | None, count: int
    ) -> Docs:
        """Look a query up in the language of `package`, or the named one, or the project's."""
        query = query.strip().strip("`")
        if not query or len(query) > MAX_QUERY_LENGTH:
            raise UsageError(
                f"A query takes from 1 to {MAX_QUERY_LENGTH:,} characters.",
                "Give a name or a short question.",
            )
        if ecosystem := package.ecosystem if package else name and ECOSYSTEMS[name]:
            return self.of_ecosystem(ecosystem).docs.look_up(query, package, count)
        first = self.of_ecosystem(Ecosystem.CRATES) if "::" in query else self.main
        if " " in query and (named := self.for_question(query).main).docs.packages_in(query):
            first = named
        tried = []
        # A name may be Python's in any project, but a question is on the project's own languages.
        for language in dict.fromkeys(
            [first, *self._in_use, *([] if " " in query else self._all[:1])]
        ):
            tried.append(docs := language.docs.look_up(query, None, count))
            is_final = docs.is_settled or (docs.is_exact and not tried[1:])
            if is_final or (docs.is_match and (docs.is_exact or " " in query)):
                return docs
        return next((docs for docs in tried if docs.searched), tried[0])
