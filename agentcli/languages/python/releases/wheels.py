"""Reads a wheel as a tree of modules, without installing it."""

import re
import zipfile
import zlib
from collections import defaultdict
from collections.abc import Callable, Iterator, Set
from contextlib import contextmanager
from functools import cached_property
from typing import IO

from agentcli.base.cache import Cache
from agentcli.base.errors import ServiceError
from agentcli.base.text import MAX_FILE_BYTES
from agentcli.registries.records import Archive

MAX_FILES = 100_000
_METADATA = re.compile(r"[^/]+\.dist-info/METADATA")
_INSTALLED_ELSEWHERE = re.compile(r"^[^/]+\.data/(?:pure|plat)lib/")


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
            return self._read(self.paths[path])

    @cached_property
    def metadata(self) -> str:
        """Return the headers of the wheel's METADATA file, or "" if it has none."""
        cache, key = Cache("wheel-metadata-1"), (self._name, self._stamp)
        if (text := cache.load(key, str)) is None:
            name = next(filter(_METADATA.fullmatch, self._zip.namelist()), None)
            data = (self._read(name) if name else None) or b""
            cache.store(key, text := re.split(r"\r?\n\r?\n", data.decode(errors="replace"))[0])
        return text

    def location(self, path: str) -> str:
        return f"{self._name}/{path}"

    def stamp(self, path: str) -> str:
        return self._stamp

    def _read(self, name: str) -> bytes | None:
        with self._reading():
            member = self._zip.getinfo(name)
            if member.file_size > MAX_FILE_BYTES or member.compress_type > zipfile.ZIP_DEFLATED:
                return None
            with self._zip.open(member) as file:
                return file.read(MAX_FILE_BYTES)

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
