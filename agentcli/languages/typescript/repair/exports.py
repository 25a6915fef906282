"""Asks a package, in the sandbox, what its modules really export."""

import re
from collections.abc import Mapping
from contextlib import suppress
from functools import cache
from itertools import islice
from pathlib import Path

import msgspec
from msgspec import Struct

from agentcli.apis.guides.advice import Note, notes_on
from agentcli.apis.guides.roles import role_of
from agentcli.base.errors import AgentError, UsageError
from agentcli.check.documents import Document
from agentcli.languages.common.files import source_text
from agentcli.languages.typescript.docs.manual import shipped_with
from agentcli.languages.typescript.libraries import NodeLibraries
from agentcli.languages.typescript.packages import SCRIPTS, TYPINGS, NodePackage, package_name
from agentcli.languages.typescript.running import run_node
from agentcli.registries.spec import Ecosystem, PackageSpec

SECONDS = 20
MAX_FILES = 500  # of an old release
_ALIAS = re.compile(
    r"\s*(?!this|self)[\w.]+\.(?!exports)(\w+) = (?:\w+\.)*(?!null|true|false)([a-z]\w+);?"
)
_WARNING = re.compile(r"""(?i)(?=.*deprecat)[^'"`]*(['"`])(.* .*?)\1""")


class Shape(Struct, frozen=True):
    kind: str  # what `typeof` gives, or `class`
    members: dict[str, str]  # the kind of each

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
        self._prose = cache(self._read_prose)

    def of(self, module: str, user: Document) -> NodePackage | None:
        """Return `None` for the project's own code, and for what is not installed."""
        name, folder = package_name(module), user.path.parent if user.path else Path()
        package = name and (self._overlay.get(name) or NodePackage.installed(name, folder))
        return package if package and "node_modules" in package.folder.parts else None

    def notes_on(self, package: NodePackage, word: str, owner: str) -> list[Note]:
        """If its changelog says nothing, its last major version may have warned in its code."""
        if notes := notes_on(word, owner, self._prose(package), package.origin):
            return notes
        with suppress(AgentError):
            published = self._libraries.published
            for version in published.earlier_versions(package)[:1]:
                old = published.package(PackageSpec(Ecosystem.NPM, package.name, version))
                files = islice(old.files((*SCRIPTS, *TYPINGS)), MAX_FILES)
                texts = {
                    file.relative_to(old.folder).as_posix(): source_text(file) for file in files
                }
                return notes_on(word, "", {it: _warnings(texts[it]) for it in texts}, old.origin)
        return []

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


def _warnings(code: str) -> str:
    """Return only the messages of deprecation and the aliases, each on its line, as list items."""
    return "\n".join(map(_warning, code.split("\n")))


def _warning(line: str) -> str:
    if alias := _ALIAS.fullmatch(line[:200]):
        return f"- `{alias[1]}` was an alias, so use `{alias[2]}` instead." * (alias[1] != alias[2])
    return f"- {found[2]}" if (found := _WARNING.match(line[:500])) else ""
