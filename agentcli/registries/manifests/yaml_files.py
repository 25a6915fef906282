"""Reads the locks of pnpm and Yarn, and the pip part of conda's environment.yml."""

import re
from pathlib import Path
from typing import Any

from agentcli.base.errors import UsageError
from agentcli.base.text import read_text
from agentcli.registries.manifests.requirements import add_requirement
from agentcli.registries.manifests.shapes import NOT_FROM_A_REGISTRY, Manifest, as_shape
from agentcli.registries.manifests.yaml_documents import yaml_documents
from agentcli.registries.spec import Ecosystem

_NAME = r"(?:@[\w.~-]+/)?[\w.~-]+"
_PNPM_KEY = re.compile(rf"/?({_NAME})[@/](\d+\.\d+\.\d[A-Za-z0-9.+-]*)(?:[(_].*)?")
_YARN_HEAD = re.compile(rf'"?({_NAME})@(?:npm:({_NAME})@)?([^,"\n]*)')


def read_pnpm_lock(path: Path) -> Manifest:
    manifest = Manifest(path.parent.resolve())
    for document in yaml_documents(path):
        for key in as_shape(document.get("packages") or {}, dict[str, Any], path):
            if found := _PNPM_KEY.fullmatch(key):
                manifest.lock(path, Ecosystem.NPM, *found.groups())
            else:
                manifest.skip(key, NOT_FROM_A_REGISTRY)
    return manifest


def read_yarn_lock(path: Path) -> Manifest:
    """Yarn 1's format is not YAML, but its entries have the same outline as the later ones."""
    manifest, text = Manifest(path.parent.resolve()), read_text(path)
    if re.search(r"(?m)^<{7} ", text):
        raise UsageError(f"{path} has a merge conflict.", "Run yarn to resolve it.")
    for entry in re.split(r"\n(?=\S)", text):
        version = re.search(r'\n {1,2}version:? "?([^"\s]+)', entry)
        if (head := _YARN_HEAD.match(entry)) and version:
            name, real, wanted = head.groups()
            if wanted.startswith("patch:"):  # What it patches has an entry of its own.
                continue
            if re.search("[:/]", wanted.removeprefix("npm:").rstrip(": ")):
                manifest.skip(name, NOT_FROM_A_REGISTRY)
            else:
                manifest.lock(path, Ecosystem.NPM, real or name, version[1])
    return manifest


def read_environment(path: Path) -> Manifest:
    manifest = Manifest(path.parent.resolve())
    for document in yaml_documents(path):
        for entry in as_shape(document.get("dependencies") or [], list[str | dict[str, Any]], path):
            if isinstance(entry, str):
                manifest.skip("conda's packages", "only those under pip are checked")
                continue
            lines = as_shape(entry.get("pip") or [], list[str], path)
            has_own_index = any(re.match(r"-[if] |--(?:\S*index|find)", line) for line in lines)
            for line in lines:
                if has_own_index or line.startswith("-"):
                    manifest.skip(line, "pip's options are not followed in this file")
                else:
                    add_requirement(manifest, path, line)
    return manifest
