"""The ways in which a service fails, as routes of a loopback server."""

import threading
import time

from agentcli.base.http import Http
from tests.support.server import Reply
from tests.support.services import EVENT_STREAM

NO_REPLY = ("refusal", "hang", "cut", "flood", "drip")
NONSENSE = ("portal", "wrong shape")
_SIZE_LIMITS = (
    "registries.fetcher.MAX_REPLY_BYTES",
    "apis.downloads.MAX_BYTES",
    "apis.remote_file.MAX_BYTES",
    "models.providers.endpoint.MAX_STREAM_BYTES",
    "models.setup.api.MAX_LINE_BYTES",
)


class Fault:
    """What is endless ends at last, so that a client that never gives up fails its test."""

    def __init__(self, kind, monkeypatch):
        self.times_met = 0
        self.was_sat_out = False
        self.is_over = threading.Event()
        self._kind = kind
        self._monkeypatch = monkeypatch
        self._seconds_skipped = 0
        now = time.monotonic
        monkeypatch.setattr(time, "monotonic", lambda: now() + self._seconds_skipped)
        monkeypatch.setattr("agentcli.base.http.FIRST_RETRY_SECONDS", 0)
        monkeypatch.setattr("httpx.create_ssl_context", lambda: False)  # 30 ms a run, for no TLS
        for limit in _SIZE_LIMITS:
            monkeypatch.setattr(f"agentcli.{limit}", 100_000)

    def strike(self, server, path):
        """Takes over the path, whatever the query."""
        healthy, stream = server.respond, Http.stream

        def respond(request):
            if request.path.partition("?")[0] != path:
                return healthy(request)
            self.times_met += 1
            return self._reply()

        def impatient(http, method, url, **options):
            is_struck = url.partition("?")[0] == server.url + path
            return stream(
                http, method, url, **options | {"read_seconds": 0.01} if is_struck else options
            )

        server.respond = respond
        if self._kind == "hang":  # Only there, since a busy machine slows the healthy routes too.
            self._monkeypatch.setattr(Http, "stream", impatient)

    def _reply(self):
        match self._kind:
            case "refusal":
                return Reply(b"Forbidden", 403)
            case "hang":
                self.was_sat_out |= not self.is_over.wait(20)
                return Reply()
            case "cut":
                return Reply(b'{"a": [', 200, EVENT_STREAM | {"Content-Length": "500"})
            case "flood":
                return Reply(self._endless(b"x" * 65_536), 200, EVENT_STREAM)
            case "flood in a redirect":
                return Reply(self._endless(b"x" * 65_536), 302, {"Location": "/elsewhere"})
            case "drip":
                return Reply(self._endless(b" ", seconds=100), 200, EVENT_STREAM)
            case "portal":
                return Reply(b"<html>Sign in</html>", headers={"Content-Type": "text/html"})
            case "wrong shape":
                return Reply({"message": "Sign in"})
            case idle_line:
                return Reply(self._endless(idle_line, seconds=100), 200, EVENT_STREAM)

    def _endless(self, chunk, seconds=0):
        for _ in range(2000):
            yield chunk
            self._seconds_skipped += seconds
            time.sleep(0.001 if seconds else 0)
        self.was_sat_out = True
