"""Reads a git repository, without running any program that its own settings name."""

import os
import subprocess
from pathlib import Path

from agentcli.base.errors import UsageError
from agentcli.base.text import one_line
from agentcli.project.files.gate import Gate, real_path
from agentcli.project.programs import find_program

SECONDS = 20
MAX_COMMITS = 30
MAX_FILES = 200  # of one diff
_HARMLESS = {
    "core.fsmonitor": "false",
    "core.hooksPath": os.devnull,
    "core.quotePath": "false",
    "log.showSignature": "false",
    "protocol.allow": "never",
}
_DIFF = "diff --no-ext-diff --no-textconv --no-color --no-renames --ignore-submodules HEAD".split()


class Repository:
    """`path` narrows what is read to one file or folder."""

    def __init__(self, gate: Gate, path: str = "") -> None:
        if not (program := find_program("git", gate.root)):
            raise UsageError("git is not installed.")
        self._program = str(program)
        self._gate = gate
        self._path = str(gate.resolve(path) if path else gate.root)
        self._settings = dict(_HARMLESS)
        for name in self._run("config", "--name-only", "--list", "-z").split("\0"):
            if name.startswith("filter."):  # They are run on each file that may have changed.
                self._settings[name] = ""

    def status(self) -> str:
        return self._run("status", "--short", "--branch", "--ignore-submodules", "--", self._path)

    def diff(self) -> str:
        """Return the changes since the last commit, apart from those in files of secrets."""
        names = filter(None, self._run(*_DIFF, "--name-only", "-z", "--", self._path).split("\0"))
        readable = [name for name in names if self._gate.allows(self._gate.root / name)]
        more = f"[{len(readable) - MAX_FILES} more files]" if readable[MAX_FILES:] else ""
        return self._run(*_DIFF, "--", *readable[:MAX_FILES]) + more if readable else ""

    def log(self) -> str:
        options = f"-{MAX_COMMITS}", "--no-color", "--format=%h %as %an: %s"
        return self._run("log", *options, "--", self._path)

    def hooks_folder(self) -> Path:
        settings = {name: value for name, value in self._settings.items() if "hooks" not in name}
        named = self._run("rev-parse", "--git-path", "hooks", settings=settings).rstrip("\n")
        return real_path(self._gate.root / named)

    def _run(self, *arguments: str, settings: dict[str, str] | None = None) -> str:
        settings = settings or self._settings
        variables = {"GIT_OPTIONAL_LOCKS": "0", "GIT_CONFIG_COUNT": str(len(settings))}
        for number, (name, value) in enumerate(settings.items()):
            variables |= {f"GIT_CONFIG_KEY_{number}": name, f"GIT_CONFIG_VALUE_{number}": value}
        start = [self._program, "--literal-pathspecs", f"--work-tree={self._gate.root}"]
        try:
            done = subprocess.run(
                [*start, *arguments],
                cwd=self._gate.root,
                env=os.environ | variables | {"GIT_NO_LAZY_FETCH": "1"},
                stdin=subprocess.DEVNULL,
                capture_output=True,
                timeout=SECONDS,
            )
        except subprocess.TimeoutExpired:
            raise UsageError(f"git took more than {SECONDS} s.") from None
        if done.returncode:
            raise UsageError(one_line(done.stderr.decode(errors="replace")))
        return done.stdout.decode(errors="replace")
