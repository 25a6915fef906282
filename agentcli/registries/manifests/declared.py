"""The dependencies that the user's project declares or locks."""

import contextlib
import re
from collections.abc import Iterator
from pathlib import Path

from agentcli.base.errors import UsageError
from agentcli.base.language_names import LanguageName
from agentcli.base.text import read_toml
from agentcli.project.project import Project
from agentcli.registries.manifests.read import read_manifest
from agentcli.registries.spec import ECOSYSTEMS, Ecosystem, PackageSpec, parse_requirement

_MANIFESTS = {
    Ecosystem.PYPI: ("requirements.txt", "pyproject.toml"),
    Ecosystem.NPM: ("package.json",),
    Ecosystem.CRATES: ("Cargo.toml",),
}


def dependencies(project: Project, ecosystem: Ecosystem) -> list[PackageSpec]:
    """Return the dependencies that the project's manifests list.

    A manifest that cannot be read is skipped: these are only hints, and `check-pkg` reports the
    error.
    """
    found = []
    for file in _files(project, *_MANIFESTS[ecosystem]):
        with contextlib.suppress(UsageError):
            found += read_manifest(file, project.files).wanted
    return found


def pinned(project: Project, spec: PackageSpec) -> PackageSpec:
    """Return the spec with the version that the project locks or asks for, or else unchanged."""
    listed = [*_locked(project, spec.ecosystem), *dependencies(project, spec.ecosystem)]
    return next((entry for entry in listed if entry.key == spec.key and entry.constraint), spec)


def _locked(project: Project, ecosystem: Ecosystem) -> Iterator[PackageSpec]:
    for file in (
        _files(project, "uv.lock", "poetry.lock", "pdm.lock") if ecosystem is Ecosystem.PYPI else ()
    ):
        with contextlib.suppress(UsageError, KeyError, TypeError):
            for package in read_toml(file)["package"]:
                if "version" in package:
                    yield parse_requirement(f"{package['name']}=={package['version']}")


def _files(project: Project, *names: str) -> list[Path]:
    folders = dict.fromkeys([project.folder, project.root])
    paths = (folder / name for folder in folders for name in names)
    return [path for path in paths if path.is_file() and project.files.allows(path)]


def language_of(package: str, project: Project) -> LanguageName | None:
    """Return the language whose manifest alone lists a package, given as the user typed it."""
    name = package[:1] + re.split("[@=<>~]", package[1:])[0]
    listing = [
        language
        for language, ecosystem in ECOSYSTEMS.items()
        if ecosystem.normalise(name) in (spec.key for spec in dependencies(project, ecosystem))
    ]
    return listing[0] if listing and not project.environments.python_version_of(name) else None
