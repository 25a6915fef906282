"""Follows a dotted name through a package's exports, with the compiler."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

from agentcli.apis.entry import Entry
from agentcli.base.paths import file_stamp
from agentcli.base.text import one_line
from agentcli.languages.common.files import source_text
from agentcli.languages.typescript.compiler.program import Symbol
from agentcli.languages.typescript.docs.declarations import Declaration, declarations
from agentcli.languages.typescript.libraries import NodeLibraries
from agentcli.languages.typescript.packages import NodePackage, package_name
from agentcli.languages.typescript.published import Overlay

MAX_OVERLOADS = 6


@dataclass(frozen=True)
class Lookup:
    """How far a name leads. If a part is `missing`, `symbol` is what lacks it."""

    module: str
    path: tuple[str, ...]
    symbol: Symbol
    missing: str = ""

    @property
    def name(self) -> str:
        return ".".join([self.module, *self.path, *filter(None, [self.missing])])


class Names:
    def __init__(self, libraries: NodeLibraries, overlay: Overlay, modules: Sequence[str]) -> None:
        self._libraries = libraries
        self._overlay = overlay
        self._program, symbols = libraries.modules(modules, overlay)
        self._modules = {name: it for name, it in zip(modules, symbols, strict=True) if it}

    def find(self, path: Sequence[str]) -> Iterator[Lookup]:
        """Yield what the path leads to in each module that has types."""
        for module, symbol in self._modules.items():
            for depth, part in enumerate(path):
                if not (member := self.members(symbol).get(part)):
                    yield Lookup(module, tuple(path[:depth]), symbol, part)
                    break
                symbol = member
            else:
                yield Lookup(module, tuple(path), symbol)

    def members(self, symbol: Symbol) -> dict[str, Symbol]:
        """People write a default export's members as the module's own."""
        own = self._program.members_of(symbol)
        return (self._program.members_of(own["default"]) if "default" in own else {}) | own

    def exports_of(self, module: str) -> dict[tuple[str, str], str]:
        """Return each export's public name, by the file and the name of its declaration."""
        members = self.members(self._modules[module]) if module in self._modules else {}
        targets = ((name, self._program.target_of(each)) for name, each in members.items())
        return {(it.file, it.name): name for name, it in targets if NodePackage.holding(it.file)}

    def files_behind(self, exports: dict[tuple[str, str], str]) -> list[Path]:
        """Return the files that the module reaches, in the packages that declare its exports."""
        owners = {NodePackage.holding(file) for file, _ in exports}
        owners = {owner for owner in owners if owner and owner.name != "@types/node"}
        return [Path(file) for file in self._program.files() if NodePackage.holding(file) in owners]

    def package_of(self, module: str) -> NodePackage | None:
        name = package_name(module)
        found = self._overlay.packages.get(name) or self._libraries.installed(name)
        return found or NodePackage.holding(self._modules[module].file)

    def entry(self, found: Lookup) -> Entry:
        program, package = self._program, self.package_of(found.module)
        symbol, leaf = program.target_of(found.symbol), (found.module, *found.path)[-1]
        comment, file = program.comment_of(symbol), Path(symbol.file)
        tags = list(dict.fromkeys(program.tags_of(found.symbol) or program.tags_of(symbol)))
        declared = _declaration(file, symbol.name, found.path[-2:-1], comment)
        overloads = program.signatures_of(symbol)[:MAX_OVERLOADS]
        signature = "\n".join(one_line(leaf + overload, 600) for overload in overloads)
        notes = "\n".join(f"@{name} {text}" for name, text in tags if name != "deprecated")
        # One deprecated overload does not make the name so.
        notices = [text or "Deprecated." for name, text in tags if name == "deprecated"]
        is_deprecated = notices and (not overloads[1:] or (declared and declared.deprecation))
        place = package.place_of(file) if package else symbol.file
        return Entry(
            found.name,
            package.name if package else "",
            package.version if package else "",
            signature or (declared.signature if declared else ""),
            "\n\n".join(filter(None, [comment, notes])),
            f"{place}:{declared.line if declared else 1}",
            deprecated=notices[0] if is_deprecated else "",
        )


def _declaration(file: Path, name: str, owner: tuple[str, ...], comment: str) -> Declaration | None:
    """Of several with one name, take the one with that owner or that comment."""
    namesakes = [each for each in _outline(file, file_stamp(str(file))) if each.path[-1] == name]
    return max(
        namesakes,
        key=lambda each: (each.path[-2:-1] == owner, each.comment.startswith(comment[:30])),
        default=None,
    )


@lru_cache(maxsize=64)
def _outline(file: Path, _stamp: str) -> list[Declaration]:
    is_code = file.name.endswith(("ts", "tsx", "js"))
    return list(declarations(file.name, source_text(file))) if is_code else []
