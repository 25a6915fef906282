"""HTTP with bounds on size, time and retries, and failures as short messages.

httpx is imported on first use, so that an answer from a cache never pays for it.
"""

from __future__ import annotations

import io
import ipaddress
import json
import threading
import time
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from time import sleep
from typing import TYPE_CHECKING, Any
from urllib.parse import urlsplit

from msgspec import Struct

from agentcli.base.errors import ServiceError
from agentcli.base.text import MEGABYTE, one_line, redact
from agentcli.base.version import __version__

if TYPE_CHECKING:
    import httpx

CONNECT_SECONDS = 5.0
READ_SECONDS = 15.0
MAX_STREAM_SECONDS = 12 * 3600.0  # enough to fetch a large model over a slow line
FIRST_RETRY_SECONDS = 0.25
MAX_RETRY_WAIT_SECONDS = 10.0
RETRY_STATUSES = frozenset({429, 500, 502, 503, 504})
_TOO_SLOW = "took too long to send its reply"


class UnreachableError(ServiceError):
    """No connection could be made."""


class CutOffError(ServiceError):
    """The connection broke before the reply was complete."""


class RefusalError(ServiceError):
    """A failure that the service explained itself. `status` is 200 if it came within a stream."""

    def __init__(
        self, service: str, status: int, headers: Mapping[str, str], reason: str, hint: str
    ) -> None:
        self.status = status
        self.headers = headers
        self.reason = reason or f"HTTP {self.status}"
        super().__init__(f"{service}: {one_line(self.reason, 300).rstrip('.')}.", hint)


class Response(Struct, frozen=True):
    """An HTTP response whose body has been read in full."""

    url: str
    status: int
    headers: Mapping[str, str]
    body: bytes

    @property
    def has_known_end(self) -> bool:
        """Whether a cut would have been noticed. If not, the body ends where the connection did."""
        return "content-length" in self.headers or "transfer-encoding" in self.headers


def is_web_address(url: str) -> bool:
    """Return whether the text is a well-formed http or https URL."""
    try:
        parts = urlsplit(url)
        is_complete = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
    except ValueError:
        return False
    return bool(is_complete) and " " not in host_of(url)


def is_loopback(url: str) -> bool:
    host = urlsplit(url).hostname or ""
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host == "localhost" or host.endswith(".localhost")


def host_of(url: str) -> str:
    """Return the host and port without credentials, which is safe to show in messages."""
    return urlsplit(url).netloc.rpartition("@")[2]


def remote_host(url: str) -> str:
    """Return the URL's host, or "" if it is this machine."""
    return "" if is_loopback(url) else host_of(url)


class Http:
    """One pool of connections for a run. Threads may share it."""

    def __init__(self) -> None:
        self._clients: dict[tuple[bool, bool], httpx.Client] = {}
        self._lock = threading.Lock()

    def close(self) -> None:
        for client in self._clients.values():
            client.close()

    @contextmanager
    def stream(
        self,
        method: str,
        url: str,
        *,
        read_seconds: float = READ_SECONDS,
        max_seconds: float = MAX_STREAM_SECONDS,
        **options: Any,
    ) -> Iterator[httpx.Response]:
        """Open a response whose body is not yet read. `options` are those of `httpx.request`.

        The server has `read_seconds` for each piece of it, and `max_seconds` for the whole.
        """
        import httpx

        from agentcli.base.http_guards import Watchdog

        deadline = time.monotonic() + max_seconds
        watchdog = Watchdog(read_seconds, deadline)
        options["extensions"] = {**options.get("extensions", {}), "trace": watchdog}
        timeout = httpx.Timeout(read_seconds, connect=CONNECT_SECONDS, pool=None)
        host = host_of(url)
        try:
            client = self._client(url, redirects=options.get("follow_redirects", False))
            encoded = _encode_json_body(options)
            with client.stream(method, url, timeout=timeout, **encoded) as response:
                yield response
        except (httpx.ConnectError, httpx.ConnectTimeout, httpx.ProxyError) as error:
            raise UnreachableError(
                f"Cannot connect to {host}: {_cause(error)}.", "Check the address and the network."
            ) from error
        except httpx.TimeoutException as error:
            is_late = time.monotonic() >= deadline
            cause = _TOO_SLOW if is_late else f"sent nothing for {read_seconds:g} s"
            raise ServiceError(f"{host} {cause}.", "Try again later.") from error
        except (httpx.NetworkError, httpx.RemoteProtocolError) as error:
            raise CutOffError(f"The connection to {host} broke.", "Try again.") from error
        except (httpx.HTTPError, httpx.InvalidURL, UnicodeError) as error:
            raise ServiceError(
                f"The request to {host} failed: {_cause(error)}.", "Check the address."
            ) from error

    def fetch(
        self,
        url: str,
        *,
        method: str = "GET",
        max_bytes: int = 10 * MEGABYTE,
        max_seconds: float = 60,
        retries: int = 0,
        **options: Any,
    ) -> Response:
        """Return a whole response. Retry a busy server or a broken connection `retries` times."""
        for attempt in range(retries + 1):
            wait = FIRST_RETRY_SECONDS * 2**attempt
            try:
                deadline = time.monotonic() + max_seconds
                with self.stream(method, url, max_seconds=max_seconds, **options) as reply:
                    body = read_body(reply, max_bytes, deadline)
                    response = Response(str(reply.url), reply.status_code, reply.headers, body)
            except CutOffError:
                if attempt == retries:
                    raise
            else:
                requested_wait = retry_after(response.headers)
                wait = wait if requested_wait is None else requested_wait
                gives_up = attempt == retries or wait > MAX_RETRY_WAIT_SECONDS
                if response.status not in RETRY_STATUSES or gives_up:
                    break
            sleep(wait)
        return response

    def _client(self, url: str, redirects: bool) -> httpx.Client:
        import httpx

        from agentcli.base.http_guards import ACCEPTED_ENCODINGS, guard_response

        direct = is_loopback(url)  # A system proxy cannot reach this machine's own ports.
        # Loading certificates takes 25 ms, which a plain request to this machine never needs.
        may_use_tls = not (direct and url.startswith("http://") and not redirects)
        with self._lock:
            if (direct, may_use_tls) not in self._clients:
                try:
                    self._clients[direct, may_use_tls] = httpx.Client(
                        headers={
                            "User-Agent": f"agentcli/{__version__}",
                            "Accept-Encoding": ACCEPTED_ENCODINGS,
                        },
                        verify=httpx.create_ssl_context() if may_use_tls else False,
                        trust_env=not direct,
                        event_hooks={"response": [guard_response]},
                    )
                except (ImportError, ValueError, OSError, httpx.InvalidURL) as error:
                    raise ServiceError(
                        f"Cannot use the proxy or certificate settings: {_cause(error)}.",
                        "Check HTTP_PROXY, HTTPS_PROXY, ALL_PROXY and SSL_CERT_FILE.",
                    ) from error
            return self._clients[direct, may_use_tls]


class StallWatch:
    """Detects a stream that makes no progress, though pings keep it from timing out."""

    def __init__(self, host: str, seconds: float) -> None:
        self._host = host
        self._seconds = seconds
        self._state: object = None
        self._changed_at = time.monotonic()

    def note(self, state: object) -> None:
        """Record the current state. A change of state counts as progress."""
        if state != self._state:
            self._state, self._changed_at = state, time.monotonic()

    def over(self, chunks: Iterable[bytes]) -> Iterator[bytes]:
        """Yield the chunks. Raise `ServiceError` if there is no progress for too long."""
        for chunk in chunks:
            yield chunk
            if time.monotonic() - self._changed_at > self._seconds:
                cause = f"{self._host} made no progress for {self._seconds:g} s."
                raise ServiceError(cause, "Try again later.")


def _encode_json_body(options: dict[str, Any]) -> dict[str, Any]:
    """Return the options with the JSON body already encoded.

    httpx refuses JSON with surrogates, which stand for the undecodable bytes of a file name.
    """
    if options.get("json") is None:
        return options
    text = json.dumps(options["json"], ensure_ascii=False, separators=(",", ":"))
    headers = {"Content-Type": "application/json", **options.get("headers", {})}
    return options | {"json": None, "content": text.encode(errors="replace"), "headers": headers}


def read_body(response: httpx.Response, max_bytes: int, deadline: float) -> bytes:
    """Read the whole body. Raise `ServiceError` if it exceeds `max_bytes` or the deadline."""
    host = host_of(str(response.url))
    body = io.BytesIO()
    for chunk in response.iter_bytes():
        body.write(chunk)
        if body.tell() > max_bytes:
            cause = f"{host} sent more than the limit of {max_bytes / MEGABYTE:g} MB."
            raise ServiceError(cause, "Check the address.")
        if time.monotonic() > deadline:
            raise ServiceError(f"{host} {_TOO_SLOW}.", "Try again later.")
    return body.getvalue()


def retry_after(headers: Mapping[str, str]) -> float | None:
    """Return the seconds that the server asks us to wait, if it gives a number or a date."""
    if _is_number(milliseconds := headers.get("retry-after-ms", "")):
        return float(milliseconds) / 1000
    value = headers.get("retry-after", "").strip()
    if not value:
        return None
    if _is_number(value):
        return float(value)
    from email.utils import parsedate_to_datetime

    try:
        return max(0.0, parsedate_to_datetime(value).timestamp() - time.time())
    except (ValueError, OverflowError):
        return None


def _is_number(text: str) -> bool:
    return text.replace(".", "", 1).isdecimal()


def _cause(error: Exception) -> str:
    return one_line(redact(str(error) or type(error).__name__)).rstrip(".")
