"""Judges the modules that a script imports."""

from collections.abc import Iterator
from contextlib import suppress
from difflib import get_close_matches
from functools import cached_property
from pathlib import Path

from agentcli.base.errors import UsageError
from agentcli.check.findings import Finding
from agentcli.check.packages import check_packages
from agentcli.check.references import Reference, Report
from agentcli.languages.typescript.check.aliases import Aliases
from agentcli.languages.typescript.check.unit import Unit
from agentcli.languages.typescript.compiler.program import Symbol
from agentcli.languages.typescript.libraries import NodeLibraries
from agentcli.languages.typescript.packages import NodePackage, package_name, typings_name
from agentcli.languages.typescript.script import Import
from agentcli.registries.checker import PackageChecker
from agentcli.registries.manifests.workspaces import npm_member_names
from agentcli.registries.spec import Ecosystem, PackageSpec
from agentcli.registries.stdlib import is_built_in

_OWN_SUFFIXES = (".js", ".jsx", ".ts", ".tsx", ".vue")
ALIAS = "It is an alias in the settings of a build tool."


class ImportJudge:
    def __init__(self, unit: Unit, libraries: NodeLibraries, packages: PackageChecker) -> None:
        self._unit = unit
        self._libraries = libraries
        self._packages = packages
        self._path = unit.script.document.name

    def references(self, source: Import, symbol: Symbol | None) -> Iterator[Reference]:
        """`symbol` is the module, if the compiler has types for it."""
        name, span = package_name(source.module), self._unit.script.span_of(source.node)
        with suppress(UsageError):  # It is a path or an alias.
            spec, package = PackageSpec(Ecosystem.NPM, name), self._unit.package(name)
            if package and package.label:  # It was fetched, so it may be one to warn of.
                yield from self._verdict(source, spec)
            if symbol:
                if library := self._unit.library_of(symbol.file):
                    yield Reference(self._path, span, source.module, "ok", library.origin)
            elif is_built_in(spec, (0, 0)):
                yield self._unknown(source, "Install @types/node to check Node's own modules.")
            elif source.module in self._aliases:
                yield self._unknown(source, ALIAS)
            elif package:
                yield self._untyped(source, package)
            elif name in self._libraries.declared:
                yield self._unknown(source, "It is not installed. Run your package manager.")
            elif self._is_only_for_types(source):
                yield self._unknown(source, "Its types were not found.")
            elif not self._is_own(name):
                verdicts = self._verdict(source, spec)
                yield from verdicts
                if not Report(verdicts).errors:
                    yield self._unknown(source, "It is not installed.")

    def is_shadowed(self, module: str) -> bool:
        """Return whether an alias hides a module that is no dependency, such as `constants`."""
        return package_name(module) not in self._libraries.declared and module in self._aliases

    def _untyped(self, source: Import, package: NodePackage) -> Reference:
        span = self._unit.script.span_of(source.node)
        is_built = "node_modules" in package.folder.parts  # A workspace's package may not be yet.
        if package.has_module(source.module) or not is_built:
            if not source.bindings:
                return Reference(self._path, span, source.module, "ok", package.origin)
            return self._unknown(source, f"It has no types. Install {typings_name(package.name)}.")
        if self._unit.script.is_guarded(source.node):
            return self._unknown(source, "It is missing, but the code is ready for that.")
        similar = get_close_matches(source.module, package.entry_points, 3, 0.8)
        message = f"{package.origin} has no module {source.module}."
        finding = Finding(
            self._path, span, source.module, "missing-module", "error", message, tuple(similar)
        )
        return Reference.of(finding, package.origin)

    def _verdict(self, source: Import, spec: PackageSpec) -> list[Reference]:
        script = self._unit.script
        if script.is_guarded(source.node):
            return []
        named = [(script.span_of(source.node).line, spec)]
        return check_packages(self._packages, script.document, named, is_install=False)

    def _is_only_for_types(self, source: Import) -> bool:
        """Such an import never runs, and in a project it may well be a build tool's alias."""
        script = self._unit.script
        is_for_types = script.written(source.node.parent).startswith(
            ("import type ", "export type ")
        )
        return is_for_types and script.document.format == "source"

    @cached_property
    def _homes(self) -> list[Path]:
        """Return the folders of the project that hold the script."""
        root = self._libraries.project.root
        return [each for each in self._unit.file.parents if each.is_relative_to(root)]

    @cached_property
    def _aliases(self) -> Aliases:
        return Aliases(self._homes, self._libraries.project.files)

    def _is_own(self, name: str) -> bool:
        """Return whether a bundler may find the name in the project, so it stays private."""
        homes = self._homes
        first = name.lstrip("@").partition("/")[0]
        return any(name in npm_member_names(home) for home in homes) or any(
            (home / folder / first).is_dir()
            or any((home / folder / f"{first}{suffix}").exists() for suffix in _OWN_SUFFIXES)
            or name in (*(own := NodePackage("", home)).dependencies, own.manifest.get("name"))
            for home in homes
            for folder in (".", "src")
        )

    def _unknown(self, source: Import, reason: str) -> Reference:
        span = self._unit.script.span_of(source.node)
        return Reference(self._path, span, source.module, "unknown", reason=reason)
