"""Python's implementation of `Language`. Each part is loaded when it is first used."""

from __future__ import annotations

from collections.abc import Sequence
from functools import cached_property
from typing import TYPE_CHECKING

from agentcli.base.errors import UsageError
from agentcli.languages.protocol import OwnUses
from agentcli.languages.python.libraries import PythonLibraries
from agentcli.registries.spec import Ecosystem

if TYPE_CHECKING:
    from agentcli.apis.releases import Releases
    from agentcli.apis.search.meaning import Meaning
    from agentcli.base.feedback import Feedback
    from agentcli.base.language_names import LanguageName
    from agentcli.check.analyzer import Analyzer
    from agentcli.languages.protocol import Documentation, Editor, Runtime, Tutor, Upgrader
    from agentcli.project.code.versions import Versions
    from agentcli.project.project import Project
    from agentcli.registries.checker import PackageChecker
    from agentcli.registries.spec import PackageSpec


class Python:
    names: tuple[LanguageName, ...] = ("python",)
    manifests = ("pyproject.toml", "requirements.txt", "*.py", "setup.cfg", "Pipfile", ".venv")
    suffixes = (".py",)

    def __init__(
        self,
        project: Project,
        packages: PackageChecker,
        releases: Releases,
        meaning: Meaning,
        feedback: Feedback,
    ) -> None:
        self._project = project
        self._packages = packages
        self._libraries = PythonLibraries(project, releases, meaning, feedback)

    def analyzer(self, pinned: Sequence[PackageSpec], question: str) -> Analyzer:
        from agentcli.languages.python.check.analyzer import PythonAnalyzer

        own = [spec for spec in pinned if spec.ecosystem is Ecosystem.PYPI]
        return PythonAnalyzer(self._project, self._libraries, self._packages, own, question)

    def own_uses(self, versions: Versions) -> OwnUses:
        from agentcli.languages.python.editing.importers import Importers
        from agentcli.languages.python.editing.keywords import stale_keywords

        def is_library(name: str) -> bool:
            package = self._libraries.owner_of(name)
            return package is not None and package.is_published

        found = [*Importers(versions, is_library).broken(), *stale_keywords(versions)]
        return OwnUses(found, self.suffixes)

    @cached_property
    def docs(self) -> Documentation:
        from agentcli.languages.python.docs.documentation import PythonDocumentation

        return PythonDocumentation(self._libraries)

    @cached_property
    def tutor(self) -> Tutor:
        from agentcli.languages.python.teaching.tutor import PythonTutor

        return PythonTutor(self._libraries)

    @cached_property
    def editor(self) -> Editor:
        from agentcli.languages.python.editing.editor import PythonEditor

        return PythonEditor()

    @cached_property
    def upgrader(self) -> Upgrader:
        from agentcli.languages.python.upgrading.upgrader import PythonUpgrader

        return PythonUpgrader(self._project, self._libraries, self._packages)

    @cached_property
    def runtime(self) -> Runtime:
        from agentcli.languages.python.running.runtime import PythonRuntime

        if not (environment := self._project.environments.python):
            raise UsageError("There is no Python environment to run in.", "Name one with --python.")
        return PythonRuntime(self._project, environment, self._libraries)
