"""The files of an npm package or a crate, at the version that the project has."""

import os
import tarfile
import zlib
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from agentcli.apis.downloads import download
from agentcli.apis.releases import Releases
from agentcli.base.errors import ServiceError, UsageError
from agentcli.base.paths import nearest
from agentcli.base.text import MAX_FILE_BYTES, MEGABYTE, read_bytes
from agentcli.project.environments.distributions import normalise
from agentcli.project.environments.installed import locked_crates, node_version_of
from agentcli.project.project import Project
from agentcli.registries import semver
from agentcli.registries.manifests.declared import pinned
from agentcli.registries.spec import Ecosystem, PackageSpec

MAX_FILES = 20_000
MAX_UNPACKED_BYTES = 500 * MEGABYTE
_SUFFIXES = (".md", ".markdown", ".ts", ".mts", ".js", ".mjs", ".rs")
_SKIPPED_FOLDERS = frozenset({"node_modules", "test", "tests", "examples", "benches", "target"})
Files = dict[str, Callable[[], bytes | None]]  # by relative path


@dataclass(frozen=True)
class PackageFiles:
    """One version of a package. Its files are listed and read only when needed."""

    name: str
    version: str
    place: str  # a folder, or a tarball's name
    files: Callable[[], Files]


def installed_source(project: Project, spec: PackageSpec) -> PackageFiles | None:
    """Return the newest installed copy that fits the spec, or `None`."""
    is_crate = spec.ecosystem is Ecosystem.CRATES
    copies = dict(_crate_copies(spec) if is_crate else _node_copies(spec, project.folder))
    if is_crate and not spec.constraint:
        locked = locked_crates(project.folder).get(spec.key)
        spec = (
            PackageSpec(spec.ecosystem, spec.name, f"={locked}")
            if locked
            else pinned(project, spec)
        )
    allowed = semver.parse_range(spec.constraint, is_crate)
    fitting = {
        key: version
        for version in copies
        if (key := semver.parse_version(version))
        if not spec.constraint or (allowed and key in allowed)
    }
    if not fitting:
        return None
    folder = copies[version := fitting[max(fitting)]]
    return PackageFiles(spec.name, version, str(folder), lambda: _folder_files(folder))


def tarball_source(releases: Releases, spec: PackageSpec) -> PackageFiles:
    """Return a release from the registry. It is downloaded when its files are first needed."""
    found, release = releases.choose(spec)
    if not release.archives:
        raise ServiceError(f"The registry lists no tarball of {spec.name} {release.version}.")
    archive = release.archives[0]

    def files() -> Files:
        try:
            file = download(releases.fetcher, found.index, archive)
            with tarfile.open(fileobj=file, mode="r|gz") as tarball:
                return {path: partial(bytes, data) for path, data in _tarball_files(tarball)}
        except (tarfile.TarError, zlib.error, EOFError) as error:
            cause = f"{archive.filename} is not a sound tarball."
            raise ServiceError(cause, "Try again, or install the package.") from error

    return PackageFiles(spec.name, release.version, archive.filename, files)


def _node_copies(spec: PackageSpec, folder: Path) -> Iterator[tuple[str, Path]]:
    manifest = nearest(f"node_modules/{spec.name}/package.json", folder)
    if manifest and (version := node_version_of(spec.name, folder)):
        yield version, manifest.parent


def _crate_copies(spec: PackageSpec) -> Iterator[tuple[str, Path]]:
    home = Path(os.environ.get("CARGO_HOME") or Path.home() / ".cargo")
    length = len(spec.key)
    for folder in home.glob("registry/src/*/*-*"):
        if normalise(folder.name[: length + 1]) == f"{spec.key}-":
            yield folder.name[length + 1 :], folder


def _folder_files(root: Path) -> Files:
    """Return a reader for each source file. Links are skipped: they could lead to secrets."""
    found: Files = {}
    for folder, folders, names in os.walk(root):
        folders[:] = sorted(set(folders) - _SKIPPED_FOLDERS)
        files = (Path(folder, name) for name in sorted(names) if name.lower().endswith(_SUFFIXES))
        for file in files:
            if file.is_file() and not file.is_symlink() and len(found) < MAX_FILES:
                path = file.relative_to(root).as_posix()
                found[path] = partial(_read, file)
    return found


def _read(file: Path) -> bytes | None:
    """Return the content of a file, or `None` if it is unreadable or too large."""
    try:
        return read_bytes(file, file.name)
    except UsageError:
        return None


def _tarball_files(tarball: tarfile.TarFile) -> Iterator[tuple[str, bytes]]:
    for count, member in enumerate(tarball):
        if count > MAX_FILES or member.offset_data + member.size > MAX_UNPACKED_BYTES:
            limit = MAX_UNPACKED_BYTES // MEGABYTE
            raise ServiceError(f"The tarball holds over {MAX_FILES:,} files or {limit} MB.")
        path = member.name.partition("/")[2]
        is_wanted = path.lower().endswith(_SUFFIXES) and _SKIPPED_FOLDERS.isdisjoint(
            path.split("/")
        )
        file = tarball.extractfile(member) if member.isfile() and is_wanted else None
        if file and member.size <= MAX_FILE_BYTES:
            yield path, file.read()
