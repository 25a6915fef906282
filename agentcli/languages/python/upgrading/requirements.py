"""Follows what packages require of each other, as an installer would."""

import ast
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress

from packaging.specifiers import SpecifierSet
from packaging.version import InvalidVersion, Version

from agentcli.apis.archives import NoUsableArchiveError
from agentcli.apis.moves import Move
from agentcli.base.errors import UsageError
from agentcli.base.text import read_utf8
from agentcli.languages.python.libraries import PythonLibraries
from agentcli.languages.python.syntax import dotted, parse
from agentcli.registries import requires_python
from agentcli.registries.checker import PackageChecker
from agentcli.registries.spec import Ecosystem, PackageSpec, parse_requirement

MAX_PACKAGES = 300
SECONDS = 60.0  # for reading one release's metadata
_REQUIRES = re.compile(r"^Requires-Dist: (.+)", re.MULTILINE)


class Requirements:
    def __init__(self, libraries: PythonLibraries, packages: PackageChecker) -> None:
        self._libraries = libraries
        self._packages = packages

    def companions(self, moves: Sequence[Move]) -> list[Move]:
        """Return the installed packages that are too old for these moves, with their own moves."""
        found = list(moves)
        for move in found:
            for spec in (*self._of_release(move.name, move.new), *self._in_the_way_of(move)):
                old = self._installed(spec)
                is_planned = any(other.name == spec.key for other in found)
                if old and not (is_planned or _fits(old, spec)) and len(found) < MAX_PACKAGES:
                    new = self._newest(spec)
                    if new and Version(new) > Version(old):
                        found.append(Move(Ecosystem.PYPI, spec.key, old, new, move.name))
        return found[len(moves) :]

    def to_install(self, specs: Sequence[PackageSpec]) -> list[PackageSpec]:
        """Return the releases that the environment lacks for these, with all that they require."""
        waiting = list(specs)
        chosen: dict[str, str] = {}  # "" for one that is installed
        for spec in waiting:
            if spec.key not in chosen and len(chosen) < MAX_PACKAGES:
                version = "" if _fits(self._installed(spec), spec) else self._newest(spec)
                chosen[spec.key] = version
                waiting += self._of_release(spec.key, version) if version else []
        pins = ((name, version) for name, version in chosen.items() if version)
        return [PackageSpec(Ecosystem.PYPI, name, f"=={version}") for name, version in pins]

    def of(self, name: str, version: str) -> list[PackageSpec]:
        """Return what a release requires. It is read from the environment, if it is there."""
        distribution = self._libraries.distributions.get(name)
        with suppress(UsageError, NoUsableArchiveError):
            if distribution and distribution.version == version:
                return list(self._listed(read_utf8(distribution.info / "METADATA")))
            return self._of_release(name, version)
        return []

    def _in_the_way_of(self, move: Move) -> Iterator[PackageSpec]:
        """Yield a newer version of each installed package that refuses the move."""
        for name, distribution in self._libraries.distributions.items():
            with suppress(UsageError):
                metadata = read_utf8(distribution.info / "METADATA")
                own = (spec for spec in self._listed(metadata, move.name) if spec.key == move.name)
                is_refused = any(
                    _fits(move.old, spec) and not _fits(move.new, spec) for spec in own
                )
                if is_refused and distribution.is_from_index:
                    yield PackageSpec(Ecosystem.PYPI, name, f">{distribution.version}")

    def _of_release(self, name: str, version: str) -> list[PackageSpec]:
        return list(self._listed(self._libraries.history.tree_at(name, version, SECONDS).metadata))

    def _listed(self, metadata: str, mentioning: str = "") -> Iterator[PackageSpec]:
        """Yield the requirements that hold on the project's Python, without those of extras."""
        start, python = mentioning.partition("-")[0], self._libraries.environment.version
        for line in _REQUIRES.findall(metadata):
            if line.lower().startswith(start) and not re.search(r";.*\bextra\b", line):
                with suppress(UsageError):
                    if requires_python.applies((spec := parse_requirement(line)).marker, python):
                        yield spec

    def _installed(self, spec: PackageSpec) -> str:
        distribution = self._libraries.distributions.get(spec.key)
        try:
            return distribution.version if distribution and Version(distribution.version) else ""
        except InvalidVersion:
            return ""

    def _newest(self, spec: PackageSpec) -> str:
        release = self._packages.find(spec).release
        return release.version if release else ""


def setup_requirements(source: str) -> Iterator[PackageSpec]:
    """Yield the requirements that a `setup.py` writes out. The file is not run."""
    tree = parse(source)
    nodes = list(ast.walk(tree)) if isinstance(tree, ast.Module) else []
    keywords = (node for node in nodes if isinstance(node, ast.keyword))
    values = [keyword.value for keyword in keywords if keyword.arg == "install_requires"]
    names = {"install_requires", *filter(None, map(dotted, values))}
    assignments = (node for node in nodes if isinstance(node, ast.Assign))
    values += (node.value for node in assignments if dotted(node.targets[0]) in names)
    for value in (value for value in values if isinstance(value, ast.List | ast.Tuple)):
        for item in (item for item in value.elts if isinstance(item, ast.Constant)):
            with suppress(UsageError):
                yield parse_requirement(str(item.value))


def _fits(version: str, spec: PackageSpec) -> bool:
    return bool(version) and SpecifierSet(spec.constraint).contains(version, prereleases=True)
