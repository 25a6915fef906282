"""Hooks for httpx that bound what a hostile or broken server can cost in time and memory."""

import threading
import time
import zlib
from collections.abc import Callable, Iterator
from typing import Any
from urllib.parse import urlsplit

import httpx

PIECE_BYTES = 256 * 1024
ACCEPTED_ENCODINGS = "gzip"
_GZIP_OR_ZLIB = 32 + zlib.MAX_WBITS


class _Wait(threading.local):
    """When this thread's present wait for a server must end, if it has one."""

    end: float | None = None


_wait = _Wait()


class Watchdog:
    """Gives the headers, and then each piece of the body, `seconds` to arrive in full.

    httpx's own timeout starts again with every byte, so a server that drips them would pass it.
    It is passed to httpx as a request's `trace` extension.
    """

    def __init__(self, seconds: float, deadline: float) -> None:
        self._seconds = seconds
        self._deadline = deadline

    def __call__(self, event: str, details: dict[str, Any]) -> None:
        if event.endswith((".connect_tcp.complete", ".start_tls.complete")):
            connection = details["return_value"]
            connection.read = _within_wait(connection.read)
        elif event.endswith(".receive_response_headers.started"):
            self.start_wait()
        elif ".receive_response_headers." in event:
            _wait.end = None

    def start_wait(self) -> None:
        _wait.end = min(time.monotonic() + self._seconds, self._deadline)


def _within_wait(read: Callable[[int, float | None], bytes]) -> Callable[..., bytes]:
    def bounded(max_bytes: int, timeout: float | None = None) -> bytes:
        if _wait.end is not None and (timeout := _wait.end - time.monotonic()) <= 0:
            raise httpx.ReadTimeout("The time ran out.")
        return read(max_bytes, timeout)

    return bounded


def guard_response(response: httpx.Response) -> None:
    """Put the body under guard. A redirect's is discarded, since httpx would read it all."""
    assert isinstance(response.stream, httpx.SyncByteStream), "The client is synchronous."
    if response.has_redirect_location:
        response.stream.close()
        response.stream = httpx.ByteStream(b"")
        try:
            _ = urlsplit(response.headers["location"]).port
        except ValueError as error:  # httpx would crash on it.
            raise httpx.InvalidURL("it redirects to a malformed address") from error
    else:
        encoding = response.headers.pop("content-encoding", "").strip().lower()
        response.stream = _Body(response.stream, encoding, response.request.extensions["trace"])


class _Body(httpx.SyncByteStream):
    """A body that is unpacked in small pieces. httpx would unpack a bomb in one."""

    def __init__(self, raw: httpx.SyncByteStream, encoding: str, watchdog: Watchdog) -> None:
        self._raw = raw
        self._encoding = encoding
        self._watchdog = watchdog

    def __iter__(self) -> Iterator[bytes]:
        is_packed = self._encoding in ("gzip", "x-gzip", "deflate")
        pieces = self._unpacked() if is_packed else iter(self._raw)
        while True:
            self._watchdog.start_wait()
            try:
                piece = next(pieces, None)
            finally:
                _wait.end = None
            if piece is None:
                return
            yield piece

    def close(self) -> None:
        self._raw.close()

    def _unpacked(self) -> Iterator[bytes]:
        unpacker, is_empty = zlib.decompressobj(_GZIP_OR_ZLIB), True
        try:
            for chunk in self._raw:
                is_empty = False
                while piece := unpacker.decompress(chunk, PIECE_BYTES):
                    yield piece
                    chunk = unpacker.unconsumed_tail
                if unpacker.unused_data:
                    break
        except zlib.error as error:
            raise httpx.DecodingError("its reply cannot be unpacked") from error
        if not (unpacker.eof or is_empty):
            raise httpx.RemoteProtocolError("The packed reply stops short.")
