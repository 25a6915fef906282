"""Reads npm's registries and credentials from .npmrc files and the environment."""

import base64
import os
import re
from collections.abc import Collection
from pathlib import Path

from agentcli.base.errors import UsageError
from agentcli.base.paths import nearest
from agentcli.base.text import read_text
from agentcli.registries.index import Index, basic, public_index
from agentcli.registries.manifests.workspaces import npm_root
from agentcli.registries.routing.variables import expand, expand_address, expand_for
from agentcli.registries.spec import Ecosystem

_LINE = re.compile(r"""^[ \t]*([^#;\s=]+)[ \t]*=[ \t]*(?:"(.*)"|'(.*)'|(\S*))""", re.MULTILINE)


class NpmSettings:
    """The npm settings that apply in one folder."""

    def __init__(self, folder: Path, trusted_hosts: Collection[str]) -> None:
        variables = {
            name[len("npm_config_") :].lower(): value
            for name, value in os.environ.items()
            if name.lower().startswith("npm_config_") and value
        }
        user_file = Path(variables.get("userconfig") or Path.home() / ".npmrc")
        own = _read(_global_file(variables)) | _read(user_file)
        self._project = {
            key: (value, file)
            for file in _project_files(folder)
            if file != user_file
            for key, value in _read(file).items()
        }
        self._variables = variables
        self._own = own
        own_hosts = re.findall(r"//([^/\s]+)", " ".join([*own, *own.values(), *variables.values()]))
        self._trusted_hosts = [*trusted_hosts, *own_hosts]

    def registry_for(self, name: str, override: str) -> Index:
        """Return a package's registry. `override` replaces npm's default, but not a scope's."""
        scope = name.partition("/")[0].lower()
        address = self._get(f"{scope}:registry") or override or self._get("registry")
        index = Index.at(address) if address else public_index(Ecosystem.NPM)
        return Index(index.url, index.authorization or self._authorization(index.url))

    def _authorization(self, url: str) -> str:
        """Return the Authorization value for `url`, from the longest address that matches it."""
        parts = url.partition(":")[2].lower().split("/")
        for length in range(len(parts), 2, -1):
            place = "/".join(parts[:length])
            token, encoded, user, password = (
                self._get(f"{place}/:{key}", url) or self._get(f"{place}:{key}", url)
                for key in ("_authtoken", "_auth", "username", "_password")
            )
            if token or encoded:
                return f"Bearer {token}" if token else f"Basic {encoded}"
            if user and password:
                return basic(user, _decoded(password))
        return ""

    def _get(self, key: str, destination: str = "") -> str:
        """Return a setting with its variables expanded. `destination` is the URL it is sent to."""
        if key in self._variables or key not in self._project:
            return self._variables.get(key) or expand(self._own.get(key, ""))
        value, file = self._project[key]
        if destination:
            return expand_for(destination, value, file, self._trusted_hosts)
        return expand_address(value, file, self._trusted_hosts)


def _project_files(folder: Path) -> list[Path]:
    """Return the project's .npmrc files, from the lowest priority to the highest.

    pnpm prefers a workspace member's file, and npm prefers the root's.
    """
    own = nearest(".npmrc", folder)
    if own is None:
        return []
    pnpm, root = nearest("pnpm-workspace.yaml", folder), npm_root(own.parent)
    return [parent / ".npmrc" for parent in (pnpm and pnpm.parent, own.parent, root) if parent]


def _read(file: Path | None) -> dict[str, str]:
    text = read_text(file) if file and file.is_file() else ""
    return {key.lower(): "".join(value) for key, *value in _LINE.findall(text)}


def _global_file(variables: dict[str, str]) -> Path | None:
    import shutil

    if "globalconfig" in variables:
        return Path(variables["globalconfig"])
    node = shutil.which("node")
    prefix = variables.get("prefix") or (node and Path(node).resolve().parent.parent)
    return Path(prefix, "etc", "npmrc") if prefix else None


def _decoded(password: str) -> str:
    try:
        return base64.b64decode(password + "==").decode()
    except ValueError:
        raise UsageError("A `_password` in .npmrc is not base64.", "Encode it.") from None
