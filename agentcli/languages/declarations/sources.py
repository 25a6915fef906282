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
    name: str
    version: str
    place: str  # a folder, or a tarball's name
    files: Callable[[], Files]


def installed_source(project: Project, wanted: PackageSpec) -> PackageFiles | None:
    is_crate = wanted.ecosystem is Ecosystem.CRATES
    copies = dict(_crate_copies(wanted) if is_crate else _node_copies(wanted, project.folder))
    if is_crate and not wanted.constraint:
        locked = locked_crates(project.folder).get(wanted.key)
        wanted = (
            PackageSpec(wanted.ecosystem, wanted.name, f"={locked}")
            if locked
            else pinned(project, wanted)
        )
    allowed = semver.parse_range(wanted.constraint, is_crate)
    fitting = {
        key: version
        for version in copies
        if (key := semver.parse_version(version))
        if not wanted.constraint or (allowed and key in allowed)
    }
    if not fitting:
        return None
    folder = copies[version := fitting[max(fitting)]]
    return PackageFiles(wanted.name, version, str(folder), lambda: _folder_files(folder))


def tarball_source(releases: Releases, wanted: PackageSpec) -> PackageFiles:
    found, release = releases.choose(wanted)
    if not release.archives:
        raise ServiceError(f"The registry lists no tarball of {wanted.name} {release.version}.")
    archive = release.archives[0]

    def files() -> Files:
        try:
            file = download(releases.fetcher, found.index, archive)
            with tarfile.open(fileobj=file, mode="r|gz") as tarball:
                return {path: partial(bytes, data) for path, data in _tarball_files(tarball)}
        except (tarfile.TarError, zlib.error, EOFError) as error:
            cause = f"{archive.filename} is not a sound tarball."
            raise ServiceError(cause, "Try again, or install the package.") from error

    return PackageFiles(wanted.name, release.version, archive.filename, files)


def _node_copies(wanted: PackageSpec, folder: Path) -> Iterator[tuple[str, Path]]:
    manifest = nearest(f"node_modules/{wanted.name}/package.json", folder)
    if manifest and (version := node_version_of(wanted.name, folder)):
        yield version, manifest.parent


def _crate_copies(wanted: PackageSpec) -> Iterator[tuple[str, Path]]:
    home = Path(os.environ.get("CARGO_HOME") or Path.home() / ".cargo")
    length = len(wanted.key)
    for folder in home.glob("registry/src/*/*-*"):
        if normalise(folder.name[: length + 1]) == f"{wanted.key}-":
            yield folder.name[length + 1 :], folder


def _folder_files(root: Path) -> Files:
    """A link could lead out of the package, to the user's secrets, so none is followed."""
    found: Files = {}
    for folder, folders, names in os.walk(root):
        folders[:] = sorted(set(folders) - _SKIPPED_FOLDERS)
        for file in (Path(folder, it) for it in sorted(names) if it.lower().endswith(_SUFFIXES)):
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
