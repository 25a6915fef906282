"""One version of a Python package, or of the standard library."""

from __future__ import annotations

import re
from collections.abc import Iterable
from contextlib import suppress
from functools import cached_property
from itertools import accumulate
from pathlib import Path
from typing import TYPE_CHECKING

from msgspec import Struct

from agentcli.base.errors import UsageError
from agentcli.base.paths import file_stamp
from agentcli.base.text import read_utf8
from agentcli.languages.python.api.api import Api, Symbol
from agentcli.languages.python.api.run_time_names import is_only_promised
from agentcli.languages.python.api.search_path import editable_folders
from agentcli.languages.python.api.signature import Signature
from agentcli.project.environments.distributions import Distribution

if TYPE_CHECKING:
    from agentcli.apis.entry import Entry
    from agentcli.languages.python.releases.wheels import Wheel

STDLIB = "python"
MAX_README_LENGTH = 50_000
_NOT_FOR_USERS = frozenset({"test", "tests", "docs", "examples", "benchmarks", "setup", "conftest"})
_ONLY_PROMISED = "Only a stub lists it. It is looked up at run time, so an object may lack it."
_GENERATOR = re.compile(
    r"""['"]?(?:\w+\.)*((?:Async)?)(?:Iterator|Generator)\[(.*?)(?:, (?:None|Any)){0,2}\]['"]?$"""
)
_NAME_FIELD = re.compile(r"\{(?:[\w.]*name\w*|attr)(?:![rs])?\}")  # of a message's template
_MODULE_PATH = re.compile(r"([\w/]+?)(?:/__init__)?(?:\.pyi?|(?:\.[\w-]+)?\.(?:so|pyd))")


class PythonPackage(Struct, frozen=True, eq=False, dict=True):
    name: str
    version: str
    roots: tuple[str, ...]  # the outermost modules, which users import
    api: Api
    wheel: Wheel | None = None  # `None` for an installed package
    is_published: bool = True  # False if it did not come from an index, so its name may be private
    metadata: Path | None = None  # the folder, for an installed package

    @property
    def origin(self) -> str:
        return f"{self.name} {self.version}"

    @cached_property
    def build(self) -> tuple[str, str]:
        """Return its origin, with what changes when that same version is installed again."""
        return self.origin, file_stamp(str(self.metadata / "RECORD")) if self.metadata else ""

    @property
    def readme(self) -> str:
        """Return the description in an installed package's metadata, or "" if there is none."""
        return self._metadata_text.partition("\n\n")[2][:MAX_README_LENGTH]

    @property
    def headers(self) -> str:
        return self._metadata_text.partition("\n\n")[0]

    @property
    def requirements(self) -> list[str]:
        """Return the names of the packages that it always needs."""
        return re.findall(r"(?m)^Requires-Dist: ([\w.-]+)(?!.*extra ==)", self.headers)

    @cached_property
    def _metadata_text(self) -> str:
        with suppress(UsageError):
            return read_utf8(self.metadata / "METADATA") if self.metadata else ""
        return ""

    def owns(self, name: str) -> bool:
        """Return whether a dotted name lies inside one of this package's roots."""
        return f"{name}.".startswith(self._prefixes)

    @cached_property
    def _prefixes(self) -> tuple[str, ...]:
        return tuple(f"{root}." for root in self.roots)

    def entry(self, symbol: Symbol, kind: str = "api") -> Entry:
        """Return the documentation entry for one of this package's symbols."""
        from agentcli.apis.entry import Entry

        name = symbol.name.removeprefix("builtins.")
        lines = []
        for overload in symbol.signatures:
            returns = overload.returns
            if returns and symbol.is_context_manager:
                returns = _GENERATOR.sub(_as_context_manager, returns)
            lines.append(f"{name}{Signature(overload.parameters, returns)}")
        signature = "\n".join(dict.fromkeys(lines))
        text = "\n\n".join(filter(None, [symbol.doc, symbol.parameter_docs]))
        if is_only_promised(symbol, self.api):
            text = f"{text}\n\n{_ONLY_PROMISED}".strip()
        deprecated = _NAME_FIELD.sub(name.rpartition(".")[2], symbol.deprecated)
        fields = (signature, text, symbol.location, kind, deprecated)
        return Entry(name, self.name, self.version, *fields)


def _as_context_manager(generator: re.Match[str]) -> str:
    return f"{generator[1]}ContextManager[{generator[2]}]"


def roots_among(paths: Iterable[str]) -> tuple[str, ...]:
    """Return the outermost public modules among a package's files.

    Namespace packages do not count, so the result has `google.auth` and not `google`.
    """
    matches = (_MODULE_PATH.fullmatch(path.replace("-stubs/", "/")) for path in paths)
    modules = {match[1].replace("/", ".") for match in matches if match}
    roots = set()
    for module in modules:
        prefixes = accumulate(module.split("."), "{}.{}".format)
        roots.add(next(prefix for prefix in prefixes if prefix in modules))
    public = (root for root in roots if not root.startswith("_") and not root.endswith("__mypyc"))
    return tuple(sorted(root for root in public if root.partition(".")[0] not in _NOT_FOR_USERS))


def installed_roots(distribution: Distribution) -> tuple[str, ...]:
    """Return the outermost public modules of an installed distribution, editable or not."""
    record, listed = distribution.info / "RECORD", distribution.info / "top_level.txt"
    if not record.is_file():  # Debian and setup.py installs have none.
        names = read_utf8(listed).split() if listed.is_file() else [distribution.name]
        return tuple(name.replace("-", "_") for name in names)
    paths = [line.partition(",")[0] for line in read_utf8(record).splitlines()]
    top_files = [path for path in paths if "/" not in path]
    for file in (path for path in top_files if path.endswith((".pth", "_finder.py"))):
        for folder in editable_folders(distribution.info.parent / file):
            entries = folder.entries("")
            paths += entries
            for subfolder in (entry for entry in entries if entry.endswith("/")):
                paths += (subfolder + entry for entry in folder.entries(subfolder))
    return roots_among(paths)
