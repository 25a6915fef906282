"""The dependencies that the user's project declares or locks."""

import contextlib
import re
from collections.abc import Iterable
from functools import lru_cache
from pathlib import Path

from agentcli.base.errors import UsageError
from agentcli.base.language_names import LanguageName
from agentcli.base.paths import file_stamp
from agentcli.project.files.gate import Gate
from agentcli.project.project import Project
from agentcli.registries.manifests.read import read_manifest
from agentcli.registries.manifests.workspaces import npm_members
from agentcli.registries.semver import parse_range, parse_version
from agentcli.registries.spec import ECOSYSTEMS, Ecosystem, PackageSpec

_MANIFESTS = {
    Ecosystem.PYPI: (
        "requirements.txt",
        "pyproject.toml",
        "Pipfile",
        "setup.cfg",
        "environment.yml",
    ),
    Ecosystem.NPM: ("package.json",),
    Ecosystem.CRATES: ("Cargo.toml",),
}
_LOCKS = {
    Ecosystem.PYPI: ("uv.lock", "poetry.lock", "pdm.lock", "pylock.toml", "Pipfile.lock"),
    Ecosystem.NPM: ("package-lock.json", "pnpm-lock.yaml", "yarn.lock", "bun.lock"),
    Ecosystem.CRATES: ("Cargo.lock",),
}


def dependencies(project: Project, ecosystem: Ecosystem) -> list[PackageSpec]:
    """Return the dependencies that the project's manifests list, with those of its members.

    A manifest that cannot be read is skipped: these are only hints, and `check-pkg` reports the
    error.
    """
    found = []
    members = npm_members(project.folder) if ecosystem is Ecosystem.NPM else ()
    for file in _files(project, *_MANIFESTS[ecosystem], others=members):
        with contextlib.suppress(UsageError):
            found += read_manifest(file, project.files).wanted
    return found


def pinned(project: Project, spec: PackageSpec) -> PackageSpec:
    """Return the spec with the version that the project locks or asks for, or else unchanged."""
    declared = [each for each in dependencies(project, spec.ecosystem) if each.key == spec.key]
    locked = [
        entry
        for file in _files(project, *_LOCKS[spec.ecosystem])
        for entry in _locked(file, file_stamp(str(file)))
        if entry.key == spec.key
    ]
    # A lock for npm may hold several versions, of which the project itself uses one.
    if (
        spec.ecosystem is Ecosystem.NPM
        and declared
        and (own := parse_range(declared[0].constraint))
    ):
        locked.sort(key=lambda entry: not ((it := parse_version(entry.constraint)) and it in own))
    return next((entry for entry in (*locked, *declared) if entry.constraint), spec)


@lru_cache(maxsize=8)
def _locked(file: Path, _stamp: str) -> list[PackageSpec]:
    """The caller has passed the file through the project's gate."""
    with contextlib.suppress(UsageError):
        return read_manifest(file, Gate(file.resolve().parent)).wanted
    return []


def _files(project: Project, *names: str, others: Iterable[Path] = ()) -> list[Path]:
    folders = dict.fromkeys([project.folder, project.root, *others])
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
