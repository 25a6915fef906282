"""Chooses the right reader for a manifest, by its file name."""

import re
from collections.abc import Callable, Collection
from pathlib import Path

from agentcli.base.errors import UsageError
from agentcli.project.files.gate import Gate
from agentcli.registries.manifests import locks, older_python, yaml_files
from agentcli.registries.manifests.cargo_toml import read_cargo_toml
from agentcli.registries.manifests.package_json import read_package_json
from agentcli.registries.manifests.pyproject import read_pyproject
from agentcli.registries.manifests.requirements import read_together
from agentcli.registries.manifests.shapes import Manifest
from agentcli.registries.routing.python_indexes import PythonIndexes

_UNSUPPORTED = (".lock", ".lockb", "-lock.json", ".yaml", ".yml", ".py", ".cfg")
_READERS: dict[str, Callable[[Path], Manifest]] = {  # by the file's name, in lower case
    r".*(?:uv|poetry|pdm|\.py)\.lock|pylock(?:\..+)?\.toml": locks.read_python_lock,
    r".*pipfile\.lock": locks.read_pipfile_lock,
    r".*cargo\.lock": locks.read_cargo_lock,
    r".*(?:package-lock|npm-shrinkwrap)\.json": locks.read_package_lock,
    r".*bun\.lock": locks.read_bun_lock,
    r".*pnpm-lock\.yaml": yaml_files.read_pnpm_lock,
    r".*yarn\.lock": yaml_files.read_yarn_lock,
    r".*(?:environment|env|conda).*\.ya?ml": yaml_files.read_environment,
    r".*pipfile": older_python.read_pipfile,
    r".*setup\.cfg": older_python.read_setup_cfg,
}
USUAL_NAMES = ("pyproject.toml", "package.json", "cargo.toml")


def read_manifests(
    paths: list[Path], gate: Gate, trusted_hosts: Collection[str], shared: PythonIndexes
) -> list[Manifest]:
    """Read several manifests. Index options of requirements files are added to `shared`."""
    other_endings = (*_UNSUPPORTED, ".json", ".toml", "pipfile")
    for_pip = [path for path in paths if not path.name.lower().endswith(other_endings)]
    together = read_together(for_pip, gate, trusted_hosts, shared)
    manifests = {path: together.get(path) or read_manifest(path, gate) for path in paths}
    for path, manifest in manifests.items():
        manifest.path = path
        if not (manifest.wanted or manifest.skipped):
            if not (path in together or path.name.lower() in USUAL_NAMES or _reader_of(path)):
                raise _unsupported(path)  # It is another tool's file, such as pixi.toml.
            manifest.skipped[str(path)] = "no dependencies were found in it"
    return list(manifests.values())


def read_manifest(path: Path, gate: Gate) -> Manifest:
    """Read one manifest. Raise `UsageError` for a kind of file that is not supported."""
    name, reader = path.name.lower(), _reader_of(path)
    if name.endswith(_UNSUPPORTED) and not reader:
        raise _unsupported(path)
    gate.check_link(path, str(path))
    if reader:
        return reader(path)
    if name.endswith(".json"):
        return read_package_json(path)
    if name.endswith(".toml"):
        return read_cargo_toml(path) if "cargo" in name else read_pyproject(path)
    return read_together([path], gate, (), PythonIndexes())[path]


def _reader_of(path: Path) -> Callable[[Path], Manifest] | None:
    name = path.name.lower()
    return next((reader for names, reader in _READERS.items() if re.fullmatch(names, name)), None)


def _unsupported(path: Path) -> UsageError:
    return UsageError(
        f"{path} is not a kind of file that we can read.",
        "Give a requirements file, pyproject.toml, package.json, Cargo.toml or a lock file.",
    )
