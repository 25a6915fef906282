"""What a package shows of itself: its real exports, its signatures and its notes of changes."""

from collections.abc import Collection, Iterator, Mapping
from contextlib import suppress
from functools import cache
from pathlib import Path

import msgspec
from msgspec import Struct

from agentcli.apis.guides.advice import Note, notes_on
from agentcli.apis.guides.roles import role_of
from agentcli.base.errors import AgentError, UsageError
from agentcli.check.documents import Document
from agentcli.languages.typescript.docs.manual import shipped_with
from agentcli.languages.typescript.libraries import NodeLibraries
from agentcli.languages.typescript.packages import NodePackage, package_name
from agentcli.languages.typescript.repair.signatures import Signature, signatures_of
from agentcli.languages.typescript.repair.warnings import warnings_about
from agentcli.languages.typescript.running import run_node
from agentcli.registries.spec import Ecosystem, PackageSpec

SECONDS = 20
MAX_EARLIER = 5  # major versions that are read


class Shape(Struct, frozen=True):
    kind: str  # what `typeof` gives, or `class`
    members: dict[str, str]  # the kind of each
    inner: dict[str, list[str]]  # the functions that each member has itself
    methods: dict[str, list[str]]  # those of its instances

    @property
    def is_callable(self) -> bool:
        return self.kind in ("function", "class")


class Exports(Struct, frozen=True):
    """Each is `None` if there is no such thing, or if loading it fails."""

    required: Shape | None = None
    imported: Shape | None = None
    default: Shape | None = None


class Packages:
    """`overlay` has the new versions, which take the place of installed ones."""

    def __init__(self, libraries: NodeLibraries, overlay: Mapping[str, NodePackage]) -> None:
        self._libraries = libraries
        self._overlay = overlay
        self.exports = cache(self._exports)
        self.signatures = cache(signatures_of)  # not of `@types`, which may be of the old version
        self._prose = cache(self._read_prose)

    def of(self, module: str, user: Document) -> NodePackage | None:
        """Return `None` for the project's own code, and for what is not installed."""
        name, folder = package_name(module), user.path.parent if user.path else Path()
        package = name and (self._overlay.get(name) or NodePackage.installed(name, folder))
        return package if package and "node_modules" in package.folder.parts else None

    def notes_on(self, package: NodePackage, word: str, owner: str) -> list[Note]:
        """If its changelog says nothing, an earlier major version may have warned in its code."""
        if notes := notes_on(word, owner, self._prose(package), package.origin):
            return notes
        published = self._libraries.published
        with suppress(AgentError):
            for old in map(published.package, self._earlier(package)):
                if notes := warnings_about(word, old):
                    return notes
        return []

    def earlier_signatures(
        self, package: NodePackage, names: Collection[str]
    ) -> Iterator[tuple[str, Signature]]:
        """Yield the signatures of earlier major versions, each with its version, the last first."""
        with suppress(AgentError):
            for overlay in map(self._libraries.published.overlay, self._earlier(package)):
                old, *typings = overlay.packages.values()
                found = (signatures_of(each, names) for each in (*typings, old))
                yield from ((old.origin, it) for it in next(filter(None, found), []))

    def _earlier(self, package: NodePackage) -> list[PackageSpec]:
        """Nothing says which version the project was written for."""
        versions = self._libraries.published.earlier_versions(package)[:MAX_EARLIER]
        return [PackageSpec(Ecosystem.NPM, package.name, version) for version in versions]

    def _exports(self, package: NodePackage, module: str) -> Exports:
        probe = Path(__file__).with_name("probe.cjs").read_text(encoding="utf-8")
        with suppress(UsageError, ValueError):
            done = run_node(
                package, self._libraries.project, ["-e", probe, "--", module], {}, SECONDS
            )
            return msgspec.json.decode(done.marker_text, type=Exports)
        return Exports()

    def _read_prose(self, package: NodePackage) -> dict[str, str]:
        files = shipped_with(package, self._libraries).files
        return {
            path: text for path, text in files.items() if role_of(path) not in ("test", "example")
        }
