"""Finds the folders that hold an environment's modules, without running its `.pth` files."""

import ast
import contextlib
import os
import re
from collections.abc import Iterator
from importlib.util import find_spec
from pathlib import Path

from agentcli.base.errors import UsageError
from agentcli.base.text import read_utf8
from agentcli.languages.python.api.trees import FolderTree
from agentcli.project.environments.python import PythonEnvironment
from agentcli.project.environments.reach import reach_of
from agentcli.project.files.gate import Gate


def package_folders(environment: PythonEnvironment, gate: Gate) -> list[FolderTree]:
    """Return the folders of `PYTHONPATH`, site-packages and editable installs, in import order."""
    extra = filter(None, os.environ.get("PYTHONPATH", "").split(os.pathsep))
    folders = [FolderTree(gate.folder / entry) for entry in extra]
    admits = reach_of(environment, gate)
    for site in environment.sites:
        folders.append(FolderTree(site, admits=admits))
        for file in sorted([*site.glob("*.pth"), *site.glob("__editable__*finder.py")]):
            for folder in editable_folders(file):
                folder.admits = admits
                # A finder shows only one entry of its folder, and that may be a package's root.
                is_finder = file.suffix != ".pth"
                shown = [folder.root / name for name in folder.entries("")] if is_finder else []
                if all(map(admits, shown or [folder.root])):
                    folders.append(folder)
    return folders


def editable_folders(file: Path) -> Iterator[FolderTree]:
    """Yield the folders that a `.pth` file, or a setuptools finder module, adds to the path."""
    with contextlib.suppress(UsageError, ValueError, SyntaxError, TypeError, AttributeError):
        text = read_utf8(file)
        if file.suffix == ".pth":
            lines = (line.strip() for line in text.splitlines())
            paths = (line for line in lines if line and not re.match(r"#|import\s", line))
            yield from (FolderTree(file.parent / path) for path in paths)
        elif mapping := re.search(r"^MAPPING\b.*?= (\{.*\})$", text, re.MULTILINE):
            for name, location in ast.literal_eval(mapping[1]).items():
                top = name.partition(".")[0]
                root = Path(location).parents[name.count(".")]
                yield FolderTree(root, only={f"{top}/" if (root / top).is_dir() else f"{top}.py"})


def typeshed_folder() -> Path:
    spec = find_spec("typeshed_client")
    assert spec and spec.origin, "It is a dependency."
    return Path(spec.origin).with_name("typeshed")


def stdlib_folders(version: tuple[int, int], source: Path | None) -> list[FolderTree]:
    """Return the user's standard library, if there is one, and then typeshed's stubs for it.

    The stubs also describe the compiled modules.
    """
    stubs = FolderTree(typeshed_folder())
    names, hidden = set(), set()
    version_ranges = re.findall(
        r"^([\w.]+): 3\.(\d+)-(?:3\.(\d+))?", read_utf8(stubs.root / "VERSIONS"), re.M
    )
    for name, first, last in version_ranges:
        if int(first) <= version[1] <= int(last or 99):
            names |= {f"{name}/", f"{name}.pyi"}
        elif "." in name:
            hidden |= {name.replace(".", "/") + ending for ending in ("/", ".pyi")}
    folders = [FolderTree(stubs.root, only=names & stubs.entries(""), hidden=hidden)]
    return [FolderTree(source), *folders] if source else folders
