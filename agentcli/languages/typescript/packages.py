"""An npm package in a folder: its manifest, its entry points, and the words of its code."""

from __future__ import annotations

import os
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from itertools import islice
from pathlib import Path
from typing import Any

from agentcli.base.cache import Cache
from agentcli.base.errors import UsageError
from agentcli.base.paths import file_stamp, nearest
from agentcli.base.text import read_json
from agentcli.languages.common.files import source_text

MAX_FILES = 20_000
SCRIPTS = (".js", ".mjs", ".cjs")
TYPINGS = (".d.ts", ".d.mts", ".d.cts")
_NAME = re.compile(r"(?:@[\w.~-]+/)?[A-Za-z0-9][\w.~-]*(?=/|$)|node:\w+", re.ASCII)
_FOLDER = re.compile(r".*/node_modules/(?:@[^/]+/)?[^/]+(?=/)")
_COMMENT_LINE = re.compile(r"^[ \t]*(?:\*[ /]|//|/\*\*? ).{0,200}$", re.MULTILINE)
_WORD = re.compile(r"[A-Za-z_$][\w$]*")
_ASSIGNED = re.compile(
    r"""\.([\w$]+) ?=(?!=)|(?:defineProperty|decorate\w*)\([^'"\n]{0,60}.(\w+)"""
    r"|\n[ \t]+(?:async |static |get )*([\w$]+)\([^()]{0,300}\) \{"
)


@dataclass(frozen=True)
class NodePackage:
    name: str
    folder: Path
    label: str = ""  # what stands for the folder in locations, if it is only a cached copy

    @classmethod
    def installed(cls, name: str, start: Path) -> NodePackage | None:
        manifest = nearest(f"node_modules/{name}/package.json", start)
        return cls(name, manifest.parent.resolve()) if manifest else None

    @classmethod
    def holding(cls, file: str) -> NodePackage | None:
        found = _FOLDER.match(file)
        return cls(found[0].rpartition("/node_modules/")[2], Path(found[0])) if found else None

    @cached_property
    def manifest(self) -> dict[str, Any]:
        with suppress(UsageError):
            return read_json(self.folder / "package.json")
        return {}

    @property
    def version(self) -> str:
        return str(self.manifest.get("version", ""))

    @property
    def origin(self) -> str:
        return f"{self.name} {self.version}".strip()

    @property
    def dependencies(self) -> dict[str, str]:
        tables = (self.manifest.get(key) for key in ("peerDependencies", "dependencies"))
        pairs = (pair for table in tables if isinstance(table, dict) for pair in table.items())
        return {name: str(wanted) for name, wanted in pairs}

    @property
    def subpaths(self) -> dict[str, Any] | None:
        """Its `exports` by path, or `None` if it has none and every file may be imported."""
        if (exports := self.manifest.get("exports")) is None:
            return None
        is_by_path = isinstance(exports, dict) and any(key.startswith(".") for key in exports)
        return exports if is_by_path else {".": exports}

    @property
    def entry_points(self) -> list[str]:
        """The module names that it lists, without patterns."""
        paths = (path for path in self.subpaths or ["."] if not re.search(r"\*|\.\w+$|/$", path))
        return [self.name + path[1:] for path in paths]

    def has_module(self, module: str) -> bool:
        path = "." + module.removeprefix(self.name).partition("?")[0]
        if (subpaths := self.subpaths) is None:
            endings = ("", *SCRIPTS, *TYPINGS, ".json", ".node", ".ts", ".jsx", ".tsx", ".vue")
            return any(os.path.exists(f"{self.folder}/{path}{end}") for end in endings)  # noqa: PTH110
        if path in subpaths:
            return subpaths[path] is not None
        for pattern, target in sorted(subpaths.items(), key=lambda pair: -len(pair[0])):
            start, star, end = re.sub("/$", "/*", pattern).partition("*")
            if star and path.startswith(start) and path.endswith(end):
                part = path[len(start) : len(path) - len(end)]
                files = (re.sub("/$", "/*", file).replace("*", part) for file in _targets(target))
                return any(next(self.folder.glob(f"{_escaped(file)}*"), None) for file in files)
        return False

    def files(self, endings: tuple[str, ...]) -> Iterator[Path]:
        """Links are skipped, since they could lead to secrets."""
        for folder, folders, names in os.walk(self.folder):
            folders[:] = sorted(set(folders) - {"node_modules", "test", "tests", "examples"})
            paths = (Path(folder, name) for name in sorted(names) if name.lower().endswith(endings))
            yield from (path for path in paths if not path.is_symlink())

    def place_of(self, file: Path) -> str:
        if self.label and file.is_relative_to(self.folder):
            return f"{self.label}/{file.relative_to(self.folder).as_posix()}"
        return str(file)

    @cached_property
    def words(self) -> Words:
        cache = Cache("npm-words-2")
        key = str(self.folder), file_stamp(str(self.folder / "package.json"))
        if not (words := cache.load(key, Words)):
            cache.store(key, words := Words.of(islice(self.files(SCRIPTS), MAX_FILES)))
        return words


@dataclass
class Words:
    """What running code could have that its types leave out."""

    written: set[str]
    assigned: set[str]  # as a property or a method of some object

    @classmethod
    def of(cls, files: Iterable[Path]) -> Words:
        words = cls(set(), set())
        for file in files:
            code = _COMMENT_LINE.sub("", source_text(file))
            words.written.update(_WORD.findall(code))
            words.assigned.update(map("".join, _ASSIGNED.findall(code)))
        return words


def package_name(module: str) -> str:
    """Return "" for a path, a URL or a bundler's alias."""
    return found[0] if (found := _NAME.match(module)) else ""


def typings_name(name: str) -> str:
    return "@types/" + name.removeprefix("@").replace("/", "__")


def _targets(target: Any) -> Iterator[str]:
    if isinstance(target, dict | list):
        for each in target.values() if isinstance(target, dict) else target:
            yield from _targets(each)
    elif isinstance(target, str) and target.startswith("./"):
        yield target


def _escaped(path: str) -> str:
    return re.sub(r"([*?[])", r"[\1]", path)
