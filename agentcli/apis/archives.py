"""Reads the files of a .tar.gz or .zip in memory, within limits. Nothing in it is trusted."""

import contextlib
import gzip
import io
import tarfile
import time
import zipfile
import zlib
from collections.abc import Callable, Iterator
from typing import IO

from agentcli.base.errors import ServiceError
from agentcli.base.text import MAX_FILE_BYTES, MEGABYTE

MAX_MEMBERS = 100_000
MAX_UNPACKED_BYTES = 1000 * MEGABYTE
MAX_KEPT_BYTES = 100 * MEGABYTE
MAX_SECONDS = 30
_DAMAGE = (tarfile.TarError, zipfile.BadZipFile, zlib.error, EOFError, OSError, RuntimeError)


class NoUsableArchiveError(ServiceError):
    """A release has no archive that can be read within the limits. Trying again will not help."""


def read_files(filename: str, data: bytes, is_needed: Callable[[str], object]) -> dict[str, bytes]:
    """Return every file by its path below the top folder. Those that are not needed are empty."""
    files: dict[str, bytes] = {}
    kept_bytes = 0
    is_zip = filename.endswith(".zip")
    members = _zip_members(data) if is_zip else _tar_members(_LimitedGzip(filename, data))
    try:
        for count, (name, file) in enumerate(members, 1):
            if file:
                path = name.removeprefix("./").partition("/")[2]
                files[path] = file.read(MAX_FILE_BYTES + 1) if is_needed(path) else b""
                kept_bytes += len(files[path])
            if count > MAX_MEMBERS or kept_bytes > MAX_KEPT_BYTES:
                raise _too_large(filename)
    except (*_DAMAGE, ValueError) as error:
        raise unsound(filename) from error
    return files


def unsound(filename: str) -> NoUsableArchiveError:
    return NoUsableArchiveError(f"{filename} is not a sound archive.", "Try another version.")


def _zip_members(data: bytes) -> Iterator[tuple[str, IO[bytes] | None]]:
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        for member in archive.infolist():
            # The other methods have no limit on what one read may unpack.
            is_readable = not member.is_dir() and member.compress_type <= zipfile.ZIP_DEFLATED
            with archive.open(member) if is_readable else contextlib.nullcontext() as file:
                yield member.filename, file


def _tar_members(stream: gzip.GzipFile) -> Iterator[tuple[str, IO[bytes] | None]]:
    """Yield each member's name, with its contents unless it is a folder, a link or a device."""
    with tarfile.open(fileobj=stream, mode="r:") as archive:
        for member in archive:
            yield member.name, archive.extractfile(member) if member.isfile() else None


class _LimitedGzip(gzip.GzipFile):
    """Refuses to unpack too much, or for too long. A tar header may claim any size."""

    def __init__(self, filename: str, data: bytes) -> None:
        super().__init__(fileobj=io.BytesIO(data))
        self._filename = filename
        self._deadline = time.monotonic() + MAX_SECONDS

    def read(self, size: int | None = -1) -> bytes:
        if size is None or not 0 <= size <= 2 * MAX_FILE_BYTES:
            raise _too_large(self._filename)
        self._check(self.tell() + size)
        return super().read(size)

    def seek(self, offset: int, whence: int = io.SEEK_SET) -> int:
        self._check(offset)
        return super().seek(offset, whence)

    def _check(self, position: int) -> None:
        if position > MAX_UNPACKED_BYTES or time.monotonic() > self._deadline:
            raise _too_large(self._filename)


def _too_large(filename: str) -> NoUsableArchiveError:
    return NoUsableArchiveError(
        f"{filename} holds too much to be read.",
        "Install it in an environment, and name that with --python.",
    )
