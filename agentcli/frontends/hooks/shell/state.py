"""What a shell knows at one point of a script: its folder, its variables and the files written."""

import os
import re
from collections import ChainMap
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from pathlib import Path

from tree_sitter import Node

from agentcli.frontends.hooks.shell.syntax import Script
from agentcli.registries.commands.arguments import UNKNOWN

MAX_PATH_LENGTH = 1000
_DRIVE = re.compile(r"^/([A-Za-z])(?=/|$)")  # as Git Bash writes it


@dataclass
class State:
    folder: Path | None  # `None` if it is not known
    read_saved: Callable[[Path], str]
    written: dict[Path, str] = field(default_factory=dict)  # All shells share them.
    variables: ChainMap[str, str] = field(default_factory=ChainMap)
    environment: ChainMap[str, str] = field(default_factory=ChainMap)  # the exported ones
    functions: ChainMap[str, tuple[Script, Node]] = field(default_factory=ChainMap)
    pushed: "State | None" = None  # where `popd` leads

    def subshell(self) -> "State":
        return replace(
            self,
            variables=self.variables.new_child(),
            environment=self.environment.new_child(),
            functions=self.functions.new_child(),
        )

    def assign(self, name: str, value: str, is_exported: bool = False) -> None:
        self.variables[name] = value
        if is_exported or name in self.environment:
            self.environment[name] = value

    def path(self, name: str) -> Path | None:
        if UNKNOWN in name or not (self.folder or Path(name).is_absolute()):
            return None
        name = _DRIVE.sub(r"\1:/", name) if os.name == "nt" else name
        path = os.path.normpath((self.folder or Path()) / name)
        return Path(path) if len(path) <= MAX_PATH_LENGTH else None

    def go_to(self, folder: Path | None) -> None:
        self.variables["OLDPWD"] = str(self.folder or UNKNOWN)
        self.variables["PWD"] = str(folder or UNKNOWN)
        self.folder = folder

    def read(self, name: str) -> str:
        if not (path := self.path(name)):
            return UNKNOWN
        return self.written[path] if path in self.written else self.read_saved(path)

    def write(self, name: str, text: str, appends: bool = False) -> None:
        if path := self.path(name):
            self.written[path] = (self.read(name) if appends else "") + text
