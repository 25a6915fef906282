"""Finds the source of the crates that a project uses, and of the standard library."""

from __future__ import annotations

import os
import subprocess
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

from agentcli.base.errors import UsageError
from agentcli.base.paths import nearest
from agentcli.base.text import read_toml
from agentcli.project.environments.installed import locked_crates
from agentcli.project.programs import find_program
from agentcli.registries import semver

STANDARD = ("std", "core", "alloc", "proc_macro")
_TABLES = ("dependencies", "dev-dependencies", "build-dependencies")


@dataclass(frozen=True)
class Crate:
    name: str  # as its manifest spells it
    version: str
    folder: Path

    @cached_property
    def manifest(self) -> dict[str, Any]:
        return toml_at(self.folder / "Cargo.toml")

    @property
    def origin(self) -> str:
        return f"{self.name} {self.version}".strip()

    @property
    def root(self) -> Path:
        return self.folder / str(table_at(self.manifest, "lib").get("path", "src/lib.rs"))

    @cached_property
    def dependencies(self) -> dict[str, dict[str, Any]]:
        """Each one's entry, with its `package`, by the name that code uses."""
        homes = [self.manifest, *table_at(self.manifest, "target").values()]
        listed = (pair for home in homes for key in _TABLES for pair in table_at(home, key).items())
        return {
            name.replace("-", "_"): {"package": name}
            | (entry if isinstance(entry, dict) else {"version": entry})
            for name, entry in listed
        }


class Crates:
    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._found: dict[tuple[str, str], Crate | None] = {}

    def around(self, folder: Path) -> Crate:
        """Return the project's own crate that holds a folder."""
        manifest = nearest("Cargo.toml", folder)
        return Crate("", "", manifest.parent if manifest else folder)

    def used_by(self, user: Crate, name: str) -> Crate | None:
        """Return the crate that a name means in the code of `user`."""
        if name in STANDARD:
            is_there = self._standard and (self._standard / name).is_dir()
            return Crate(name, "", self._standard / name) if is_there and self._standard else None
        if entry := user.dependencies.get(name):
            if "path" in entry or "git" in entry:
                return None
            return self.find(str(entry["package"]), str(entry.get("version", "")))
        return None if user.name else self.find(name)

    def find(self, name: str, wanted: str = "") -> Crate | None:
        """Return the locked copy, or else the newest one that is `wanted`."""
        if (name, wanted) not in self._found:
            allowed = semver.parse_range(wanted, cargo=True) if wanted else None
            locked = self._locked.get(name.replace("_", "-").lower(), "")
            is_allowed = {
                text: version
                for text in (locked, *(copy.version for copy in self._copies(name)))
                if (version := semver.parse_version(text)) and (not allowed or version in allowed)
            }
            newest = max(is_allowed, key=is_allowed.__getitem__, default="")
            best = locked if locked in is_allowed else newest
            copies = (copy for copy in self._copies(name) if copy.version == best)
            self._found[name, wanted] = next(copies, None)
        return self._found[name, wanted]

    @cached_property
    def homes(self) -> list[Path]:
        """The folders that hold unpacked crates: Cargo's own, and any that replace the registry."""
        found = sorted(cargo_home().glob("registry/src/*"))
        for config in filter(None, [nearest(".cargo/config.toml", self._folder), self._config]):
            sources = table_at(toml_at(config), "source").values()
            named = (each.get("directory") for each in sources if isinstance(each, dict))
            found += (config.parent.parent / str(name) for name in named if name)
        return found

    @cached_property
    def sysroot(self) -> Path | None:
        if rustc := find_program("rustc", self._folder):
            # Away from the project, whose rust-toolchain file could name another program.
            with suppress(OSError, subprocess.SubprocessError):
                command = [str(rustc), "--print", "sysroot"]
                said = subprocess.run(command, cwd=rustc.parent, capture_output=True, timeout=10)
                return Path(os.fsdecode(said.stdout.strip())) if said.stdout else None
        return None

    @cached_property
    def _standard(self) -> Path | None:
        if given := os.environ.get("RUST_SRC_PATH"):
            return Path(given)
        return self.sysroot and self.sysroot / "lib/rustlib/src/rust/library"

    @cached_property
    def _locked(self) -> dict[str, str]:
        return locked_crates(self._folder)

    @property
    def _config(self) -> Path:
        return cargo_home() / "config.toml"

    def _copies(self, name: str) -> Iterator[Crate]:
        pattern = "".join("[-_]" if each in "-_" else each for each in name)
        for home in self.homes if name.replace("-", "_").isidentifier() else ():
            for folder in [*home.glob(f"{pattern}-[0-9]*"), *home.glob(pattern)]:
                said = table_at(toml_at(folder / "Cargo.toml"), "package")
                version = said.get("version", folder.name[len(name) + 1 :])
                if len(str(said.get("name", name))) == len(name):
                    yield Crate(folder.name[: len(name)], str(version), folder)


def cargo_home() -> Path:
    return Path(os.environ.get("CARGO_HOME") or Path.home() / ".cargo")


def toml_at(file: Path) -> dict[str, Any]:
    with suppress(UsageError):
        return read_toml(file)
    return {}


def table_at(table: Any, key: str) -> dict[str, Any]:
    found = table.get(key) if isinstance(table, dict) else None
    return found if isinstance(found, dict) else {}
