"""Finds the root and the members of a uv or npm workspace."""

import contextlib
import re
from collections.abc import Iterator
from pathlib import Path, PurePosixPath
from typing import Any

from agentcli.base.errors import UsageError
from agentcli.base.text import read_json, read_text, read_toml
from agentcli.project.environments.distributions import normalise
from agentcli.registries.manifests.yaml_documents import yaml_documents


def uv_root(folder: Path) -> Path | None:
    """Return the nearest pyproject.toml with [tool.uv.workspace], in `folder` or above."""
    for file in (ancestor / "pyproject.toml" for ancestor in (folder, *folder.parents)):
        # A broken file above matters only if it may be the root.
        if file.is_file() and "workspace" in read_text(file):
            with contextlib.suppress(KeyError, TypeError):
                if isinstance(read_toml(file)["tool"]["uv"]["workspace"], dict):
                    return file
    return None


def uv_member_names(folder: Path) -> set[str]:
    """Return the normalised names of the members of the uv workspace that holds `folder`."""
    names = set()
    with contextlib.suppress(UsageError, ValueError, NotImplementedError, TypeError):
        root = uv_root(folder)
        patterns = read_toml(root)["tool"]["uv"]["workspace"].get("members", []) if root else []
        for pattern in patterns:
            for member in _matching((root or folder).parent, PurePosixPath(pattern).parts):
                with contextlib.suppress(UsageError, KeyError, TypeError):
                    names.add(normalise(read_toml(member / "pyproject.toml")["project"]["name"]))
    return names


def npm_root(member: Path) -> Path | None:
    """Return the folder of the npm workspace that lists `member`, if there is one."""
    return next((root for root in member.parents if member in npm_members(root)), None)


def npm_member_names(folder: Path) -> set[str]:
    """Return the package names of the members of the npm workspaces in `folder` and above.

    npm links these by name alone, so a dependency on one looks like any other.
    """
    members = (member for root in (folder, *folder.parents) for member in npm_members(root))
    names = (_package_json(member).get("name") for member in members)
    return {name for name in names if isinstance(name, str)}


def npm_members(root: Path) -> Iterator[Path]:
    listed = _package_json(root).get("workspaces")
    listed = listed or _pnpm_workspace(root)
    patterns = listed.get("packages") if isinstance(listed, dict) else listed
    for pattern in patterns if isinstance(patterns, list) else []:
        plain = re.sub(r"(?:\*\*/)+", "**/", str(pattern))  # Each repeat would walk it all again.
        with contextlib.suppress(ValueError, NotImplementedError):  # not a relative pattern
            yield from _matching(root, PurePosixPath(plain).parts)


def catalog_range(folder: Path, name: str, catalog: str) -> str:
    """Return what a catalog of pnpm or Bun, in `folder` or above, asks of a package. Or ""."""
    for root in (folder, *folder.parents):
        manifest = _package_json(root)
        for holder in (_pnpm_workspace(root), manifest.get("workspaces", {}), manifest):
            with contextlib.suppress(KeyError, TypeError):
                if catalog in ("", "default") and "catalog" in holder:
                    return str(holder["catalog"][name])
                return str(holder["catalogs"][catalog or "default"][name])
    return ""


def _pnpm_workspace(root: Path) -> dict[str, Any]:
    with contextlib.suppress(UsageError):
        if (file := root / "pnpm-workspace.yaml").is_file():
            return next(yaml_documents(file), {})
    return {}


def _matching(folder: Path, parts: tuple[str, ...]) -> Iterator[Path]:
    """Yield the folders that match a glob pattern, without entering node_modules."""
    if not parts:
        yield folder
        return
    is_deep = parts[0] == "**"
    if is_deep:
        yield from _matching(folder, parts[1:])
    for child in folder.glob(parts[0].replace("**", "*")):
        is_passed_over = is_deep and (child.is_symlink() or child.name.startswith("."))
        if child.name != "node_modules" and not is_passed_over and child.is_dir():
            yield from _matching(child, parts if is_deep else parts[1:])


def _package_json(folder: Path) -> dict[str, Any]:
    try:
        return read_json(folder / "package.json")
    except UsageError:  # The user did not ask about this file, so it may be absent or broken.
        return {}
