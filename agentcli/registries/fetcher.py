"""Sends requests to a registry, and caches the parsed replies."""

import time
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Generic, TypeVar
from urllib.parse import urlsplit

import msgspec

from agentcli.base.cache import Cache
from agentcli.base.errors import ServiceError
from agentcli.base.http import Http, Response, host_of
from agentcli.base.text import MEGABYTE
from agentcli.registries.index import Index
from agentcli.registries.outages import Outages

T = TypeVar("T")

FRESH_SECONDS = 600
FRESH_SECONDS_IF_ABSENT = 60  # A package may be published at any moment.
MAX_REPLY_BYTES = 200 * MEGABYTE
_VALIDATORS = {"etag": "If-None-Match", "last-modified": "If-Modified-Since"}
_PARSE_ERRORS = (ValueError, KeyError, TypeError, AttributeError, RecursionError)


class _Entry(msgspec.Struct):
    stored: float
    validators: dict[str, str]
    value: msgspec.Raw


class Fetched(msgspec.Struct, Generic[T], frozen=True):
    """A parsed reply and its age."""

    value: T | None  # `None` if the registry says that there is no such thing
    age: float = 0  # seconds since the registry last confirmed it


@dataclass(frozen=True)
class Fetcher:
    """Fetches registry pages through the cache."""

    http: Http
    offline: bool = False
    revalidate: bool = False  # ask the registry even if the cached reply is fresh
    retries: int = 2
    _cache: Cache = field(default_factory=lambda: Cache("registry-2"))
    _outages: Outages = field(default_factory=Outages)

    def get(
        self,
        index: Index,
        url: str,
        shape: type[T],
        read: Callable[[Response], T],
        *,
        accept: str = "application/json",
        query: dict[str, Any] | None = None,
    ) -> Fetched[T]:
        """Return the page at `url`, parsed into a `shape`, from the cache if it is fresh.

        `read` parses a reply, and raises if the reply is malformed. A `query` is sent by POST.
        """
        key = url, query, index.authorization
        entry, value = self._load(key, shape)
        if entry:
            age = time.time() - entry.stored
            lifetime = FRESH_SECONDS_IF_ABSENT if value is None else FRESH_SECONDS
            if self.offline or (0 <= age < lifetime and not self.revalidate):
                return Fetched(value, age)
        validators = entry.validators if entry else {}
        response = self._ask(url, {"Accept": accept, **index.headers_for(url), **validators}, query)
        if not (entry and response.status == 304):
            value = _interpret(url, response, read)
            validators = {
                request_header: response.headers[reply_header]
                for reply_header, request_header in _VALIDATORS.items()
                if reply_header in response.headers and response.headers[reply_header].isascii()
                if value is not None
            }
        self._cache.store(
            key, _Entry(time.time(), validators, msgspec.Raw(msgspec.msgpack.encode(value)))
        )
        return Fetched(value)

    def _ask(self, url: str, headers: dict[str, str], query: dict[str, Any] | None) -> Response:
        if url.startswith("file:"):
            return _read_folder_index(url)
        if self.offline:
            raise ServiceError("It is not in the cache.", "Run once without --offline.")
        # Count failures per kind of page: a mirror's optional pages may hang while its index works.
        with self._outages.watching((host_of(url), headers["Accept"])):
            return self.http.fetch(
                url,
                method="POST" if query else "GET",
                json=query,
                headers=headers,
                follow_redirects=True,
                max_bytes=MAX_REPLY_BYTES,
                retries=self.retries,
            )

    def _load(self, key: object, shape: type[T]) -> tuple[_Entry | None, T | None]:
        entry = self._cache.load(key, _Entry)
        if entry is None or bytes(entry.value) == msgspec.msgpack.encode(None):
            return entry, None
        try:
            return entry, msgspec.msgpack.decode(entry.value, type=shape)
        except ValueError:
            return None, None


def _interpret(url: str, response: Response, read: Callable[[Response], T]) -> T | None:
    """Parse a reply. Return None for "not found", and raise `ServiceError` for a failure."""
    host, status = host_of(url), response.status
    # A 404 after a redirect to some other page may come from a portal, not the registry.
    if status in (404, 410) and _last_part(response.url) == _last_part(url):
        return None
    if status in (401, 403):
        raise ServiceError(f"{host} refused access (HTTP {status}).", "Check your credentials.")
    if status != 200:
        raise ServiceError(f"{host} answered HTTP {status}.", "Try again later.")
    try:
        return read(response)
    except _PARSE_ERRORS as error:
        raise ServiceError(
            f"{host} sent something that is not a registry's reply.",
            "Check the address, and whether the network wants you to sign in.",
        ) from error


def _last_part(url: str) -> str:
    return urlsplit(url).path.rstrip("/").rpartition("/")[2].lower()


def _read_folder_index(url: str) -> Response:
    """Read a page of a local index: pip accepts a folder of `NAME/index.html` files."""
    from urllib.request import url2pathname

    try:
        page = Path(url2pathname(urlsplit(url).path), "index.html").read_bytes()
    except (FileNotFoundError, NotADirectoryError):
        return Response(url, 404, {}, b"")
    except OSError as error:
        raise ServiceError(f"Cannot read {url}: {error.strerror}.") from error
    return Response(url, 200, {"content-type": "text/html", "content-length": str(len(page))}, page)
