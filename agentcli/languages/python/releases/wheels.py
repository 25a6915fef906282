"""Reads a wheel as a tree of modules, without installing it."""

import platform
import re
import sys
import zipfile
import zlib
from collections import defaultdict
from collections.abc import Callable, Iterator, Set
from contextlib import contextmanager, suppress
from functools import cached_property
from pathlib import Path
from typing import IO, cast

from agentcli.apis.downloads import download, local_path, require_reachable
from agentcli.apis.remote_file import RemoteFile
from agentcli.base.atomic import write_atomically
from agentcli.base.cache import Cache
from agentcli.base.errors import ServiceError
from agentcli.base.text import MAX_FILE_BYTES, MEGABYTE
from agentcli.registries.fetcher import Fetcher
from agentcli.registries.index import Index
from agentcli.registries.records import Archive, Release

MAX_FILES = 100_000
MAX_UNPACKED_BYTES = 500 * MEGABYTE
_MODULE_TEXT = re.compile(r"(?:[\w-]+/)*\w+\.pyi?")  # Such a path cannot leave its folder.
_PLATFORM = {"darwin": "macosx", "win32": "win"}.get(sys.platform, "manylinux")
_INSTALLED_ELSEWHERE = re.compile(r"^[^/]+\.data/(?:pure|plat)lib/")


def best_wheel(release: Release) -> Archive:
    """Return the release's wheel that best fits this machine.

    Any wheel can be read, but this one is the most likely to match what runs here.
    """

    def preference(wheel: Archive) -> tuple[bool, ...]:
        name = wheel.filename
        tags = ("py3-none-any", "-cp3", _PLATFORM, platform.machine().lower())
        return tuple(tag in name for tag in tags)

    return max(release.archives, key=preference)


def whole_wheel(fetcher: Fetcher, index: Index, archive: Archive) -> "Wheel":
    """Return a wheel that is downloaded in full, and checked against its hash, on first use."""
    return Wheel(archive, lambda: download(fetcher, index, archive), is_whole=True)


def remote_wheel(fetcher: Fetcher, index: Index, archive: Archive, deadline: float) -> "Wheel":
    """Return a wheel that fetches only the parts that are read.

    Parts cannot be checked against the wheel's hash, only against the zip's own checksums.
    """

    def open_file() -> IO[bytes]:
        if local_path(index, archive):
            return download(fetcher, index, archive)
        require_reachable(fetcher, archive)
        headers = index.headers_for(archive.url)
        return cast(
            IO[bytes], RemoteFile(fetcher.http, archive.url, archive.size, headers, deadline)
        )

    return Wheel(archive, open_file, is_whole=False)


def _total_size(folder: Path, paths: list[str]) -> bytes:
    """Return the files' total size, which shows if one was lost or cut short after unpacking."""
    return b"%d" % sum((folder / path).stat().st_size for path in paths)


class Wheel:
    """A `Tree` over a wheel. The file is opened only when the caches lack something."""

    def __init__(
        self, archive: Archive, open_file: Callable[[], IO[bytes]], is_whole: bool
    ) -> None:
        self._name = archive.filename
        self._stamp = f"{archive.digest or archive.url} {is_whole}"
        self._open_file = open_file

    @cached_property
    def paths(self) -> dict[str, str]:
        """Map the installed path of each module file to its name in the zip."""
        cache, key = Cache("wheel-lists-1"), (self._name, self._stamp)
        names = cache.load(key, list[str])
        if names is None:
            suffixes = (".py", ".pyi", ".so", ".pyd")
            names = [name for name in self._zip.namelist() if name.endswith(suffixes)]
            if len(names) > MAX_FILES:
                raise ServiceError(f"{self._name} holds more than {MAX_FILES:,} modules.")
            cache.store(key, names)
        return {_INSTALLED_ELSEWHERE.sub("", name): name for name in names}

    def entries(self, folder: str) -> Set[str]:
        return self._folders.get(folder, set())

    def read(self, path: str) -> bytes | None:
        with self._reading():
            member = self._zip.getinfo(self.paths[path])
            if member.file_size > MAX_FILE_BYTES or member.compress_type > zipfile.ZIP_DEFLATED:
                return None
            with self._zip.open(member) as file:
                return file.read(MAX_FILE_BYTES)

    def unpacked(self) -> Path:
        """Unpack the source and stubs, for a tool that reads only folders. Return the folder."""
        folder = Cache("unpacked-1").path((self._name, self._stamp))
        paths, marker = list(filter(_MODULE_TEXT.fullmatch, self.paths)), folder / ".whole"
        with suppress(OSError):
            if marker.read_bytes() == _total_size(folder, paths):
                return folder
        bytes_left = MAX_UNPACKED_BYTES
        for path in paths:
            data = self.read(path) or b""
            if (bytes_left := bytes_left - len(data)) < 0:
                raise ServiceError(f"{self._name} unpacks to too much source.")
            write_atomically(folder / path, data)
        write_atomically(marker, _total_size(folder, paths))
        return folder

    def location(self, path: str) -> str:
        return f"{self._name}/{path}"

    def stamp(self, path: str) -> str:
        return self._stamp

    @cached_property
    def _zip(self) -> zipfile.ZipFile:
        with self._reading():
            return zipfile.ZipFile(self._open_file())

    @cached_property
    def _folders(self) -> dict[str, set[str]]:
        folders = defaultdict(set)
        for path in self.paths:
            for part in re.finditer(r"[^/]+/?", path):
                folders[path[: part.start()]].add(part[0])
        return folders

    @contextmanager
    def _reading(self) -> Iterator[None]:
        """Turn the errors of a damaged zip into a `ServiceError`."""
        try:
            yield
        except (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError, KeyError) as error:
            raise ServiceError(
                f"{self._name} is not a sound wheel.", "Try another version."
            ) from error
