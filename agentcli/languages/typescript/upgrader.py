"""TypeScript's implementation of `Upgrader`. It reports and mends, but does not run tests."""

import re
from collections.abc import Callable, Container, Sequence
from contextlib import suppress
from pathlib import Path

from agentcli.apis.moves import Move
from agentcli.base.errors import UsageError
from agentcli.check.analyzer import Analyzer
from agentcli.check.findings import Finding
from agentcli.languages.protocol import Rewrite
from agentcli.languages.typescript.libraries import NodeLibraries
from agentcli.project.sandbox.sandbox import Toolchain
from agentcli.registries.checker import PackageChecker
from agentcli.registries.manifests.declared import dependencies
from agentcli.registries.spec import Ecosystem, PackageSpec, with_range


class NodeUpgrader:
    def __init__(
        self,
        libraries: NodeLibraries,
        packages: PackageChecker,
        analyzer: Callable[[Sequence[PackageSpec], str], Analyzer],
    ) -> None:
        self._libraries = libraries
        self._packages = packages
        self._analyzer = analyzer

    def dependencies(self) -> list[PackageSpec]:
        listed = dependencies(self._libraries.project, Ecosystem.NPM)
        return [spec for spec in listed if not spec.name.startswith("@types/")]

    def installed_version(self, name: str) -> str:
        return package.version if (package := self._libraries.installed(name)) else ""

    def companions(self, moves: Sequence[Move]) -> list[Move]:
        return []  # Each package brings its own dependencies.

    def requirements(self, name: str, version: str) -> list[PackageSpec]:
        """Only peers count, since npm gives a package its own copy of any other."""
        if (package := self._libraries.installed(name)) and package.version == version:
            peers = package.manifest.get("peerDependencies")
        else:
            release = self._packages.find(PackageSpec(Ecosystem.NPM, name, f"={version}")).release
            peers = release and release.peers
        found = []
        for peer, wanted in peers.items() if isinstance(peers, dict) else ():
            with suppress(UsageError):
                found.append(with_range(Ecosystem.NPM, peer, str(wanted)))
        return found

    def import_pattern(self, move: Move) -> re.Pattern[str]:
        return re.compile(rf"""\b(?:from|import|require)[\s(]*["'`]{re.escape(move.name)}["'`/]""")

    def analyzers(self, moves: Sequence[Move]) -> tuple[Analyzer, Analyzer]:
        if any(move.name == "node" for move in moves):
            raise UsageError("Node itself cannot be compared.", "Upgrade @types/node instead.")
        old = [move.at(move.old) for move in moves if move.old != self.installed_version(move.name)]
        return self._analyzer(old, ""), self._analyzer([move.at(move.new) for move in moves], "")

    def toolchains(
        self, moves: Sequence[Move], added: Sequence[str], folder: Path
    ) -> tuple[Toolchain, Toolchain]:
        raise UsageError("--test works only for Python packages.", "Install, and run your tests.")

    def failures_in(self, output: str, paths: Container[str]) -> list[Finding]:
        return []

    def with_advised_value(self, text: str, failure: Finding) -> str:
        return text

    def rewrite(self, text: str, finding: Finding, others: Sequence[Finding]) -> Rewrite | None:
        return None
