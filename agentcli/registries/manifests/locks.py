"""Reads the lock files that are TOML or JSON. Each package is wanted in its exact version."""

import re
from pathlib import Path
from typing import Any

import msgspec
from msgspec import Struct

from agentcli.base.errors import UsageError
from agentcli.base.text import read_json, read_text, read_toml
from agentcli.registries.manifests.shapes import NOT_FROM_A_REGISTRY, Manifest, as_shape
from agentcli.registries.spec import Ecosystem

_LAST_COMMA = re.compile(r'("(?:[^"\\]|\\.)*+")|,(?=\s*+[]}])')
_ELSEWHERE = {"archive", "directory", "editable", "file", "git", "path", "url", "vcs", "virtual"}


class _Package(Struct):
    name: str
    version: str = ""
    source: str | dict[str, Any] = ""


class _Packages(Struct):
    package: list[dict[str, Any]] = []
    packages: list[dict[str, Any]] = []


class _NpmPackage(Struct):
    name: str = ""  # if it is installed under another
    version: str = ""
    resolved: Any = ""
    link: bool = False
    dependencies: dict[str, Any] = {}


class _NpmLock(Struct):
    packages: dict[str, _NpmPackage] | None = None
    dependencies: dict[str, _NpmPackage] = {}


class _BunLock(Struct):
    packages: dict[str, list[Any]] = {}


def read_python_lock(path: Path) -> Manifest:
    """Read the lock of uv, Poetry or PDM, or a pylock.toml."""
    manifest, document = Manifest(path.parent.resolve()), as_shape(read_toml(path), _Packages, path)
    for entry in document.package + document.packages:
        package = as_shape(entry, _Package, path)
        source = package.source if isinstance(package.source, dict) else {}
        kinds = {*entry, *([source["type"]] if isinstance(source.get("type"), str) else source)}
        if kinds & _ELSEWHERE or not package.version:
            manifest.skip(package.name, NOT_FROM_A_REGISTRY)
        else:
            url = str(source.get("registry") or source.get("url") or entry.get("index", ""))
            manifest.lock(path, Ecosystem.PYPI, package.name, package.version, url)
    return manifest


def read_pipfile_lock(path: Path) -> Manifest:
    manifest, groups = Manifest(path.parent.resolve()), read_json(path)
    groups.pop("_meta", None)
    for group in as_shape(groups, dict[str, dict[str, dict[str, Any]]], path).values():
        for name, entry in group.items():
            if set(entry) & _ELSEWHERE or "version" not in entry:
                manifest.skip(name, NOT_FROM_A_REGISTRY)
            else:
                manifest.lock(path, Ecosystem.PYPI, name, str(entry["version"]).lstrip("="))
    return manifest


def read_cargo_lock(path: Path) -> Manifest:
    manifest = Manifest(path.parent.resolve())
    for entry in as_shape(read_toml(path), _Packages, path).package:
        package = as_shape(entry, _Package, path)
        source = str(package.source)
        if source.startswith(("registry+", "sparse+")) and "crates" in source:
            manifest.lock(path, Ecosystem.CRATES, package.name, package.version)
        else:
            manifest.skip(package.name, "it does not come from the public registry")
    return manifest


def read_package_lock(path: Path) -> Manifest:
    manifest, lock = Manifest(path.parent.resolve()), as_shape(read_json(path), _NpmLock, path)
    if lock.packages is None:  # The first format nests them.
        entries = list(lock.dependencies.items())
        for _, entry in entries:
            entries += as_shape(entry.dependencies, dict[str, _NpmPackage], path).items()
    else:
        folders = sorted((key for key in lock.packages if "node_modules/" in key), key=len)
        entries = [(key.rpartition("node_modules/")[2], lock.packages[key]) for key in folders]
    for name, entry in entries:
        real, _, version = entry.version.removeprefix("npm:").rpartition("@")
        is_from_registry = not entry.resolved or "/-/" in str(entry.resolved)
        if entry.link or not (is_from_registry and version[:1].isdigit()):
            manifest.skip(name, NOT_FROM_A_REGISTRY)
        else:
            manifest.lock(
                path, Ecosystem.NPM, entry.name or real or name, version, str(entry.resolved)
            )
    return manifest


def read_bun_lock(path: Path) -> Manifest:
    """It is JSON with a comma after each last item. An entry starts with `name@version`."""
    manifest, text = Manifest(path.parent.resolve()), read_text(path)
    try:
        plain = _LAST_COMMA.sub(lambda found: found[1] or "", text)
        lock = msgspec.json.decode(plain, type=_BunLock)
    except (ValueError, RecursionError) as error:
        raise UsageError(f"{path} is not a lock of Bun: {error}.", "Run bun install.") from None
    for key, entry in lock.packages.items():
        name, _, version = str(entry[0] if entry else "").rpartition("@")
        if re.fullmatch(r"@?[\w./~-]+", name) and re.fullmatch(r"\d+\.\d+\.\d[\w.+-]*", version):
            manifest.lock(path, Ecosystem.NPM, name, version, "".join(map(str, entry[1:2])))
        else:
            manifest.skip(key, NOT_FROM_A_REGISTRY)
    return manifest
