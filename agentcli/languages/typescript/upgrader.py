"""TypeScript's implementation of `Upgrader`."""

import re
from collections.abc import Callable, Collection, Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import chain
from pathlib import Path

from agentcli.apis.moves import Move
from agentcli.base.errors import UsageError
from agentcli.check.analyzer import Analyzer
from agentcli.check.checker import Checker
from agentcli.check.documents import Document
from agentcli.check.findings import Finding
from agentcli.languages.protocol import TEST_LOG, Repairer, Rewrite
from agentcli.languages.typescript.installer import install
from agentcli.languages.typescript.libraries import NodeLibraries
from agentcli.languages.typescript.packages import NodePackage
from agentcli.languages.typescript.rewrite import ScriptRewrite
from agentcli.languages.typescript.runtime import NodeRuntime
from agentcli.project.sandbox.sandbox import Toolchain
from agentcli.registries.checker import PackageChecker
from agentcli.registries.manifests.declared import dependencies
from agentcli.registries.manifests.workspaces import npm_members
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
        self._overlay: dict[str, NodePackage] = {}  # what `toolchains` has installed

    def dependencies(self) -> list[PackageSpec]:
        listed = dependencies(self._libraries.project, Ecosystem.NPM)
        return [spec for spec in listed if not spec.name.startswith("@types/")]

    def installed_version(self, name: str) -> str:
        """At a workspace's root, it may be installed only for a member."""
        project = self._libraries.project
        homes = chain([project.folder], npm_members(project.folder))
        return next((it.version for home in homes if (it := NodePackage.installed(name, home))), "")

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

    def lost_tags(self, move: Move, words: Collection[str]) -> set[str]:
        return set()

    def analyzers(self, moves: Sequence[Move]) -> tuple[Analyzer, Analyzer]:
        if any(move.name == "node" for move in moves):
            raise UsageError("Node itself cannot be compared.", "Upgrade @types/node instead.")
        old = [move.at(move.old) for move in moves if move.old != self.installed_version(move.name)]
        return self._analyzer(old, ""), self._analyzer([move.at(move.new) for move in moves], "")

    def toolchains(
        self, moves: Sequence[Move], added: Sequence[str], folder: Path
    ) -> tuple[Toolchain | None, Toolchain]:
        """The installed versions count as the old ones. The new ones are mounted over them."""
        project, replaced = self._libraries.project, dict[Path, Path]()
        homes = dict.fromkeys([project.folder, project.root, *npm_members(project.root)])
        for number, move in enumerate(
            it for it in moves if it.new != self.installed_version(it.name)
        ):
            index = self._packages.find(move.at(move.new)).index
            new = install(move.name, move.new, index, folder / str(number), project)
            places = filter(None, (NodePackage.installed(move.name, home) for home in homes))
            if not (own := {place.folder: new.folder for place in places}):
                raise UsageError(
                    f"{move.name} is not installed.", "Run your package manager first."
                )
            self._overlay[move.name] = new
            replaced |= own
        runtime = NodeRuntime(self._libraries).toolchain
        modules = [it / "node_modules" for it in homes if not (it / "node_modules").is_symlink()]
        old = replace(
            runtime,
            programs=[*runtime.programs, project.root / "node_modules/.bin"],
            readable=[*runtime.readable, *modules],
            own_variables={"AGENTCLI_LOG": f"/tmp/{TEST_LOG}", "CI": "1"},
        )
        return old if replaced else None, replace(old, replaced=replaced)

    def repairer(self, moves: Sequence[Move], checker: Checker) -> Repairer:
        from agentcli.languages.typescript.repair.exports import Packages
        from agentcli.languages.typescript.repair.repairer import NodeRepairer

        return NodeRepairer(Packages(self._libraries, self._overlay))

    def rewrite(
        self, document: Document, finding: Finding, others: Sequence[Finding]
    ) -> Rewrite | None:
        with suppress(UsageError):
            return ScriptRewrite(document, finding)
        return None
