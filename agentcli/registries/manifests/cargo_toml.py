"""Reads the dependencies in a Cargo.toml."""

from pathlib import Path

from msgspec import Struct, field

from agentcli.base.text import read_toml
from agentcli.registries.manifests.shapes import (
    IN_THE_WORKSPACE,
    NOT_FROM_A_REGISTRY,
    Manifest,
    as_shape,
)
from agentcli.registries.spec import Ecosystem, with_range


class _Dependency(Struct):
    version: str = ""
    package: str = ""
    path: str = ""
    git: str = ""
    registry: str = ""
    workspace: bool = False


class _Tables(Struct, rename="kebab"):
    dependencies: dict[str, str | _Dependency] = {}
    dev_dependencies: dict[str, str | _Dependency] = {}
    build_dependencies: dict[str, str | _Dependency] = {}


class _Document(_Tables):
    workspace: _Tables = field(default_factory=_Tables)
    target: dict[str, _Tables] = {}
    patch: dict[str, dict[str, str | _Dependency]] = {}


def read_cargo_toml(path: Path) -> Manifest:
    document = as_shape(read_toml(path), _Document, path)
    manifest = Manifest(path.parent.resolve())
    root = _workspace_root(manifest.folder) or document
    patched = _patched(root) | _patched(document)
    for tables in (document, document.workspace, *document.target.values()):
        for table in (tables.dependencies, tables.dev_dependencies, tables.build_dependencies):
            for name, entry in table.items():
                if isinstance(entry, _Dependency) and entry.workspace:
                    entry = root.workspace.dependencies.get(name, entry)
                dependency = _Dependency(entry) if isinstance(entry, str) else entry
                _add(manifest, path, name, patched.get(dependency.package or name, dependency))
    return manifest


def _add(manifest: Manifest, path: Path, name: str, dependency: _Dependency) -> None:
    if dependency.workspace:
        manifest.skip(name, IN_THE_WORKSPACE)
    elif dependency.path or dependency.git:
        manifest.skip(name, NOT_FROM_A_REGISTRY)
    elif dependency.registry:
        manifest.skip(name, f"it comes from the registry {dependency.registry!r}")
    else:
        name = dependency.package or name
        manifest.add(path, with_range, Ecosystem.CRATES, name, dependency.version)


def _patched(document: _Document) -> dict[str, _Dependency]:
    """Return the crates that [patch] replaces with a path or a git repository, by name."""
    return {
        entry.package or name: entry
        for table in document.patch.values()
        for name, entry in table.items()
        if isinstance(entry, _Dependency) and (entry.path or entry.git)
    }


def _workspace_root(folder: Path) -> _Document | None:
    for root in (ancestor / "Cargo.toml" for ancestor in (folder, *folder.parents)):
        if root.is_file() and "workspace" in (document := read_toml(root)):
            return as_shape(document, _Document, root)
    return None
