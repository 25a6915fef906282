"""Finds the installs that a shell script would make."""

import os
import re
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cache, partial
from pathlib import Path

from agentcli.base.errors import UsageError
from agentcli.base.paths import nearest, project_root
from agentcli.frontends.hooks.shell.limits import TooComplexError
from agentcli.frontends.hooks.shell.powershell import as_bash
from agentcli.frontends.hooks.shell.reader import Reader
from agentcli.frontends.hooks.shell.state import State
from agentcli.frontends.hooks.shell.wrappers import Inner
from agentcli.registries.commands.arguments import UNKNOWN
from agentcli.registries.commands.reading import (
    Install,
    changes_index,
    may_name_index,
    read_install,
)

MAX_INSTALLS = 500
MAX_READ_BYTES = 100_000  # of a file that the script pipes or substitutes
_INDEX_FILES = {".npmrc": "javascript", "pip.conf": "python", "uv.toml": "python"}
_PATH_VARIABLES = ("HOME", "CLAUDE_PROJECT_DIR")  # Others may hold secrets, so they stay unknown.


@dataclass(frozen=True)
class Planned:
    """An install, with what the script has done before it."""

    install: Install
    folder: Path | None  # `None` if it is not known
    requirements: list[Path]
    constraints: list[Path]
    written: dict[Path, str]


@dataclass
class Installs:
    found: list[Planned] = field(default_factory=list)
    is_whole: bool = True  # The script was read to its end.
    _rerouted: set[str] = field(default_factory=set)  # the languages whose index it has changed
    _has_new_programs: bool = False

    @classmethod
    def of(cls, script: str, folder: Path, is_powershell: bool = False) -> "Installs":
        installs, state = cls(), State(None, cache(partial(_read, project_root(folder))))
        state.go_to(folder)
        state.variables.update({name: os.environ.get(name, UNKNOWN) for name in _PATH_VARIABLES})
        reader = Reader(installs._visit)
        try:
            reader.script(as_bash(script) if is_powershell else script, state)
            installs.is_whole = reader.is_whole
        except TooComplexError:
            installs.is_whole = False
        return installs

    def _visit(self, words: list[str], state: State, piped: str) -> Inner | None:
        if language := changes_index(words):
            self._rerouted.add(language)
        if not (install := read_install(words, state.environment)):
            return None
        if len(self.found) == MAX_INSTALLS:
            raise TooComplexError
        own = state.subshell()
        own.go_to(state.path(install.folder))
        if install.language == "javascript":
            self._note_programs(install, own.folder)
        written = {Path("/dev/stdin").absolute(): piped} | state.written
        rerouted = self._rerouted | {
            _INDEX_FILES[path.name]
            for path in written
            if path.name in _INDEX_FILES and may_name_index(written[path])
        }
        names = install.packages or install.requirements or install.constraints
        if names and install.language not in rerouted:
            files = (_paths(own.path, each) for each in (install.requirements, install.constraints))
            self.found.append(Planned(install, own.folder, next(files), next(files), written))
        return Inner(install.runs, folder=install.folder) if install.runs else None

    def _note_programs(self, install: Install, folder: Path | None) -> None:
        """npx prefers a program of the project, whatever its package is called."""
        if install.action == "install":
            has_manifest = folder and nearest("package.json", folder)
            is_first = bool(folder and has_manifest and not nearest("node_modules", folder))
            self._has_new_programs |= bool(install.packages) or is_first
        elif re.fullmatch(r"[\w.-]{1,200}", install.program):
            is_local = not folder or nearest(f"node_modules/.bin/{install.program}", folder)
            if is_local or self._has_new_programs:
                install.packages.clear()


def _paths(path_of: Callable[[str], Path | None], names: list[str]) -> list[Path]:
    return list(filter(None, (path_of("/dev/stdin" if name == "-" else name) for name in names)))


def _read(root: Path, path: Path) -> str:
    """Return the text of a file of the project. A file that does not exist is empty."""
    from agentcli.project.files.access import ProjectFiles

    with suppress(UsageError, OSError):
        if not path.exists():
            return ""
        if path.stat().st_size <= MAX_READ_BYTES:
            return ProjectFiles(root).glance(path)
    return UNKNOWN
