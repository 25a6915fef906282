"""Reads the dependencies in a package.json."""

import re
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

from msgspec import Struct, field

from agentcli.base.text import read_json
from agentcli.registries.manifests.shapes import (
    IN_THE_WORKSPACE,
    NOT_FROM_A_REGISTRY,
    Manifest,
    as_shape,
)
from agentcli.registries.manifests.workspaces import catalog_range, npm_member_names
from agentcli.registries.spec import Ecosystem, PackageSpec, parse_spec, with_range

_PATH_OR_URL = re.compile(r"[:/\\]|^\.|\.tgz$")
# The last package of a selector such as `a@1`, pnpm's `a@1>b` or Yarn's `**/a/@scope/b`.
_SELECTED = re.compile(r"(?:^|/|(?<=[\w*])>)((?:@[\w.~-]+/)?[\w.~-]+)")


class _Pnpm(Struct):
    overrides: dict[str, str] = {}


class _Document(Struct, rename="camel"):
    dependencies: dict[str, str] = {}
    dev_dependencies: dict[str, str] = {}
    optional_dependencies: dict[str, str] = {}
    peer_dependencies: dict[str, str] = {}
    overrides: dict[str, str | dict[str, Any]] = {}
    resolutions: dict[str, str] = {}
    pnpm: _Pnpm = field(default_factory=_Pnpm)


def read_package_json(path: Path) -> Manifest:
    document = as_shape(read_json(path), _Document, path)
    manifest = Manifest(path.parent.resolve())
    members = npm_member_names(manifest.folder)
    for name, version in (
        *document.dependencies.items(),
        *document.dev_dependencies.items(),
        *document.optional_dependencies.items(),
        *document.peer_dependencies.items(),
        *_overridden(document),
    ):
        if version.startswith("catalog:"):
            version = catalog_range(manifest.folder, name, version.removeprefix("catalog:"))
        if name in members or version.startswith("workspace:"):
            manifest.skip(name, IN_THE_WORKSPACE)
        elif version.startswith("npm:") or not _PATH_OR_URL.search(version):
            manifest.add(path, _parse_dependency, name, version)
        else:
            manifest.skip(name, NOT_FROM_A_REGISTRY)
    return manifest


def _overridden(document: _Document) -> Iterator[tuple[str, str]]:
    """Yield each package whose version npm, Yarn or pnpm is told to replace, with the new one."""
    pending: list[tuple[str, object]] = [
        *document.overrides.items(),
        *document.resolutions.items(),
        *document.pnpm.overrides.items(),
    ]
    for selector, value in pending:
        if isinstance(value, dict):  # npm nests them, and "." is the outer package itself.
            pending += [(selector if key == "." else key, inner) for key, inner in value.items()]
        # `$name` repeats a dependency's range, `-` removes the package, and `//` is a comment.
        elif isinstance(value, str) and value[:1] not in ("$", "-") and selector[:2] != "//":
            yield (_SELECTED.findall(selector) or [selector])[-1], value


def _parse_dependency(name: str, version: str) -> PackageSpec:
    if version.startswith("npm:"):  # An alias: the package is the one named here.
        spec = parse_spec(version.removeprefix("npm:"), "javascript")
    else:
        spec = with_range(Ecosystem.NPM, name, version)
    return replace(spec, is_never_built_in=True)
