"""Finding the root and the members of a uv or npm workspace."""

import contextlib
import re
from collections.abc import Iterator
from pathlib import Path, PurePosixPath
from typing import Any

from agentcli.base.errors import UsageError
from agentcli.base.text import read_json, read_toml, read_unicode


def uv_root(folder: Path) -> Path | None:
    """The pyproject.toml that has [tool.uv.workspace], here or above."""
    for file in (it / "pyproject.toml" for it in (folder, *folder.parents)):
        # A broken file above matters only if it may be the root.
        if file.is_file() and "workspace" in read_unicode(file):
            with contextlib.suppress(KeyError, TypeError):
                if isinstance(read_toml(file)["tool"]["uv"]["workspace"], dict):
                    return file
    return None


def npm_root(member: Path) -> Path | None:
    return next((root for root in member.parents if member in _npm_members(root)), None)


def npm_member_names(folder: Path) -> set[str]:
    """npm links these by name alone, with nothing in the dependency to show it."""
    members = (member for root in (folder, *folder.parents) for member in _npm_members(root))
    return {name for it in members if isinstance(name := _package_json(it).get("name"), str)}


def _npm_members(root: Path) -> Iterator[Path]:
    listed = _package_json(root).get("workspaces")
    patterns = listed.get("packages") if isinstance(listed, dict) else listed
    for pattern in patterns if isinstance(patterns, list) else []:
        plain = re.sub(r"(?:\*\*/)+", "**/", str(pattern))  # Each repeat would walk it all again.
        with contextlib.suppress(ValueError, NotImplementedError):  # not a relative pattern
            yield from _matching(root, PurePosixPath(plain).parts)


def _matching(folder: Path, parts: tuple[str, ...]) -> Iterator[Path]:
    """As `Path.glob`, but it never enters node_modules."""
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
    except UsageError:  # An absent or broken file elsewhere is not the user's question.
        return {}
