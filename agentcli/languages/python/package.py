"""One version of a Python package, or of the standard library."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from itertools import accumulate
from typing import TYPE_CHECKING

from agentcli.apis.entry import Entry
from agentcli.base.text import read_unicode
from agentcli.languages.python.api.api import Api, Symbol
from agentcli.languages.python.api.search_path import editable_folders
from agentcli.project.environments.distributions import Distribution

if TYPE_CHECKING:
    from agentcli.languages.python.releases.wheels import Wheel

STDLIB = "python"
_NOT_FOR_USERS = frozenset({"test", "tests", "docs", "examples", "benchmarks", "setup", "conftest"})
_MODULE_PATH = re.compile(r"([\w/]+?)(?:/__init__)?(?:\.pyi?|(?:\.[\w-]+)?\.(?:so|pyd))")


@dataclass(frozen=True, eq=False)
class PythonPackage:
    name: str
    version: str
    roots: tuple[str, ...]  # what users import
    api: Api
    wheel: "Wheel | None" = None  # unless it is installed

    @property
    def origin(self) -> str:
        return f"{self.name} {self.version}"

    def owns(self, name: str) -> bool:
        return f"{name}.".startswith(self._prefixes)

    @cached_property
    def _prefixes(self) -> tuple[str, ...]:
        return tuple(f"{root}." for root in self.roots)

    def entry(self, symbol: Symbol, kind: str = "api") -> Entry:
        name = symbol.name.removeprefix("builtins.")
        lines = [
            f"{name}({', '.join(each.parameters)}){each.returns and f' -> {each.returns}'}"
            for each in symbol.signatures
        ]
        signature = "\n".join(dict.fromkeys(lines))
        facts = (signature, symbol.doc, symbol.location, kind, symbol.deprecated)
        return Entry(name, self.name, self.version, *facts)


def roots_among(paths: Iterable[str]) -> tuple[str, ...]:
    """The outermost real modules among a package's files, so `google.auth` and not `google`."""
    matches = (_MODULE_PATH.fullmatch(path.replace("-stubs/", "/")) for path in paths)
    modules = {match[1].replace("/", ".") for match in matches if match}
    roots = set()
    for module in modules:
        starts = accumulate(module.split("."), "{}.{}".format)
        roots.add(next(start for start in starts if start in modules))
    public = (it for it in roots if not it.startswith("_") and not it.endswith("__mypyc"))
    return tuple(sorted(it for it in public if it.partition(".")[0] not in _NOT_FOR_USERS))


def installed_roots(distribution: Distribution) -> tuple[str, ...]:
    record, listed = distribution.info / "RECORD", distribution.info / "top_level.txt"
    if not record.is_file():  # as from Debian, or from setup.py
        names = read_unicode(listed).split() if listed.is_file() else [distribution.name]
        return tuple(name.replace("-", "_") for name in names)
    paths = [line.partition(",")[0] for line in read_unicode(record).splitlines()]
    for file in [it for it in paths if it.endswith((".pth", "_finder.py")) and "/" not in it]:
        for folder in editable_folders(distribution.info.parent / file):
            tops = folder.entries("")
            paths += [
                *tops,
                *(top + it for top in tops if top[-1] == "/" for it in folder.entries(top)),
            ]
    return roots_among(paths)
