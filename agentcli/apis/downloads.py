"""Downloads whole wheels and tarballs, and checks them against their hashes."""

import contextlib
import hashlib
import io
import zipfile
from pathlib import Path
from typing import IO
from urllib.parse import urlsplit

from agentcli.apis.remote_file import MAX_BYTES, Deadline
from agentcli.base.atomic import write_atomically
from agentcli.base.cache import Cache
from agentcli.base.errors import ServiceError
from agentcli.base.http import host_of, is_web_address
from agentcli.base.text import MEGABYTE
from agentcli.registries.fetcher import Fetcher
from agentcli.registries.index import Index
from agentcli.registries.records import Archive

MAX_SECONDS = 300


def download(fetcher: Fetcher, index: Index, archive: Archive) -> IO[bytes]:
    """Return an archive's contents, from the cache if it holds an intact copy."""
    cached = Cache("archives-1").path((archive.filename, archive.digest or archive.url))
    with contextlib.suppress(OSError):
        data = cached.read_bytes()
        # With no hash, check that it is a zip, and not a partial file or a network's login page.
        if _is_intact(data, archive) if archive.digest else zipfile.is_zipfile(cached):
            return io.BytesIO(data)
    data = fetch_archive(fetcher, index, archive)
    with contextlib.suppress(OSError):
        write_atomically(cached, data)
    return io.BytesIO(data)


def fetch_archive(
    fetcher: Fetcher, index: Index, archive: Archive, deadline: Deadline | None = None
) -> bytes:
    """Fetch an archive, without the cache, and check it against its hash."""
    if archive.size > MAX_BYTES:
        raise ServiceError(
            f"{archive.filename} is larger than {MAX_BYTES // MEGABYTE} MB.",
            "Install it in an environment, and name that with --python.",
        )
    data = _fetch(fetcher, index, archive, deadline)
    if not _is_intact(data, archive):
        raise ServiceError(
            f"{archive.filename} does not match the hash that its index gives.",
            "Try again; if it stays so, tell whoever runs the index.",
        )
    return data


def local_path(index: Index, archive: Archive) -> Path | None:
    """Return the archive's path on this machine, or `None` if it must be downloaded.

    Only an index that is itself a local folder may point at local files.
    """
    from urllib.request import url2pathname

    is_local = index.url.startswith("file:") and archive.url.startswith("file:")
    return Path(url2pathname(urlsplit(archive.url).path)) if is_local else None


def require_reachable(fetcher: Fetcher, archive: Archive) -> None:
    """Raise `ServiceError` if the archive's address is malformed, or if we are offline."""
    if not is_web_address(archive.url):
        raise ServiceError(
            f"The index gives a malformed address for {archive.filename}.",
            "Tell whoever runs the index.",
        )
    if fetcher.offline:
        raise ServiceError(
            f"{archive.filename} is not in the cache.", "Run once without --offline."
        )


def _fetch(fetcher: Fetcher, index: Index, archive: Archive, deadline: Deadline | None) -> bytes:
    if path := local_path(index, archive):
        try:
            return path.read_bytes()
        except OSError as error:
            cause = f"Cannot read {archive.filename}: {error.strerror}."
            raise ServiceError(cause, "Check the folder of the index.") from error
    require_reachable(fetcher, archive)
    response = fetcher.http.fetch(
        archive.url,
        headers=index.headers_for(archive.url),
        follow_redirects=True,
        max_bytes=MAX_BYTES,
        max_seconds=deadline.seconds_left() if deadline else MAX_SECONDS,
        retries=fetcher.retries,
    )
    if response.status != 200:
        raise ServiceError(
            f"{host_of(archive.url)} answered HTTP {response.status} for {archive.filename}.",
            "Try again later.",
        )
    return response.body


def _is_intact(data: bytes, archive: Archive) -> bool:
    """Return whether the data matches the archive's hash, or the archive has no hash."""
    algorithm, _, expected = archive.digest.partition("=")
    return not expected or hashlib.new(algorithm, data).hexdigest() == expected.lower()
