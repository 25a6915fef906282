"""A seekable file on a server that fetches only the parts that are read."""

import io
import time
from collections.abc import Mapping

from agentcli.base.errors import ServiceError
from agentcli.base.http import Http, host_of
from agentcli.base.text import MEGABYTE

READ_AHEAD = 256 * 1024
MAX_BYTES = 300 * MEGABYTE


class Deadline:
    """When fetching must stop. It is renewed for each use of the files that stay open."""

    def __init__(self, seconds: float = 0) -> None:
        self.allow(seconds)

    def allow(self, seconds: float) -> None:
        self._end = time.monotonic() + seconds

    def seconds_left(self) -> float:
        """Return the time that is left. Raise `ServiceError` if there is none."""
        seconds = self._end - time.monotonic()
        if seconds <= 0:
            raise ServiceError("The time for it ran out.", "Run again to go on.")
        return seconds


class RemoteFile(io.RawIOBase):
    def __init__(
        self, http: Http, url: str, size: int, headers: Mapping[str, str], deadline: Deadline
    ) -> None:
        self._http = http
        self._url = url
        self._headers = {**headers, "Accept-Encoding": "identity"}
        self._deadline = deadline
        self._parts: dict[int, bytes] = {}
        self._position = 0
        self._size = size or self._fetch(0, READ_AHEAD)

    def seekable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = 0) -> int:
        self._position = max(offset + (0, self._position, self._size)[whence], 0)
        return self._position

    def read(self, size: int | None = -1) -> bytes:
        start = min(self._position, self._size)
        end = self._size if size is None or size < 0 else min(start + size, self._size)
        if self._already_fetched(start, end) is None:
            first = max(min(start, self._size - READ_AHEAD), 0)  # A zip is read from its end.
            self._fetch(first, min(max(end, first + READ_AHEAD), self._size))
        self._position = end
        return self._already_fetched(start, end) or b""

    def _already_fetched(self, start: int, end: int) -> bytes | None:
        for first, data in self._parts.items():
            if first <= start and end <= first + len(data):
                return data[start - first : end - first]
        return None

    def _fetch(self, start: int, end: int) -> int:
        """Fetch a range and return the file's size. A server that ignores `Range` sends it all."""
        response = self._http.fetch(
            self._url,
            headers={**self._headers, "Range": f"bytes={start}-{end - 1}"},
            follow_redirects=True,
            max_bytes=MAX_BYTES,
            max_seconds=self._deadline.seconds_left(),
            retries=1,
        )
        if response.status not in (200, 206):
            raise ServiceError(f"{host_of(self._url)} answered HTTP {response.status}.")
        self._parts[start if response.status == 206 else 0] = response.body
        total = response.headers.get("content-range", "").rpartition("/")[2]
        return int(total) if total.isdecimal() else len(response.body)
