"""Reads the indexes of uv, and of a project that Poetry manages."""

import os
import re
from dataclasses import replace
from pathlib import Path

from agentcli.base.errors import UsageError
from agentcli.base.paths import nearest
from agentcli.base.text import read_toml
from agentcli.project.environments.distributions import normalise
from agentcli.registries.index import Index, basic, public_index
from agentcli.registries.manifests.pyproject_schema import Poetry, Pyproject, Uv, as_list
from agentcli.registries.manifests.shapes import as_shape
from agentcli.registries.manifests.workspaces import uv_root
from agentcli.registries.routing.python_indexes import PythonIndexes, index_at
from agentcli.registries.spec import Ecosystem


def uv_indexes(folder: Path, start: Path) -> PythonIndexes:
    """Read the indexes in force in `folder`. A relative path in a variable starts at `start`."""
    found = _from_environment(start)
    named: dict[str, Index] = {}
    pins: dict[str, list[str]] = {}
    for file in _files(folder):
        if file.name == "pyproject.toml":
            tools = as_shape({"tool": read_toml(file).get("tool", {})}, Pyproject, file).tool
            uv = tools.uv
            found = found.over(_from_poetry(tools.poetry, file.parent, named, pins))
        else:
            uv = as_shape(read_toml(file), Uv, file)
        found = found.over(_from_uv(uv, file.parent, named, pins))
    for package, names in pins.items():
        if undefined := [name for name in names if name not in named]:
            raise UsageError(
                f"pyproject.toml takes {package} from the index {undefined[0]!r}, "
                "which it does not define.",
                "Add that index, or correct the name.",
            )
        found.pinned[package] = [named[name] for name in names]
    return found


def _files(folder: Path) -> list[Path]:
    """Return uv's settings files, highest priority first, including the workspace root's."""
    user = os.environ.get("APPDATA" if os.name == "nt" else "XDG_CONFIG_HOME")
    files = [
        Path(os.environ.get("UV_CONFIG_FILE", "")),
        nearest("uv.toml", folder),
        nearest("pyproject.toml", folder),
        uv_root(folder),
        Path(user or Path.home() / ".config", "uv", "uv.toml"),
        Path("/etc/uv/uv.toml"),
    ]
    return [file for file in dict.fromkeys(files) if file and file.is_file()]


def _from_environment(start: Path) -> PythonIndexes:
    def indexes(*variables: str) -> list[Index]:
        words = " ".join(os.environ.get(variable, "") for variable in variables).split()
        split_words = (re.split(r"^([\w.-]+)=", word) for word in words)
        return [_index(parts[-1], parts[1] if parts[1:] else "", start) for parts in split_words]

    default = next(iter(indexes("UV_DEFAULT_INDEX", "UV_INDEX_URL")), None)
    return PythonIndexes(default, indexes("UV_INDEX", "UV_EXTRA_INDEX_URL"))


def _from_uv(
    uv: Uv, folder: Path, named: dict[str, Index], pins: dict[str, list[str]]
) -> PythonIndexes:
    found = PythonIndexes()
    for entry in uv.index:
        index = _index(entry.url, entry.name, folder)
        named.setdefault(entry.name, index)
        if entry.default:
            found.default = found.default or index
        elif not entry.explicit:
            found.extras.append(index)
    for older in (uv, uv.pip):
        if older.index_url and not found.default:
            found.default = index_at(older.index_url, folder)
        found.extras += [index_at(address, folder) for address in older.extra_index_url]
    for package, sources in uv.sources.items():
        if names := [source.index for source in as_list(sources) if source.index]:
            pins.setdefault(normalise(package), names)
    return found


def _from_poetry(
    poetry: Poetry, folder: Path, named: dict[str, Index], pins: dict[str, list[str]]
) -> PythonIndexes:
    found = PythonIndexes()
    is_pypi_on = True
    for source in poetry.source:
        public = public_index(Ecosystem.PYPI)
        index = index_at(source.url, folder) if source.url else public
        named[source.name] = _with_login(index, "POETRY_HTTP_BASIC", source.name)
        if source.priority != "explicit":
            found.extras.append(named[source.name])
        is_pypi_on &= source.priority not in ("primary", "default")
    if not is_pypi_on:
        found.default = found.extras.pop()
    for package, dependency in poetry.all_dependencies():
        if dependency.source.lower() not in ("", "pypi"):
            pins.setdefault(normalise(package), [dependency.source])
        elif dependency.source and any(source.url for source in poetry.source):
            found.pinned[normalise(package)] = [public_index(Ecosystem.PYPI)]
    return found


def _index(address: str, name: str, folder: Path) -> Index:
    return _with_login(index_at(address, folder), "UV_INDEX", name)


def _with_login(index: Index, prefix: str, name: str) -> Index:
    """Add the login from the variables PREFIX_NAME_USERNAME and _PASSWORD, if they are set."""
    stem = f"{prefix}_{re.sub(r'[^A-Za-z0-9]', '_', name).upper()}"
    user, password = (os.environ.get(f"{stem}_{part}", "") for part in ("USERNAME", "PASSWORD"))
    return replace(index, authorization=basic(user, password)) if user or password else index
