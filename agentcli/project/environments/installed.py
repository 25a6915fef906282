"""One view of what a project has installed, in every language. Each part is read on first use."""

import contextlib
from functools import cached_property
from pathlib import Path

from agentcli.base.errors import UsageError
from agentcli.base.paths import nearest
from agentcli.base.text import read_json, read_toml
from agentcli.project.environments.distributions import Distribution, distributions, normalise
from agentcli.project.environments.python import PythonEnvironment, find_python


class Environments:
    def __init__(self, folder: Path, python: Path | None = None) -> None:
        self._folder = folder
        if python:  # A wrong --python is an error at once, whether or not it is needed.
            self.python = find_python(folder, python)

    @cached_property
    def python(self) -> PythonEnvironment | None:
        return find_python(self._folder)

    @cached_property
    def distributions(self) -> dict[str, Distribution]:
        return distributions(self.python) if self.python else {}

    def python_version_of(self, name: str) -> str | None:
        found = self.distributions.get(normalise(name))
        return (found and found.version) or None


def node_version_of(name: str, folder: Path) -> str | None:
    if manifest := nearest(f"node_modules/{name}/package.json", folder):
        with contextlib.suppress(UsageError):
            version = read_json(manifest).get("version")
            return version if isinstance(version, str) else None
    return None


def locked_crates(folder: Path) -> dict[str, str]:
    """Versions by normalised name. Of several, Cargo lists the highest last."""
    if lock := nearest("Cargo.lock", folder):
        with contextlib.suppress(UsageError, KeyError, TypeError):
            return {normalise(it["name"]): str(it["version"]) for it in read_toml(lock)["package"]}
    return {}
