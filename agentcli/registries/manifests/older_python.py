"""Reads the dependencies in a Pipfile or a setup.cfg."""

import configparser
import re
from pathlib import Path
from typing import Any

from agentcli.base.errors import UsageError
from agentcli.base.text import one_line, read_text, read_toml
from agentcli.registries.manifests.requirements import add_requirement
from agentcli.registries.manifests.shapes import NOT_FROM_A_REGISTRY, Manifest, as_shape

_NOT_PACKAGES = ("source", "requires", "scripts", "pipenv")


def read_pipfile(path: Path) -> Manifest:
    manifest = Manifest(path.parent.resolve())
    groups = {key: it for key, it in read_toml(path).items() if key not in _NOT_PACKAGES}
    for group in as_shape(groups, dict[str, dict[str, str | dict[str, Any]]], path).values():
        for name, entry in group.items():
            details = entry if isinstance(entry, dict) else {"version": entry}
            if details.keys() & {"git", "path", "file"}:
                manifest.skip(name, NOT_FROM_A_REGISTRY)
            elif details.get("index", "pypi") != "pypi":
                manifest.skip(name, "it comes from another index")
            else:
                version = str(details.get("version", "*"))
                add_requirement(manifest, path, name if version == "*" else name + version)
    return manifest


def read_setup_cfg(path: Path) -> Manifest:
    manifest, parser = (
        Manifest(path.parent.resolve()),
        configparser.ConfigParser(interpolation=None),
    )
    try:
        parser.read_string(read_text(path), str(path))
    except configparser.Error as error:
        raise UsageError(f"{path} cannot be read: {one_line(str(error))}.", "Correct it.") from None
    keys = ("install_requires", "setup_requires", "tests_require")
    values = [parser.get("options", key, fallback="") for key in keys]
    if parser.has_section(extras := "options.extras_require"):
        values += parser[extras].values()
    for value in values:
        # As in setuptools, semicolons separate the entries of a single line.
        for line in value.split("\n" if "\n" in value else ";"):
            line = re.sub(r"(?:^|\s)#.*", "", line).strip()
            if line.startswith(("file:", "%(")):
                manifest.skip(line, "it only refers to another list")
            elif line:
                add_requirement(manifest, path, line)
    return manifest
