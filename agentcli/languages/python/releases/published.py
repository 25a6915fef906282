"""Opens a published release, from its wheel or else from its source distribution."""

import contextlib
import io
import platform
import sys
import zipfile
from collections.abc import Callable
from typing import IO, cast

from agentcli.apis.archives import NoUsableArchiveError
from agentcli.apis.downloads import download, fetch_archive, local_path, require_reachable
from agentcli.apis.remote_file import Deadline, RemoteFile
from agentcli.base.atomic import write_atomically
from agentcli.base.cache import Cache
from agentcli.languages.python.releases.sdists import repack
from agentcli.languages.python.releases.wheels import Wheel
from agentcli.registries.fetcher import Fetcher
from agentcli.registries.index import Index
from agentcli.registries.records import Archive, Release

_PLATFORM = {"darwin": "macosx", "win32": "win"}.get(sys.platform, "manylinux")


def best_archive(name: str, release: Release) -> Archive:
    """Return the wheel that best fits this machine, or else the source distribution.

    Any wheel can be read, but this one is the most likely to match what runs here.
    """

    def preference(wheel: Archive) -> tuple[bool, ...]:
        tags = ("py3-none-any", "-cp3", _PLATFORM, platform.machine().lower())
        return tuple(tag in wheel.filename for tag in tags)

    if archive := max(release.archives, key=preference, default=release.source):
        return archive
    raise NoUsableArchiveError(
        f"{name} {release.version} has no wheel, and no source as .tar.gz or .zip.",
        "Choose another version, or install it yourself.",
    )


def open_whole(fetcher: Fetcher, index: Index, archive: Archive) -> Wheel:
    """Return a tree whose archive is downloaded, and checked against its hash, on first use."""
    if _is_wheel(archive):
        return Wheel(archive, lambda: download(fetcher, index, archive), is_whole=True)
    return _source_tree(archive, lambda: fetch_archive(fetcher, index, archive))


def open_in_parts(
    fetcher: Fetcher, index: Index, archive: Archive, deadline: Deadline, max_source_bytes: int
) -> Wheel:
    """Return a tree that fetches only the parts of a wheel that are read.

    Parts cannot be checked against the wheel's hash, only against the zip's own checksums. A
    source distribution can only be fetched whole, so its size is limited.
    """

    def open_file() -> IO[bytes]:
        if local_path(index, archive):
            return io.BytesIO(fetch_archive(fetcher, index, archive))
        require_reachable(fetcher, archive)
        headers = index.headers_for(archive.url)
        file = RemoteFile(fetcher.http, archive.url, archive.size, headers, deadline)
        return cast(IO[bytes], file)

    def fetch_source() -> bytes:
        if (archive.size or open_file().seek(0, io.SEEK_END)) > max_source_bytes:
            raise too_large(archive)
        return fetch_archive(fetcher, index, archive, deadline)

    if _is_wheel(archive):
        return Wheel(archive, open_file, is_whole=False)
    return _source_tree(archive, fetch_source)


def too_large(archive: Archive) -> NoUsableArchiveError:
    return NoUsableArchiveError(f"{archive.filename} is too large to fetch unasked.")


def _is_wheel(archive: Archive) -> bool:
    return archive.filename.endswith(".whl")


def _source_tree(archive: Archive, fetch: Callable[[], bytes]) -> Wheel:
    """Return a tree over a source distribution. Only its modules are kept in the cache."""

    def open_file() -> IO[bytes]:
        cached = Cache("sdists-1").path((archive.filename, archive.digest or archive.url))
        with contextlib.suppress(OSError):
            if zipfile.is_zipfile(cached):
                return io.BytesIO(cached.read_bytes())
        data = repack(archive.filename, fetch())
        with contextlib.suppress(OSError):
            write_atomically(cached, data)
        return io.BytesIO(data)

    return Wheel(archive, open_file, is_whole=True)
