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
    """The Python environment of a project, and the distributions installed in it."""

    def __init__(self, folder: Path, python: Path | None = None) -> None:
        self._folder, self._named = folder, python
        if python:  # A wrong --python is an error at once, whether or not it is needed.
            self.python = find_python(folder, python)

    def read_again(self) -> "Environments":
        return Environments(self._folder, self._named)

    @cached_property
    def python(self) -> PythonEnvironment | None:
        return find_python(self._folder)

    @cached_property
    def distributions(self) -> dict[str, Distribution]:
        return distributions(self.python) if self.python else {}

    def python_version_of(self, name: str) -> str | None:
        """Return the installed version of a Python package, or `None`."""
        found = self.distributions.get(normalise(name))
        return (found and found.version) or None


def node_version_of(name: str, folder: Path) -> str | None:
    """Return the version of an npm package in the nearest `node_modules`, or `None`."""
    if manifest := nearest(f"node_modules/{name}/package.json", folder):
        with contextlib.suppress(UsageError):
            version = read_json(manifest).get("version")
            return version if isinstance(version, str) else None
    return None


def locked_crates(folder: Path) -> dict[str, str]:
    """Return the versions in Cargo.lock by normalised name.

    If a crate has several, the highest wins, because Cargo lists it last.
    """
    if lock := nearest("Cargo.lock", folder):
        with contextlib.suppress(UsageError, KeyError, TypeError):
            crates = read_toml(lock)["package"]
            return {normalise(crate["name"]): str(crate["version"]) for crate in crates}
    return {}
