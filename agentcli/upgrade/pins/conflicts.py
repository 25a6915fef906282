"""Finds the requirements that a move cannot be installed with."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cache, partial

from agentcli.apis.moves import Move
from agentcli.base.errors import NotFoundError, ServiceError, UsageError
from agentcli.base.threads import in_parallel
from agentcli.check.findings import Finding
from agentcli.check.packages import PACKAGES_AT_ONCE
from agentcli.check.references import Reference
from agentcli.check.spans import Span
from agentcli.languages.protocol import Upgrader
from agentcli.project.project import Project
from agentcli.registries.checker import PackageChecker
from agentcli.registries.manifests.read import read_manifest
from agentcli.registries.spec import Ecosystem, PackageSpec
from agentcli.upgrade.pins import ranges
from agentcli.upgrade.pins.manifests import Manifest
from agentcli.upgrade.pins.moving import Pins


@dataclass(frozen=True)
class _Wanted:
    """A package that the project asks for, or that one of those needs."""

    spec: PackageSpec
    path: str
    line: int
    is_declared: bool = True


class Conflicts:
    """Unless `may_fetch`, only the packages that move or are installed are asked what they need."""

    def __init__(
        self,
        project: Project,
        pins: Pins,
        upgrader: Upgrader,
        packages: PackageChecker,
        may_fetch: bool,
    ) -> None:
        self._project, self._pins = project, pins
        self._upgrader = upgrader
        self._may_fetch = may_fetch
        self._find = cache(packages.find)
        self._needs = cache(upgrader.requirements)
        self._declared = cache(self._read)

    def of(self, moves: Sequence[Move]) -> list[Reference]:
        """Return what stands in the way, if these packages move and all others stay."""
        moving = {move.name: move for move in moves if not move.is_of_runtime}
        found: list[Reference] = []
        for move in moving.values():
            found += self._excluded(move)
            for wanted in self._beside(move, moving, found):
                try:
                    found += self._between(move, wanted, moving)
                except ServiceError as error:
                    found.append(_unknown(wanted, error))
        return list(dict.fromkeys(found))

    def _excluded(self, move: Move) -> Iterator[Reference]:
        for pin in self._pins.by_name[move.name]:
            new = pin.range and ranges.moved(pin.range, move, is_needed=False)
            if not (
                ranges.admits(new, move.new, move.ecosystem) or self._pins.why_apart(pin, move)
            ):
                message = f"{move.name}{pin.range} rules out {move.new}. Name another version."
                yield _conflict(move, pin.manifest.name, pin.line, message)

    def _between(self, move: Move, wanted: _Wanted, moving: dict[str, Move]) -> Iterator[Reference]:
        spec, place = wanted.spec, (wanted.path, wanted.line)
        both = f"Try `agent upgrade {move.name} {spec.name}`."
        version, needs = self._release(spec, moving)
        for need in (need for need in needs if need.key == move.name):
            if not ranges.admits(need.constraint, move.new, move.ecosystem):
                advice = f"Name a version of {move.name} that fits." if spec.key in moving else both
                message = f"{spec.name} {version} needs {need}, so not {move.new}. {advice}"
                yield _conflict(move, *place, message)
        for need in self._release(move.at(move.new), moving)[1] if wanted.is_declared else ():
            if need.key == spec.key and not self._overlaps(need, spec, moving):
                message = f"{move.name} {move.new} needs {need}, which {spec} rules out. {both}"
                yield _conflict(move, *place, message)

    def _overlaps(self, need: PackageSpec, spec: PackageSpec, moving: dict[str, Move]) -> bool:
        def fits(version: str) -> bool:
            wanted = (need.constraint, spec.whole_constraint)
            return all(ranges.admits(each, version, spec.ecosystem) for each in wanted)

        installed = self._upgrader.installed_version(spec.key)
        if spec.key in moving or not spec.constraint or (installed and fits(installed)):
            return True  # One that moves is judged in its own turn.
        package = self._find(PackageSpec(spec.ecosystem, spec.name)).package
        return not package or any(fits(release.version) for release in package.releases)

    def _release(self, spec: PackageSpec, moving: dict[str, Move]) -> tuple[str, list[PackageSpec]]:
        """Return the version that the project would have of a package, and what that needs."""
        if move := moving.get(spec.key):
            spec = move.at(move.new)
        installed = self._upgrader.installed_version(spec.key)
        if installed and ranges.admits(spec.whole_constraint, installed, spec.ecosystem):
            return installed, self._needs(spec.key, installed)
        with suppress(NotFoundError, UsageError):
            if (move or self._may_fetch) and (release := self._find(spec).release):
                return release.version, self._needs(spec.key, release.version)
        return "", []

    def _prefetch(self, spec: PackageSpec, moving: dict[str, Move]) -> None:
        with suppress(ServiceError):
            self._release(spec, moving)

    def _beside(
        self, move: Move, moving: dict[str, Move], failures: list[Reference]
    ) -> list[_Wanted]:
        """Return the packages that are installed together with a moved one."""
        pins, root = self._pins, self._project.root
        own = [pin.manifest for pin in pins.by_name[move.name] if not pins.why_apart(pin, move)]
        homes = {home for manifest in own for home in manifest.homes} or {
            root,
            self._project.folder,
        }
        used = [it for it in pins.manifests if it.homes & homes and not pins.why_unused(it)]
        found = [each for it in used for each in self._declared(it.name, move.ecosystem)]
        path, line = (own[0].name, 1) if own else ("", 1)
        named = (each for each in moving.values() if not each.needed_by)
        listed = {each.spec.key for each in found}
        found += (_Wanted(it.at(it.new), path, line) for it in named if it.name not in listed)
        limited = {each.spec.key for each in found if each.spec.constraint}
        found = [each for each in found if each.spec.constraint or each.spec.key not in limited]
        seen = {each.spec.key for each in found}
        first = {each.spec.key: each.spec for each in found}.values()
        list(in_parallel([partial(self._prefetch, it, moving) for it in first], PACKAGES_AT_ONCE))
        for wanted in found:
            try:
                needs = self._release(wanted.spec, moving)[1]
            except ServiceError as error:
                failures.append(_unknown(wanted, error))
                continue
            for need in needs:
                if need.key not in seen and self._upgrader.installed_version(need.key):
                    seen.add(need.key)
                    found.append(_Wanted(need, wanted.path, wanted.line, is_declared=False))
        return [each for each in found if each.spec.key != move.name]

    def _read(self, name: str, ecosystem: Ecosystem) -> list[_Wanted]:
        """Return what a manifest asks for. Names with no version come from its usual reader."""
        manifest = next(each for each in self._pins.manifests if each.name == name)
        listed = self._listed(manifest)
        found = [_Wanted(PackageSpec(ecosystem, key), name, 1) for key in listed]
        pins = (pin for pins in self._pins.by_name.values() for pin in pins)
        for pin in pins if manifest.kind != "commands" else ():
            is_package = pin.name in listed or manifest.kind not in ("toml", "json", "yaml")
            if pin.manifest is manifest and is_package and pin.range and not pin.why_apart:
                with suppress(UsageError):
                    found.append(_Wanted(pin.spec(ecosystem), name, pin.line))
        return found

    def _listed(self, manifest: Manifest) -> list[str]:
        with suppress(UsageError):
            if manifest.kind in ("requirements", "toml", "ini", "json", "yaml"):
                specs = read_manifest(manifest.path, self._project.files).wanted
                return [spec.key for spec in specs if not spec.marker]
        return []


def _conflict(move: Move, path: str, line: int, message: str) -> Reference:
    finding = Finding(path, Span(line, 0, line, 0), move.name, "package-conflict", "error", message)
    return Reference.of(finding, f"{move.name} {move.new}")


def _unknown(wanted: _Wanted, error: ServiceError) -> Reference:
    span = Span(wanted.line, 0, wanted.line, 0)
    return Reference.failed(wanted.path, f"what {wanted.spec.name} needs", str(error), span)
