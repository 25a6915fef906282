"""A script that lists its own requirements, as PEP 723 describes, runs with those and no others."""

import re
import tomllib
from collections.abc import Container, Iterator
from dataclasses import dataclass, field

import msgspec
from packaging.specifiers import SpecifierSet
from packaging.version import Version

from agentcli.apis.archives import NoUsableArchiveError
from agentcli.base.errors import AgentError, ServiceError, UsageError
from agentcli.check.documents import Document
from agentcli.check.packages import MAX_PACKAGES, TOO_MANY_PACKAGES, check_packages
from agentcli.check.references import Reference
from agentcli.check.spans import Span
from agentcli.languages.python.check.absent import MAX_UNASKED_WHEEL_BYTES
from agentcli.languages.python.libraries import PythonLibraries
from agentcli.languages.python.package import PythonPackage
from agentcli.project.environments.distributions import normalise
from agentcli.registries import requires_python
from agentcli.registries.checker import PackageChecker
from agentcli.registries.spec import Ecosystem, PackageSpec, parse_requirement
from agentcli.registries.stdlib import PYTHON_MINORS

_START, _END = "# /// script", "# ///"
_FROM_ELSEWHERE = "The script takes it from a folder, a URL or an index of its own."


class _Uv(msgspec.Struct, rename="kebab"):
    sources: dict[str, object] = {}
    index: list[object] = []
    index_url: str = ""
    extra_index_url: list[str] = []


class _Tools(msgspec.Struct):
    uv: _Uv = msgspec.field(default_factory=_Uv)


class _Metadata(msgspec.Struct, rename="kebab"):
    dependencies: list[str] = []
    requires_python: str = ""
    tool: _Tools = msgspec.field(default_factory=_Tools)


@dataclass
class ScriptEnvironment:
    """What a script runs with. `references` tell what is wrong with its list."""

    libraries: PythonLibraries
    packages: list[PythonPackage] = field(default_factory=list)
    unreadable: dict[str, str] = field(default_factory=dict)  # why, by normalised name
    references: list[Reference] = field(default_factory=list)


class ScriptReader:
    def __init__(self, document: Document, registry: PackageChecker) -> None:
        self._document = document
        self._registry = registry
        self._block = dict(_block_of(document.lines))  # its lines of TOML, by number

    def environment(
        self, libraries: PythonLibraries, overruled: Container[str]
    ) -> ScriptEnvironment | None:
        """Return `None` if the file has no block. The user has chosen the `overruled` packages."""
        if not self._block:
            return None
        try:
            metadata = msgspec.convert(tomllib.loads("\n".join(self._block.values())), _Metadata)
        except (ValueError, RecursionError) as error:
            reason = f"Its `{_START}` block cannot be read: {error}."
            return ScriptEnvironment(libraries, references=[self._failed("", reason)])
        version = _python_for(metadata.requires_python, libraries.environment.version)
        found = ScriptEnvironment(libraries.on_python(version))
        if len(metadata.dependencies) > MAX_PACKAGES:
            found.references.append(self._failed("", TOO_MANY_PACKAGES))
        for text in metadata.dependencies[:MAX_PACKAGES]:
            name = normalise(re.split(r"[^\w.-]", text.strip())[0])
            if name not in overruled:
                self._add(text, name, metadata.tool.uv, found)
        return found

    def _add(self, text: str, name: str, uv: _Uv, found: ScriptEnvironment) -> None:
        has_index = bool(uv.index or uv.index_url or uv.extra_index_url)
        if has_index or "@" in text or name in map(normalise, uv.sources):
            found.unreadable[name] = _FROM_ELSEWHERE
            return
        try:
            spec = parse_requirement(text)
            if not requires_python.applies(spec.marker, found.libraries.environment.version):
                return
            if package := self._newest(spec, found.libraries):
                found.packages.append(package)
                return
            named = [(self._line_of(text), spec)]
            found.references += check_packages(self._registry, self._document, named, False)
            found.unreadable[name] = "No release fits the script's requirement."
        except NoUsableArchiveError as error:
            found.unreadable[name] = error.message
        except (ServiceError, UsageError) as error:
            found.unreadable[name] = error.message
            found.references.append(self._failed(text, str(error)))

    def _newest(self, spec: PackageSpec, libraries: PythonLibraries) -> PythonPackage | None:
        """Return the release that a runner would install, or else an installed one that fits."""
        installed = libraries.installed_package(spec.key)
        if installed and not SpecifierSet(spec.constraint).contains(installed.version, True):
            installed = None
        try:
            release = self._registry.find(spec).release
            if not release or (
                installed and Version(installed.version) >= Version(release.version)
            ):
                return installed
            exact = PackageSpec(Ecosystem.PYPI, spec.name, f"=={release.version}")
            return libraries.from_wheel(exact, MAX_UNASKED_WHEEL_BYTES)
        except AgentError:
            if installed:
                return installed
            raise

    def _line_of(self, text: str) -> int:
        lines = (number for number, line in self._block.items() if text in line)
        return next(lines, min(self._block))

    def _failed(self, text: str, reason: str) -> Reference:
        path, line = self._document.name, self._line_of(text)
        return Reference.failed(path, text or path, reason, Span(line, 0, line, 0))


def _block_of(lines: list[str]) -> Iterator[tuple[int, str]]:
    """Yield the number and the content of each line of the block, if it is closed."""
    stripped = [line.rstrip() for line in lines]
    start = end = stripped.index(_START) + 1 if _START in stripped else len(lines)
    for index in range(start, len(lines)):
        if not f"{stripped[index]} ".startswith("# "):
            break
        end = index if stripped[index] == _END else end
    return ((index + 1, stripped[index][2:]) for index in range(start, end))


def _python_for(requirement: str, own: tuple[int, int]) -> tuple[int, int]:
    """Return the version nearest to the environment's that the script allows."""
    versions = [own, *((3, minor) for minor in PYTHON_MINORS)]
    allowed = (version for version in versions if requires_python.allows(requirement, version))
    return min(allowed, key=lambda version: abs(version[1] - own[1]), default=own)
