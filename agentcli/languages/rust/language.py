"""The implementation of `Language` for Rust. Each part is loaded when it is first used."""

from __future__ import annotations

from collections.abc import Sequence
from functools import cached_property
from typing import TYPE_CHECKING

from agentcli.languages.protocol import OwnUses

if TYPE_CHECKING:
    from agentcli.apis.releases import Releases
    from agentcli.apis.search.meaning import Meaning
    from agentcli.base.feedback import Feedback
    from agentcli.base.language_names import LanguageName
    from agentcli.check.analyzer import Analyzer
    from agentcli.languages.protocol import Documentation, Runtime
    from agentcli.languages.rust.judge import Judge
    from agentcli.languages.rust.paths import Paths
    from agentcli.project.code.versions import Versions
    from agentcli.project.project import Project
    from agentcli.registries.checker import PackageChecker
    from agentcli.registries.spec import PackageSpec


class Rust:
    names: tuple[LanguageName, ...] = ("rust",)
    manifests = ("Cargo.toml",)
    suffixes = ()
    editor = None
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
        self._project = project
        self._packages = packages
        self._meaning = meaning
        self._feedback = feedback

    @cached_property
    def docs(self) -> Documentation:
        from agentcli.languages.rust.documentation import RustDocumentation

        return RustDocumentation(self._paths, self._project.folder, self._meaning, self._feedback)

    def analyzer(self, pinned: Sequence[PackageSpec], question: str) -> Analyzer:
        from agentcli.languages.rust.analyzer import RustAnalyzer

        def start() -> Judge:
            from agentcli.languages.rust.judge import Judge

            return Judge(self._paths, self._packages, self._project.folder)

        return RustAnalyzer(start)

    def own_uses(self, versions: Versions) -> OwnUses:
        return OwnUses()

    @cached_property
    def runtime(self) -> Runtime:
        from agentcli.languages.rust.runtime import CargoRuntime

        return CargoRuntime(self._project, self._paths.crates)

    @cached_property
    def _paths(self) -> Paths:
        from agentcli.languages.rust.crates import Crates
        from agentcli.languages.rust.paths import Paths

        return Paths(Crates(self._project.folder))
