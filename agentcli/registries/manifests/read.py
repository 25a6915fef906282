"""Chooses the right reader for a manifest, by its file name."""

from collections.abc import Collection
from pathlib import Path

from agentcli.base.errors import UsageError
from agentcli.project.files.gate import Gate
from agentcli.registries.manifests.cargo_toml import read_cargo_toml
from agentcli.registries.manifests.package_json import read_package_json
from agentcli.registries.manifests.pyproject import read_pyproject
from agentcli.registries.manifests.requirements import read_together
from agentcli.registries.manifests.shapes import Manifest
from agentcli.registries.routing.python_indexes import PythonIndexes

_UNSUPPORTED = (".lock", "-lock.json", ".yaml", ".yml", ".py", ".cfg", "pipfile", "pylock.toml")
USUAL_NAMES = ("pyproject.toml", "package.json", "cargo.toml")


def read_manifests(
    paths: list[Path], gate: Gate, trusted_hosts: Collection[str], shared: PythonIndexes
) -> list[Manifest]:
    """Read several manifests. Index options of requirements files are added to `shared`."""
    for_pip = [
        path for path in paths if not path.name.lower().endswith((*_UNSUPPORTED, ".json", ".toml"))
    ]
    together = read_together(for_pip, gate, trusted_hosts, shared)
    manifests = {path: together.get(path) or read_manifest(path, gate) for path in paths}
    for path, manifest in manifests.items():
        if not (manifest.wanted or manifest.skipped):
            if path not in together and path.name.lower() not in USUAL_NAMES:
                raise _unsupported(path)  # It is another tool's file, such as pixi.toml.
            manifest.skipped[str(path)] = "no dependencies were found in it"
    return list(manifests.values())


def read_manifest(path: Path, gate: Gate) -> Manifest:
    """Read one manifest. Raise `UsageError` for a kind of file that is not supported."""
    name = path.name.lower()
    if name.endswith(_UNSUPPORTED):
        raise _unsupported(path)
    gate.check_link(path, str(path))
    if name.endswith(".json"):
        return read_package_json(path)
    if name.endswith(".toml"):
        return read_cargo_toml(path) if "cargo" in name else read_pyproject(path)
    return read_together([path], gate, (), PythonIndexes())[path]


def _unsupported(path: Path) -> UsageError:
    return UsageError(
        f"{path} is not a kind of file that we can read.",
        "Give a requirements file, pyproject.toml, package.json or Cargo.toml.",
    )
