"""Reads the dependencies in a package.json."""

import re
from dataclasses import replace
from pathlib import Path

from msgspec import Struct

from agentcli.base.text import read_json
from agentcli.registries.manifests.shapes import (
    IN_THE_WORKSPACE,
    NOT_FROM_A_REGISTRY,
    Manifest,
    as_shape,
)
from agentcli.registries.manifests.workspaces import npm_member_names
from agentcli.registries.spec import Ecosystem, PackageSpec, parse_spec, with_range

_PATH_OR_URL = re.compile(r"[:/\\]|^\.|\.tgz$")


class _Document(Struct, rename="camel"):
    dependencies: dict[str, str] = {}
    dev_dependencies: dict[str, str] = {}
    optional_dependencies: dict[str, str] = {}
    peer_dependencies: dict[str, str] = {}


def read_package_json(path: Path) -> Manifest:
    document = as_shape(read_json(path), _Document, path)
    manifest = Manifest(path.parent.resolve())
    members = npm_member_names(manifest.folder)
    for name, version in (
        *document.dependencies.items(),
        *document.dev_dependencies.items(),
        *document.optional_dependencies.items(),
        *document.peer_dependencies.items(),
    ):
        if name in members or version.startswith("workspace:"):
            manifest.skip(name, IN_THE_WORKSPACE)
        elif version.startswith(("npm:", "catalog:")) or not _PATH_OR_URL.search(version):
            manifest.add(path, _parse_dependency, name, version)
        else:
            manifest.skip(name, NOT_FROM_A_REGISTRY)
    return manifest


def _parse_dependency(name: str, version: str) -> PackageSpec:
    if version.startswith("npm:"):  # An alias: the package is the one named here.
        spec = parse_spec(version.removeprefix("npm:"), "javascript")
    else:  # pnpm keeps a catalog's ranges in another file.
        spec = with_range(Ecosystem.NPM, name, "" if version.startswith("catalog:") else version)
    return replace(spec, is_never_built_in=True)
