"""The implementation of `Language` for JavaScript and TypeScript."""

from __future__ import annotations

import re
from collections.abc import Sequence
from typing import TYPE_CHECKING

from agentcli.languages.declarations.documentation import DeclarationDocumentation
from agentcli.registries.spec import Ecosystem

if TYPE_CHECKING:
    from agentcli.apis.releases import Releases
    from agentcli.apis.search.meaning import Meaning
    from agentcli.base.feedback import Feedback
    from agentcli.base.language_names import LanguageName
    from agentcli.check.analyzer import Analyzer
    from agentcli.check.documents import Document
    from agentcli.project.project import Project
    from agentcli.registries.checker import PackageChecker
    from agentcli.registries.spec import PackageSpec

_IMPORT = re.compile(
    r"""(?:\bfrom\s+|^\s*import\s+|\b(?:require|import)\()['"]((?:node:|@[\w.-]+/)?\w[\w.-]*)['"/]"""
)
_LOOKS_LIKE_SCRIPT = re.compile(r"""from ['"]|require\(['"]""")


class TypeScript:
    names: tuple[LanguageName, ...] = ("javascript", "typescript")
    suffixes = ()
    editor = None
    runtime = None
    tutor = None
    upgrader = None

    def __init__(
        self,
        project: Project,
        packages: PackageChecker,
        releases: Releases,
        meaning: Meaning,
        feedback: Feedback,
    ) -> None:
        self.docs = DeclarationDocumentation(Ecosystem.NPM, project, releases, meaning, feedback)
        self._packages = packages

    def analyzer(self, pinned: Sequence[PackageSpec], question: str) -> Analyzer:
        from agentcli.languages.declarations.analyzer import ImportAnalyzer

        return ImportAnalyzer(self.names, self._packages, _imports_on, _recognises)


def _imports_on(line: str, document: Document) -> list[str]:
    return _IMPORT.findall(line)


def _recognises(code: str) -> bool:
    return bool(_LOOKS_LIKE_SCRIPT.search(code))
