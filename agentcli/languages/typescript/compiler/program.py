"""A set of files as the compiler sees them, with their diagnostics and symbols."""

from __future__ import annotations

import weakref
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import Any, TypeVar

from msgspec import Struct

from agentcli.languages.typescript.compiler.server import RefusedError, Server

T = TypeVar("T")
Json = dict[str, Any]

# The compiler's `SymbolFlags`.
_VALUE, _TYPE, _NAMESPACE, _ALIAS = 111551, 32 | 64 | 524288, 1920, 2097152


class Diagnostic(Struct, rename="camel"):
    code: int
    text: str
    file_name: str = ""
    pos: int = 0
    end: int = 0
    reports_deprecated: bool = False
    message_chain: list[Diagnostic] = []
    related_information: list[Json] = []

    def with_causes(self) -> Iterator[Diagnostic]:
        yield self
        for cause in self.message_chain:
            yield from cause.with_causes()


class Symbol(Struct):
    reference: Any
    name: str
    flags: int = 0
    declarations: list[str] = []  # each is INDEX.KIND.ID.PATH
    file: str = ""  # of the first, which the program fills in

    @property
    def is_value(self) -> bool:
        return bool(self.flags & _VALUE)


class _Completion(Struct):
    symbol: Symbol | None = None


class _Completions(Struct):
    entries: list[_Completion] | None = None


class Program:
    """`texts` take the place of files on disk, and `links` that of folders.

    A position is an offset in UTF-16 units.
    """

    def __init__(
        self,
        server: Server,
        texts: Mapping[Path, str],
        roots: Sequence[str],
        options: Json,
        links: Mapping[Path, Path],
    ) -> None:
        files = {path.as_posix(): text for path, text in texts.items()}
        symlinks = {
            link.as_posix(): {"target": target.as_posix(), "host": True}
            for link, target in links.items()
        }
        if "configFilePath" not in options:  # Else it would look beside the compiler.
            homes = dict.fromkeys(folder for path in texts for folder in path.parents)
            options = options | {
                "typeRoots": [f"{each.as_posix()}/node_modules/@types" for each in homes]
            }
        wanted = {"rootFiles": [*dict.fromkeys([*roots, *files])], "compilerOptions": options}
        layer = {"kind": "layer", "files": files, "symlinks": symlinks}
        made = server.call("createSnapshot", Json, fileSystem=layer, createPrograms=[wanted])
        while server.unused:  # Only now, so that the new snapshot can share their parsed files.
            server.call("release", object, snapshot=server.unused.pop())
        weakref.finalize(self, server.unused.append, made["snapshot"])
        self._server = server
        self.size = len(files)
        self._own_files = list(files)
        self._diagnostics: dict[str, dict[str, list[Diagnostic]]] = {}
        self._scope = {"snapshot": made["snapshot"], "project": made["projects"][0]["handle"]}

    def diagnostics(self, file: Path, kind: str) -> list[Diagnostic]:
        """`kind` is Syntactic, Semantic or Suggestion."""
        if kind not in self._diagnostics:  # All files at once, so that it works in parallel.
            found = self._list(f"get{kind}Diagnostics", Diagnostic, files=self._own_files)
            by_file = self._diagnostics[kind] = defaultdict[str, list[Diagnostic]](list)
            for diagnostic in found:
                by_file[diagnostic.file_name].append(diagnostic)
        return self._diagnostics[kind][file.as_posix()]

    def files(self) -> list[str]:
        return self._list("getSourceFileNames", str)

    def symbols_at(self, file: Path, positions: Sequence[int]) -> list[Symbol | None]:
        if not positions:
            return []
        where = {"file": file.as_posix(), "positions": positions}
        found = self._call("getSymbolsAtPositions", list[Symbol | None], **where)
        return [symbol and self._located(symbol) for symbol in found]

    def choices_at(self, file: Path, position: int) -> dict[str, Symbol]:
        """Return the members, keys or exports that could stand at a place."""
        where = {"file": file.as_posix(), "position": position, "includeSymbol": True}
        with suppress(RefusedError):
            found = self._call("getCompletionsAtPosition", _Completions | None, **where)
            entries = (found and found.entries) or []
            return {it.symbol.name: self._located(it.symbol) for it in entries if it.symbol}
        return {}

    def target_of(self, symbol: Symbol) -> Symbol:
        """Follow imports and re-exports to the declaration."""
        if not symbol.flags & _ALIAS:
            return symbol
        target = self._call("getAliasedSymbol", Symbol | None, symbol=symbol.reference)
        return self._located(target) if target else symbol

    def members_of(self, symbol: Symbol) -> dict[str, Symbol]:
        """Return what may follow the symbol and a dot. A class gives its instances' members too."""
        symbol, found = self.target_of(symbol), list[Symbol]()
        for flag, method in ((_VALUE, "getTypeOfSymbol"), (_TYPE, "getDeclaredTypeOfSymbol")):
            if symbol.flags & flag:
                found += self._list("getPropertiesOfType", Symbol, type=self._type(symbol, method))
        if symbol.flags & _NAMESPACE:
            found += self._list("getExportsOfModule", Symbol, symbol=symbol.reference)
        return {it.name: self._located(it) for it in found if not it.name.startswith("__")}

    def signatures_of(self, symbol: Symbol) -> list[str]:
        """Return the overloads of a function, or of a constructor."""
        if not symbol.flags & _VALUE:
            return []
        its = self._type(symbol)
        found = self._list("getSignaturesOfType", Json, type=its, kind=0) or self._list(
            "getSignaturesOfType", Json, type=its, kind=1
        )
        return [self._call("signatureToString", str, signature=each["id"]) for each in found]

    def comment_of(self, symbol: Symbol) -> str:
        return self._call("getDocumentationComment", str | None, symbol=symbol.reference) or ""

    def tags_of(self, symbol: Symbol) -> list[tuple[str, str]]:
        tags = self._list("getJsDocTags", Json, symbol=symbol.reference)
        return [(tag["name"], tag.get("text", "")) for tag in tags]

    def _located(self, symbol: Symbol) -> Symbol:
        path = symbol.declarations[0].split(".", 3)[3] if symbol.declarations else ""
        symbol.file = self._spellings.get(path.lower(), path)
        return symbol

    @cached_property
    def _spellings(self) -> dict[str, str]:
        """Where file names ignore case, as on macOS, a declaration has its path in lower case."""
        return {file.lower(): file for file in self.files()} if self._server.ignores_case else {}

    def _type(self, symbol: Symbol, method: str = "getTypeOfSymbol") -> int:
        return int(self._call(method, Json, symbol=symbol.reference)["id"])

    def _list(self, method: str, shape: type[T], **parameters: Any) -> list[T]:
        return self._call(method, list[shape] | None, **parameters) or []  # type: ignore[valid-type]

    def _call(self, method: str, shape: Any, **parameters: Any) -> Any:
        return self._server.call(method, shape, **self._scope, **parameters)
