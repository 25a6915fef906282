"""Finds the methods in an answer that no library behind it has ever heard of.

The type before the dot is often unknown, but a method must be spelt somewhere.
"""

import ast
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import lru_cache
from pathlib import Path

from msgspec import Struct

from agentcli.base.errors import UsageError
from agentcli.base.text import MEGABYTE, listed, read_utf8
from agentcli.check.findings import Finding
from agentcli.check.references import Reference
from agentcli.languages.python.api.search_path import typeshed_folder
from agentcli.languages.python.check.evidence import Evidence
from agentcli.languages.python.check.own_names import OwnNames
from agentcli.languages.python.check.program import Program
from agentcli.languages.python.check.proofs import UNKNOWN_TYPE, UNREAD_BASE
from agentcli.languages.python.libraries import PythonLibraries
from agentcli.languages.python.package import STDLIB, PythonPackage

MAX_BYTES = 300 * MEGABYTE  # that are searched for one name
_NEEDED = re.compile(r"^Requires-Dist: ([\w.-]+)(.*)", re.MULTILINE)
_CODE = (".py", ".pyi", ".pyx", ".pxi", ".so", ".pyd")


class UnheardMethods(Struct, frozen=True):
    program: Program
    question: str
    evidence: Evidence
    own: OwnNames

    def flagged(self, references: list[Reference], imported: Sequence[str]) -> list[Reference]:
        """Give a warning to each unchecked call of such a method."""
        owners = dict.fromkeys(map(self.evidence.package_of, imported))
        packages = tuple(package for package in owners if package and package.name != STDLIB)
        if not packages or None in owners:
            return references
        calls = (node.func for node in ast.walk(self.program.tree) if isinstance(node, ast.Call))
        methods = {
            self.program.span(node): node.attr for node in calls if isinstance(node, ast.Attribute)
        }
        return [self._judged(each, methods.get(each.span, ""), packages) for each in references]

    def _judged(self, use: Reference, name: str, packages: tuple[PythonPackage, ...]) -> Reference:
        if not name or use.reason not in (UNKNOWN_TYPE, UNREAD_BASE) or name in self.question:
            return use
        is_own = self.own.defines(name) or self.own.stores(name) or self.own.quotes(name)
        if is_own or _may_have(packages, name, self.evidence.libraries):
            return use
        origins = listed([package.origin for package in packages], 3)
        message = f"Nothing in {origins} or the standard library has a method {name}."
        return Reference.of(
            Finding(use.path, use.span, use.name, "missing-name", "warning", message)
        )


@lru_cache(maxsize=256)  # Each candidate of an answer asks again.
def _may_have(packages: tuple[PythonPackage, ...], name: str, libraries: PythonLibraries) -> bool:
    """Return whether a file has the name. It is also true if some file cannot be searched."""
    word = re.compile(rf"{name}\b(?<!\w{name})".encode())
    if name.encode() in _stdlib_stubs() and word.search(_stdlib_stubs()):
        return True
    left = MAX_BYTES
    try:
        for file in _files_of(packages, libraries):
            if file.name.endswith(".json.gz") or (left := left - file.stat().st_size) < 0:
                return True
            data = file.read_bytes()
            # A client that is made from a service's description spells its methods in its own way.
            if file.suffix == ".json" and name.replace("_", "").lower().encode() in data.lower():
                return True
            if name.encode() in data and (file.suffix in (".so", ".pyd") or word.search(data)):
                return True
    except (OSError, UsageError):
        return True
    return False


def _files_of(packages: Sequence[PythonPackage], libraries: PythonLibraries) -> Iterator[Path]:
    """Yield the files of some packages and of all that they need. Raise if they are not listed."""
    waiting = list(packages)
    for package in waiting:
        if not (package.metadata and package.is_published):
            raise UsageError(f"{package.name} has no list of its files.")
        with suppress(UsageError):
            needed = _NEEDED.findall(read_utf8(package.metadata / "METADATA"))
            names = (name for name, rest in needed if package in packages or "extra" not in rest)
            found = filter(None, map(libraries.installed_package, names))
            waiting += (other for other in found if other not in waiting)
        record, site = read_utf8(package.metadata / "RECORD"), package.metadata.parent
        paths = (line.partition(",")[0] for line in record.splitlines())
        wanted = (path for path in paths if path.endswith((*_CODE, ".json", ".json.gz")))
        files = (site / path for path in wanted if "/tests/" not in path and ".." not in path)
        yield from (file for file in files if file.is_relative_to(site) and file.is_file())


@lru_cache(maxsize=1)
def _stdlib_stubs() -> bytes:
    return b"\n".join(file.read_bytes() for file in typeshed_folder().rglob("*.pyi"))
