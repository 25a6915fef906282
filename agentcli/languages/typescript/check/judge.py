"""Turns what the compiler says of a script into references. Other type errors are dropped."""

from __future__ import annotations

import re
from collections.abc import Iterator
from difflib import get_close_matches
from typing import TYPE_CHECKING

from agentcli.base.text import one_line
from agentcli.check.findings import Finding
from agentcli.check.fix import Fix, Safety
from agentcli.check.references import Reference
from agentcli.languages.typescript.check.commonjs import beyond_node, called_modules
from agentcli.languages.typescript.check.fixes import advised_name, fits, moving, renaming
from agentcli.languages.typescript.check.history import History, Removal
from agentcli.languages.typescript.check.imports import ALIAS, ImportJudge
from agentcli.languages.typescript.check.proofs import proof_of
from agentcli.languages.typescript.check.unit import Absence, Unit
from agentcli.languages.typescript.compiler.program import Symbol
from agentcli.languages.typescript.libraries import NodeLibraries
from agentcli.languages.typescript.packages import NodePackage, package_name
from agentcli.languages.typescript.script import Import
from agentcli.registries.checker import PackageChecker

if TYPE_CHECKING:
    from tree_sitter import Node

MAX_ENTRY_POINTS = 30  # that are searched for a name that has moved
MAX_FULLY_COUNTED = 20  # files
MAX_SHOWN_CHOICES = 25
_IS_OLD = re.compile(r"/(?:v\d|legacy|compat|internal)")
_SAYS_SAME = re.compile(r"\brenamed\b|\balias\b", re.IGNORECASE)


class Judge:
    def __init__(
        self, unit: Unit, libraries: NodeLibraries, packages: PackageChecker, history: History
    ) -> None:
        self._unit, self._script = unit, unit.script
        self._libraries = libraries
        self._imports = ImportJudge(unit, libraries, packages)
        self._history = history
        self._path = unit.script.document.name
        self._taken: dict[int, tuple[Import, NodePackage]] = {}  # imported names, by position

    def references(self) -> list[Reference]:
        unit = self._unit
        found = list(self._modules())
        judged = {each.span: each for each in self._present()}
        if faults := unit.program.diagnostics(unit.file, "Syntactic"):
            reason = f"It does not parse, so only its imports are checked. {faults[0].text}"
            span = self._script.span(faults[0].pos, faults[0].pos)
            is_file = self._script.document.format == "source"  # A page may hold a mere sketch.
            found.append(
                Reference(self._path, span, self._path, "unknown", "", reason, has_failed=is_file)
            )
        judged |= {each.span: each for each in (*self._deprecated(), *beyond_node(unit))}
        judged |= {each.span: each for each in called_modules(unit)}
        for position, absence in unit.absences.items():
            if (position in self._taken or not faults) and (reference := self._absent(absence)):
                judged[reference.span] = reference
        return [*found, *judged.values()]

    def _modules(self) -> Iterator[Reference]:
        unit, sources = self._unit, self._script.imports
        symbols = unit.program.symbols_at(unit.file, [each.node.start_byte for each in sources])
        for source, symbol in zip(sources, symbols, strict=True):
            yield from self._imports.references(source, symbol)
            name = package_name(source.module)
            # A workspace's package is linked from outside `node_modules`.
            if symbol and name and (library := unit.library_of(symbol.file) or unit.package(name)):
                for node in filter(None, [*source.names, source.default]):
                    self._taken[node.start_byte] = source, library

    def _present(self) -> Iterator[Reference]:
        unit, script = self._unit, self._script
        for position, (source, library) in self._taken.items():
            if (node := script.at(position)) and node != source.default:
                yield self._ok(node, library)
        # Errors come from diagnostics. This only counts what is right, and costs more than they do.
        is_large = unit.program.size > MAX_FULLY_COUNTED
        members = list(filter(script.full_name, script.members)) if is_large else script.members
        symbols = unit.program.symbols_at(unit.file, [node.start_byte for node in members])
        for node, symbol in zip(members, symbols, strict=True):
            if symbol and (owner := unit.library_of(symbol.file)):
                yield self._ok(node, owner)

    def _ok(self, node: Node, library: NodePackage) -> Reference:
        span = self._script.span_of(node)
        return Reference(self._path, span, self._name(node, library.name), "ok", library.origin)

    def _deprecated(self) -> Iterator[Reference]:
        unit, script = self._unit, self._script
        imported = {script.written(script.at(at)) for at in self._taken if at in unit.deprecations}
        for position, (file, advice) in unit.deprecations.items():
            node, library = script.at(position), unit.library_of(file)
            is_use_of_import = script.written(node) in imported
            if node and library and (position in self._taken or not is_use_of_import):
                name = self._name(node, library.name)
                message = f"{name} is deprecated in {library.origin}. {one_line(advice, 300)}"
                is_own_name = node.type != "identifier" or position in self._taken
                choices = unit.program.choices_at(unit.file, position) if is_own_name else {}
                fix = self._advised(node, Removal(unit, "", advice), choices)
                span = script.span_of(node)
                finding = Finding(
                    self._path, span, name, "deprecated", "warning", message.strip(), fix=fix
                )
                yield Reference.of(finding, library.origin)

    def _absent(self, absence: Absence) -> Reference | None:
        unit, script, position = self._unit, self._script, absence.position
        source, library = self._taken.get(position, (None, None))
        node = script.at(position)
        is_own_import = (
            node and node.parent and node.parent.type.endswith(("_specifier", "_clause"))
        )
        if not node or "identifier" not in node.type or (is_own_import and not source):
            return None
        if absence.owner == "ImportMeta":  # A bundler adds to it.
            return None
        is_loose = not (script.is_typed or source) and absence.kind == "member"
        if is_loose and not (script.is_called(node) or script.full_name(node)):
            return None  # In JavaScript, data gets onto objects in ways that no types show.
        choices = unit.program.choices_at(unit.file, position)
        module = script.bindings.get(script.written(node.prev_named_sibling), "")
        name = package_name(module.partition(".")[0]) if absence.kind == "member" else ""
        direct = unit.package(name) if name else None  # A function has no members to go by.
        if not (library := library or unit.owner_of(choices.values()) or direct):
            return None
        name, span = self._name(node, absence.owner or library.name), script.span_of(node)
        if self._imports.is_shadowed(source.module if source else module):
            return Reference(self._path, span, name, "unknown", reason=ALIAS)
        if source and node == source.default:
            message = f"{source.module} has no default export in {library.origin}."
            help = "Import the names that you need, in braces."
            finding = Finding(self._path, span, name, "missing-name", "error", message, help=help)
            return Reference.of(finding, library.origin)
        absence = Absence(position, "export", "") if source else absence
        proof = proof_of(absence, node, library, unit, self._libraries)
        if proof == "unknown":
            reason = "Its types lack it, but it may be there when the code runs."
            return Reference(self._path, span, name, "unknown", reason=reason)
        return Reference.of(
            self._finding(absence, node, library, choices, proof == "error"), library.origin
        )

    def _finding(
        self,
        absence: Absence,
        node: Node,
        library: NodePackage,
        choices: dict[str, Symbol],
        is_proven: bool,
    ) -> Finding:
        script, word = self._script, self._script.written(node)
        name = self._name(node, absence.owner or library.name)
        removal = (
            self._history.removal(self._unit, library, absence.position) if is_proven else None
        )
        where = library.origin if is_proven else f"the types of {library.origin}"
        message = f"{name} is not {'an option ' * (absence.kind == 'key')}in {where}"
        message += f": it left after {removal.version}." if removal else "."
        if removal and removal.advice:
            message += f' That release said: "{one_line(removal.advice, 300)}"'
        own = [key for key, symbol in choices.items() if self._unit.library_of(symbol.file)]
        similar = get_close_matches(word, own or choices, 3, 0.7)
        fix = (self._advised(node, removal, choices) if removal else None) or self._moved(
            node, removal
        )
        if slips := [key for key in choices if not fix and key.lower() == word.lower()]:
            fix = renaming(script, node, slips[0], "guess")
        return Finding(
            self._path,
            script.span_of(node),
            name,
            "unknown-keyword" if absence.kind == "key" else "missing-name",
            "error" if is_proven else "warning",
            f"{message} {fix.message}" if fix and not slips else message,
            tuple(slips[:1] or ([] if fix else similar)),
            fix,
            f"It has: {', '.join(own)}." if 0 < len(own) <= MAX_SHOWN_CHOICES else "",
            tuple(own),
        )

    def _advised(self, node: Node, old: Removal, choices: dict[str, Symbol]) -> Fix | None:
        if not (new := advised_name(old.advice, self._script.written(node), choices)):
            return None
        if _SAYS_SAME.search(old.advice):
            return renaming(self._script, node, new, "safe")
        if fits(old.unit, node.start_byte, new):
            return renaming(self._script, node, new, "unsafe")
        # Code that is only deprecated works, and a guess would break it.
        return None if old.unit is self._unit else renaming(self._script, node, new, "guess")

    def _moved(self, node: Node, removal: Removal | None) -> Fix | None:
        """Look for an imported name in the package's other modules."""
        if node.start_byte not in self._taken:
            return None
        source, library = self._taken[node.start_byte]
        others = [name for name in library.entry_points if not _IS_OLD.search(name)]
        others = [name for name in others if name != source.module][:MAX_ENTRY_POINTS]
        if not others:
            return None
        program, modules = self._libraries.modules(others, self._unit.overlay)
        homes = [
            name
            for name, module in zip(others, modules, strict=True)
            if module and self._script.written(node) in program.members_of(module)
        ]
        advised = [home for home in homes if removal and home in removal.advice]
        has_left_for_it = removal and len(homes) == 1
        safety: Safety = "safe" if advised else "unsafe" if has_left_for_it else "guess"
        homes = advised or homes
        return moving(self._script, source, node, homes[0], safety) if homes else None

    def _name(self, node: Node, owner: str) -> str:
        word = self._script.written(node)
        if taken := self._taken.get(node.start_byte):
            return f"{taken[0].module}.{'default' if node == taken[0].default else word}"
        is_member = node.parent and node.parent.end_byte == node.end_byte
        full = self._script.full_name(node) if is_member else ""
        return full or f"{owner.removeprefix('@types/')}.{word}"
