"""Runs git in a project, without any program that the repository's own settings name."""

import os
import subprocess
from collections.abc import Mapping
from functools import cached_property
from pathlib import Path

from agentcli.base.errors import UsageError
from agentcli.base.text import one_line
from agentcli.project.files.gate import Gate, real_path
from agentcli.project.programs import find_program

SECONDS = 20
_HARMLESS = {
    "core.fsmonitor": "false",
    "core.hooksPath": os.devnull,
    "core.quotePath": "false",
    "log.showSignature": "false",
    "protocol.allow": "never",
}


def has_repository(root: Path) -> bool:
    return (root / ".git").is_file() or (root / ".git/HEAD").is_file()


class Repository:
    def __init__(self, gate: Gate) -> None:
        if not (program := find_program("git", gate.root)):
            raise UsageError("git is not installed.")
        self.gate = gate
        self.program = str(program)

    def read(self, *arguments: str) -> str:
        return self.run(*arguments).decode(errors="replace")

    def names(self, *arguments: str) -> list[str]:
        """Return what a command prints with `-z`."""
        return [os.fsdecode(name) for name in self.run(*arguments).split(b"\0") if name]

    def commit_id(self, revision: str) -> str:
        """Return "" if that is no commit."""
        try:
            return self.read("rev-parse", "--verify", "--end-of-options", f"{revision}^0").strip()
        except UsageError:
            return ""

    def hooks_folder(self) -> Path:
        settings = {name: value for name, value in self._settings.items() if "hooks" not in name}
        named = self.run("rev-parse", "--git-path", "hooks", settings=settings)
        return real_path(self.gate.root / os.fsdecode(named).rstrip("\n"))

    def run(
        self,
        *arguments: str,
        settings: Mapping[str, str] | None = None,
        variables: Mapping[str, str] | None = None,
        given: bytes = b"",
    ) -> bytes:
        """`settings` take the place of the harmless ones."""
        settings, root = self._settings if settings is None else settings, self.gate.root
        own = {"GIT_OPTIONAL_LOCKS": "0", "GIT_NO_LAZY_FETCH": "1", **(variables or {})}
        own |= {"GIT_CONFIG_COUNT": str(len(settings))} if settings else {}
        for number, (name, value) in enumerate(settings.items()):
            own |= {f"GIT_CONFIG_KEY_{number}": name, f"GIT_CONFIG_VALUE_{number}": value}
        try:
            done = subprocess.run(
                [self.program, "--literal-pathspecs", f"--work-tree={root}", *arguments],
                cwd=root,
                env=os.environ | own,
                input=given,
                capture_output=True,
                timeout=SECONDS,
            )
        except subprocess.TimeoutExpired:
            raise UsageError(f"git took more than {SECONDS} s.") from None
        if done.returncode:
            raise UsageError(one_line(done.stderr.decode(errors="replace")))
        return done.stdout

    @cached_property
    def _settings(self) -> dict[str, str]:
        """Filters are run on each file that may have changed."""
        names = self.run("config", "--name-only", "--list", "-z", settings=_HARMLESS).split(b"\0")
        return _HARMLESS | {os.fsdecode(name): "" for name in names if name.startswith(b"filter.")}
