"""Keeps the references of each file between runs, and knows when they are out of date.

A file's result holds while four things stay the same: its text, the libraries, the interfaces of
the project's modules that it imports, and the answers that the project gave about names.
"""

import hashlib
import time
from collections.abc import Iterable
from functools import cached_property
from pathlib import Path
from typing import Any

import msgspec
from msgspec import Struct

from agentcli.base.cache import Cache
from agentcli.base.paths import file_stamp
from agentcli.check.documents import Document
from agentcli.check.references import Reference
from agentcli.languages.python.check.evidence import Evidence
from agentcli.languages.python.check.own_names import answer
from agentcli.languages.python.inference.project_modules import is_own
from agentcli.project.project import Project

_NO_PART_OF_AN_INTERFACE = ("line", "doc")


class _Result(Struct, array_like=True):
    text: bytes  # its digest
    interfaces: dict[str, bytes]  # of the modules that it depends on, by name
    answers: dict[str, bool]
    expires: float
    references: msgspec.Raw  # They are decoded only if the result is used.


class _Saved(Struct):
    setting: bytes = b""  # the digest of all that every result depends on
    library_files: dict[str, str] = {}  # the stamp of each that was read
    interfaces: dict[str, tuple[str, str, bytes]] = {}  # location, stamp and digest, by module
    results: dict[str, _Result] = {}  # by the document's name


class ResultCache:
    def __init__(self, project: Project, evidence: Evidence) -> None:
        self._evidence = evidence
        self._cache, self._key = Cache("results-4"), (str(project.folder), evidence.versions)
        self._interfaces: dict[str, bytes] = {}
        self._imports: dict[str, set[str]] = {}
        self._has_changed = False
        saved = self._cache.load(self._key, _Saved)
        is_current = (
            saved
            and saved.setting == self._setting
            and all(
                file_stamp(location) == stamp for location, stamp in saved.library_files.items()
            )
        )
        self._saved = saved if saved and is_current else _Saved(self._setting)

    def load(self, document: Document) -> list[Reference] | None:
        result = self._saved.results.get(document.name)
        if (
            result is None
            or result.expires < time.time()
            or result.text != _digest((document.digest, document.path))
            or any(self._interface(name) != digest for name, digest in result.interfaces.items())
            or any(answer(self._evidence, asked) != said for asked, said in result.answers.items())
        ):
            return None
        try:
            return msgspec.msgpack.decode(result.references, type=list[Reference])
        except ValueError:
            return None

    def store(
        self,
        document: Document,
        references: list[Reference],
        imported: Iterable[str],
        answers: dict[str, bool],
        seconds: float,
    ) -> None:
        """Keep a result for some seconds. `imported` names what it imports from the project."""
        interfaces = {name: self._interface(name) for name in self._reachable(imported)}
        try:
            encoded = msgspec.Raw(msgspec.msgpack.encode(references))
        except UnicodeError:  # The file's name is no text.
            return
        text = _digest((document.digest, document.path))
        self._saved.results[document.name] = _Result(
            text, interfaces, answers, time.time() + seconds, encoded
        )
        self._has_changed = True

    def save(self) -> None:
        if self._has_changed:
            for file in self._evidence.api.modules.outlines:
                if self._evidence.project.path_of(file) is None:
                    self._saved.library_files[file.location] = file_stamp(file.location)
            self._cache.store(self._key, self._saved)

    @cached_property
    def _setting(self) -> bytes:
        evidence = self._evidence
        libraries, own_code = evidence.libraries, Path(__file__).parents[3]
        sites = [(str(site.root), sorted(site.entries(""))) for site in libraries.sites]
        checker = [*own_code.glob("check/*.py"), *own_code.glob("languages/python/**/*.py")]
        return _digest(
            (
                str(libraries.environment),
                libraries.is_offline,
                [site for site in sites if not evidence.project.holds(Path(site[0]))],
                evidence.project.files,
                sorted(file_stamp(str(file)) for file in checker),
            )
        )

    def _reachable(self, imported: Iterable[str]) -> set[str]:
        """Return the project's modules that these names lead to, directly or through others."""
        found: set[str] = set()
        waiting = [module for name in imported for module in self._modules_along(name)]
        while waiting:
            if (module := waiting.pop()) not in found:
                found.add(module)
                waiting += self._imports_of(module)
        return found

    def _modules_along(self, name: str) -> list[str]:
        """Return the packages and the module that importing a dotted name runs."""
        parts, modules = name.split("."), self._evidence.api.modules
        prefixes = (".".join(parts[:length]) for length in range(2, len(parts) + 1))
        return [prefix for prefix in prefixes if modules.files(prefix)]

    def _imports_of(self, name: str) -> set[str]:
        if name not in self._imports:
            self._imports[name] = set()
            for module in filter(None, (view.module(name) for view in self._evidence.api.views)):
                members = module.definition.members.values()
                targets = [member.target for member in members if member.kind == "import"]
                for target in (*targets, *module.outline.stars):
                    source, _, member = target.partition(":")
                    located = self._evidence.api.modules.redirect(source, module.file)
                    if is_own(located):
                        self._imports[name].update(
                            self._modules_along(f"{located}.{member}".rstrip("."))
                        )
        return self._imports[name]

    def _interface(self, name: str) -> bytes:
        """Return a digest of what other files can learn from a module."""
        if name not in self._interfaces:
            location, stamp, digest = self._saved.interfaces.get(name, ("", "", b""))
            if not stamp or file_stamp(location) != stamp:
                digest = self._read_interface(name, Path(location) if location else None)
            self._interfaces[name] = digest
        return self._interfaces[name]

    def _read_interface(self, name: str, known_at: Path | None) -> bytes:
        if known_at:  # It mounts the module's folder, which no file may have needed yet.
            self._evidence.project.mount_for(name, known_at)
        module = self._evidence.api.views[0].module(name)
        if module is None:
            return b""
        facts = self._evidence.members.facts.of_module(module)
        parts = (
            module.outline,
            facts.variables,
            [*facts.functions.values()],
            [*facts.classes.values()],
        )
        digest = _digest(_without_places(msgspec.to_builtins(parts)))
        location = module.file.location
        self._saved.interfaces[name] = location, file_stamp(location), digest
        self._has_changed = True
        return digest


def _without_places(value: Any) -> Any:
    if isinstance(value, dict):
        return {
            key: _without_places(inner)
            for key, inner in value.items()
            if key not in _NO_PART_OF_AN_INTERFACE or isinstance(inner, dict | list)
        }
    return list(map(_without_places, value)) if isinstance(value, list | tuple) else value


def _digest(value: object) -> bytes:
    return hashlib.blake2b(repr(value).encode(), digest_size=12).digest()
