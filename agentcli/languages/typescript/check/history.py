"""Says when a name left a package, by compiling the same script against its older releases."""

import time
from contextlib import suppress
from dataclasses import dataclass, replace

from agentcli.base.errors import AgentError
from agentcli.languages.typescript.check.unit import Unit
from agentcli.languages.typescript.compiler.program import Program
from agentcli.languages.typescript.libraries import NodeLibraries
from agentcli.languages.typescript.packages import NodePackage
from agentcli.registries.spec import Ecosystem, PackageSpec

MAX_SECONDS = 15  # in one check
MAX_RELEASES = 3


@dataclass(frozen=True)
class Removal:
    unit: Unit  # the script, with the last release that had the name
    version: str
    advice: str


class History:
    def __init__(self, libraries: NodeLibraries) -> None:
        self._libraries = libraries
        self._seconds_left: float = MAX_SECONDS
        self._units: dict[tuple[Unit, str, str], Unit] = {}

    def removal(self, unit: Unit, package: NodePackage, position: int) -> Removal | None:
        """Return `None` if no recent release had the name, or if that cannot be found out."""
        if self._seconds_left <= 0 or package.name.startswith("@types/"):
            return None
        start = time.monotonic()
        try:
            with suppress(AgentError):
                for version in self._libraries.published.earlier_versions(package)[:MAX_RELEASES]:
                    old = self._with(unit, package.name, version)
                    if _has(old, position):
                        return Removal(old, version, _advice(old, position))
            return None
        finally:
            self._seconds_left -= time.monotonic() - start

    def _with(self, unit: Unit, name: str, version: str) -> Unit:
        if (key := (unit, name, version)) not in self._units:
            spec = PackageSpec(Ecosystem.NPM, name, version)
            overlay = unit.overlay | self._libraries.published.overlay(spec)
            texts, links = (
                {unit.file: unit.text_of(unit.script)},
                overlay.links_from({unit.file.parent}),
            )
            program = Program(self._libraries.server(), texts, [], unit.config.options, links)
            self._units[key] = replace(unit, program=program, overlay=overlay)
        return self._units[key]


def _has(unit: Unit, position: int) -> bool:
    """No error is not enough, since a value without types has every name."""
    node = unit.script.at(position)
    if position in unit.absences or not node:
        return False
    if node.parent and node.parent.type in ("pair", "jsx_attribute", "object"):
        return unit.script.written(node) in unit.program.choices_at(unit.file, position)
    symbol = unit.program.symbols_at(unit.file, [position])[0]
    is_declared = symbol and symbol.name == unit.script.written(node)  # not by an index signature
    return bool(symbol and is_declared and unit.library_of(unit.program.target_of(symbol).file))


def _advice(unit: Unit, position: int) -> str:
    if position in unit.deprecations:
        return unit.deprecations[position][1]
    name = unit.script.written(unit.script.at(position))
    symbol = unit.program.choices_at(unit.file, position).get(name)
    return dict(unit.program.tags_of(symbol)).get("deprecated", "") if symbol else ""
