"""Reads the dependencies in a pyproject.toml: the standard tables, and those of uv and Poetry."""

import re
from dataclasses import replace
from itertools import chain
from pathlib import Path

from agentcli.base.text import read_toml
from agentcli.project.environments.distributions import normalise
from agentcli.registries.manifests.pyproject_schema import PackageSource, Pyproject, as_list
from agentcli.registries.manifests.requirements import add_requirement
from agentcli.registries.manifests.shapes import (
    IN_THE_WORKSPACE,
    NOT_FROM_A_REGISTRY,
    Manifest,
    as_shape,
)
from agentcli.registries.manifests.workspaces import uv_root
from agentcli.registries.spec import PackageSpec, parse_requirement

_POETRY_BOUND = re.compile(r"([<>=!~^]*)\s*v?(\d[\w.*+!-]*)")


def read_pyproject(path: Path) -> Manifest:
    tables = read_toml(path)
    document = as_shape(tables, Pyproject, path)
    manifest = Manifest(path.parent.resolve())
    project, tools = document.project, document.tool
    sources = {
        normalise(name): as_list(source)
        for name, source in (_workspace_sources(manifest.folder) | tools.uv.sources).items()
    } | {normalise(project.name): [PackageSource(workspace=True)]}
    for name, source in tools.poetry.all_dependencies():  # These also apply to [project].
        sources[normalise(name)] = [*sources.get(normalise(name), []), source]
    listed = chain(
        project.dependencies,
        *project.optional_dependencies.values(),
        *document.dependency_groups.values(),
        tools.uv.dev_dependencies,
        document.build_system.requires,
    )
    for text in (entry for entry in listed if isinstance(entry, str)):
        name = re.split(r"[^\w.-]", text.strip(), maxsplit=1)[0]
        if not _skip_if_not_from_registry(manifest, name, sources.get(normalise(name), [])):
            add_requirement(manifest, path, text)
    for name, source in tools.poetry.all_dependencies():
        if not _skip_if_not_from_registry(manifest, name, [source]):
            manifest.add(path, _from_poetry, name, source.version)
    if "dependencies" in project.dynamic and not tools.poetry.dependencies:
        manifest.skip("project.dependencies", "they are dynamic; give their file with -r")
    for tool, settings in tables.get("tool", {}).items():
        if tool not in ("uv", "poetry", "setuptools") and _lists_dependencies(settings):
            manifest.skip(f"tool.{tool}", "the dependencies of that tool are not read")
    return manifest


def _lists_dependencies(settings: object) -> bool:
    """Return whether a tool's settings have a list or a table of dependencies, at any depth."""
    pending = [settings]
    for table in pending:
        for key, value in table.items() if isinstance(table, dict) else ():
            if key.endswith("dependencies") and value and isinstance(value, list | dict):
                return True
            pending.append(value)
    return False


def _workspace_sources(folder: Path) -> dict[str, PackageSource | list[PackageSource]]:
    """Return the sources of the uv workspace's root, which its members inherit."""
    root = uv_root(folder)
    if root is None:
        return {}
    return as_shape(
        {"tool": {"uv": read_toml(root)["tool"]["uv"]}}, Pyproject, root
    ).tool.uv.sources


def _skip_if_not_from_registry(manifest: Manifest, name: str, sources: list[PackageSource]) -> bool:
    """Record a dependency as skipped if no registry provides it. Return whether it was."""
    if any(source.workspace for source in sources):
        manifest.skip(name, IN_THE_WORKSPACE)
    elif any(source.git or source.path or source.url for source in sources):
        manifest.skip(name, NOT_FROM_A_REGISTRY)
    else:
        return False
    return True


def _from_poetry(name: str, poetry_range: str) -> PackageSpec:
    ranges = [standard_range(alternative) for alternative in re.split(r"\|+", poetry_range)]
    constraints = ranges if all(ranges) else [""]
    first, *others = (parse_requirement(name + constraint) for constraint in constraints)
    return replace(first, alternatives=tuple(other.constraint for other in others))


def standard_range(poetry_range: str) -> str:
    """Convert a Poetry range such as `^1.2` to standard specifiers such as `>=1.2,<2`."""
    bounds = []
    for sign, version in _POETRY_BOUND.findall(poetry_range):
        if sign not in ("^", "~"):
            bounds.append(("==" if sign in ("", "=") else sign) + version)
            continue
        numeric_prefix = re.split(r"[^\d.]", version)[0]
        numbers = [int(digits) for digits in re.findall(r"\d{1,18}", numeric_prefix)]
        first_nonzero = next(
            (index + 1 for index, number in enumerate(numbers) if number), len(numbers)
        )
        *kept, last = numbers[: first_nonzero if sign == "^" else 2]
        bounds += [f">={version.removesuffix('.*')}", "<" + ".".join(map(str, [*kept, last + 1]))]
    return ",".join(bounds)
