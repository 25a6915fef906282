"""The implementation of `Language` for TypeScript and JavaScript. Each part loads on first use."""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import suppress
from functools import cached_property
from typing import TYPE_CHECKING

from agentcli.base.errors import ServiceError
from agentcli.languages.protocol import OwnUses

if TYPE_CHECKING:
    from agentcli.apis.releases import Releases
    from agentcli.apis.search.meaning import Meaning
    from agentcli.base.feedback import Feedback
    from agentcli.base.language_names import LanguageName
    from agentcli.check.analyzer import Analyzer
    from agentcli.languages.protocol import Documentation, Runtime, Tutor, Upgrader
    from agentcli.languages.typescript.check.run import Run
    from agentcli.languages.typescript.libraries import NodeLibraries
    from agentcli.project.code.versions import Versions
    from agentcli.project.project import Project
    from agentcli.registries.checker import PackageChecker
    from agentcli.registries.spec import PackageSpec


class TypeScript:
    names: tuple[LanguageName, ...] = ("typescript", "javascript")
    manifests = ("package.json",)
    suffixes = ()
    editor = None

    def __init__(
        self,
        project: Project,
        packages: PackageChecker,
        releases: Releases,
        meaning: Meaning,
        feedback: Feedback,
    ) -> None:
        self._sources = project, releases, feedback
        self._packages = packages
        self._meaning = meaning

    @cached_property
    def docs(self) -> Documentation:
        from agentcli.languages.typescript.docs.documentation import NodeDocumentation

        return NodeDocumentation(self._libraries, self._meaning)

    def analyzer(self, pinned: Sequence[PackageSpec], question: str) -> Analyzer:
        from agentcli.languages.typescript.check.analyzer import ScriptAnalyzer

        def start() -> Run:
            from agentcli.languages.typescript.check.run import Run

            return Run(self._libraries, self._packages, pinned, question)

        return ScriptAnalyzer(start)

    def own_uses(self, versions: Versions) -> OwnUses:
        from agentcli.languages.typescript.own_uses import broken_uses, is_script

        if any(map(is_script, versions.changed)):
            with suppress(ServiceError):  # With no compiler, the names are only compared.
                typed = (".ts", ".tsx", ".mts", ".cts")
                return OwnUses(list(broken_uses(self._libraries.server(), versions)), typed, typed)
        return OwnUses()

    @cached_property
    def tutor(self) -> Tutor:
        from agentcli.languages.typescript.tutor import NodeTutor

        return NodeTutor(self._libraries, self._meaning)

    @cached_property
    def upgrader(self) -> Upgrader:
        from agentcli.languages.typescript.upgrader import NodeUpgrader

        return NodeUpgrader(self._libraries, self._packages, self.analyzer)

    @cached_property
    def runtime(self) -> Runtime:
        from agentcli.languages.typescript.runtime import NodeRuntime

        return NodeRuntime(self._libraries)

    @cached_property
    def _libraries(self) -> NodeLibraries:
        from agentcli.languages.typescript.libraries import NodeLibraries

        return NodeLibraries(*self._sources)
