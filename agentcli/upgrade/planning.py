"""Decides which packages move, and from which version to which."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import partial

from agentcli.apis.moves import Move
from agentcli.base.errors import AgentError, NotFoundError, ServiceError, UsageError
from agentcli.base.text import MEGABYTE
from agentcli.base.threads import in_parallel
from agentcli.check.packages import PACKAGES_AT_ONCE
from agentcli.languages.protocol import Upgrader
from agentcli.project.project import Project
from agentcli.registries import requires_python
from agentcli.registries.checker import PackageChecker
from agentcli.registries.manifests.declared import pinned
from agentcli.registries.records import Release
from agentcli.registries.spec import PackageSpec
from agentcli.upgrade.pins import ranges

MAX_UNASKED_BYTES = 100 * MEGABYTE
_EXACT = re.compile(r"={0,3}v?(\d[\w.+!-]*)")


@dataclass
class Plan:
    moves: list[Move] = field(default_factory=list)
    current: list[Move] = field(default_factory=list)  # packages that need not move
    left_out: dict[str, str] = field(default_factory=dict)  # why, by package


@dataclass(frozen=True)
class Planner:
    """`starts` are the versions that the user says the project has.

    `pinned_anywhere` gives a package's pins in all of the project's files.
    """

    project: Project
    upgrader: Upgrader
    packages: PackageChecker
    starts: Sequence[PackageSpec]
    pinned_anywhere: Callable[[PackageSpec], list[PackageSpec]]

    def plan(self, targets: Sequence[PackageSpec]) -> Plan:
        """With no targets, move every direct dependency that is outdated."""
        plan, wanted = Plan(), targets or self._direct_dependencies()
        if strays := {start.key for start in self.starts} - {spec.key for spec in wanted}:
            raise UsageError(f"--from names {min(strays)}, which is not upgraded.", "Name it too.")
        unique = {spec.key: spec for spec in wanted}
        jobs = [partial(self._move_or_error, spec, bool(targets)) for spec in unique.values()]
        for name, move in zip(unique, in_parallel(jobs, PACKAGES_AT_ONCE), strict=True):
            if isinstance(move, Move):
                (plan.current if move.old == move.new else plan.moves).append(move)
            elif targets:
                raise move
            else:
                plan.left_out[name] = str(move)
        plan.moves += self.upgrader.companions(plan.moves)
        return plan

    def _direct_dependencies(self) -> list[PackageSpec]:
        if not (declared := self.upgrader.dependencies()):
            raise UsageError(
                f"No manifest in {self.project.root} lists any dependencies.",
                "Name the package, as in `agent upgrade pandas`.",
            )
        return [PackageSpec(spec.ecosystem, spec.name) for spec in declared]

    def _move_or_error(self, target: PackageSpec, is_named: bool) -> Move | AgentError:
        try:
            return self._move(target, is_named)
        except AgentError as error:
            return error

    def _move(self, target: PackageSpec, is_named: bool) -> Move:
        installed = self.upgrader.installed_version(target.key)
        start = next((spec for spec in self.starts if spec.key == target.key), None)
        if target.key == target.ecosystem.runtime.lower():  # No registry has it.
            if not (new := _exact(target)):
                raise UsageError(f"Which {target.name}?", f"Write {target.name}==VERSION.")
            return Move(target.ecosystem, target.key, _exact(start) if start else installed, new)
        release = self._release(target)
        old = self._release(start).version if start else self._present(target, installed, release)
        if is_named and not start and old in ("", release.version):
            old = self._left_behind(target, release) or old
        if not old:
            raise UsageError(
                f"The project has no version of {target.name}: it is neither pinned nor installed.",
                f"Give one with --from {target.name}==VERSION.",
            )
        if not is_named and old != release.version and release.size > MAX_UNASKED_BYTES:
            hint = f"Run `agent upgrade {target.name}`."
            raise ServiceError(f"{target.name} is too large to fetch unasked.", hint)
        return Move(target.ecosystem, target.key, old, release.version)

    def _present(self, target: PackageSpec, installed: str, new: Release) -> str:
        """Return the locked, pinned or installed version, or else the newest that is allowed."""
        bare = PackageSpec(target.ecosystem, target.name)
        declared = [pinned(self.project, bare), *self.upgrader.dependencies()]
        listed = [spec for spec in declared if spec.key == target.key and spec.constraint]
        listed = [spec for spec in listed if self._applies(spec)]
        if exact := next(filter(_exact, listed), None):
            version = self._release(exact).version
            # After `--fix`, the pin is ahead of the environment, and work may be left.
            return installed or version if version == new.version else version
        return installed or (self._release(listed[0]).version if listed else "")

    def _left_behind(self, target: PackageSpec, new: Release) -> str:
        """Return the version of a pin in a further file, which the new one does not satisfy."""
        pins = self.pinned_anywhere(target)
        move = Move(target.ecosystem, target.key, "0", new.version)
        for spec in pins:
            wanted = spec.whole_constraint
            if not (
                ranges.admits(wanted, new.version, spec.ecosystem) or ranges.is_ahead(wanted, move)
            ):
                return self._release(spec).version
        return new.version if pins else ""

    def _applies(self, spec: PackageSpec) -> bool:
        python = self.project.environments.python if spec.marker else None
        return requires_python.applies(spec.marker, python.version if python else None)

    def _release(self, spec: PackageSpec) -> Release:
        found = self.packages.find(spec)
        if not found.release:
            latest = found.package and f"The latest is {found.package.latest}."
            cause = f"There is no {spec} on {found.index.label(spec.ecosystem)}."
            raise NotFoundError(cause, latest or "Check the name.")
        return found.release


def _exact(spec: PackageSpec) -> str:
    """Return the one version that a spec allows, or ""."""
    return found[1] if (found := _EXACT.fullmatch(spec.constraint)) else ""
