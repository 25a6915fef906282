"""Stands between a solver and the model's server. It records each exchange, and answers a request
that was made before from the store, so that rows which share a request pay for it once.
"""

import hashlib
import json
import threading
import time
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from itertools import count

import httpx

from agentcli.base.atomic import write_atomically
from benchmarks.answers.sets import STORE

_GENERATING = ("completions", "completion", "api/chat", "api/generate")


@dataclass
class Recording:
    url: str
    exchanges: list = field(default_factory=list)


class Relay:
    def __init__(self, upstream):
        fresh = httpx.Limits(max_keepalive_connections=0)  # The server drops idle ones.
        self.client = httpx.Client(base_url=upstream, trust_env=False, timeout=None, limits=fresh)
        self.recordings = {}
        self._numbers = count()
        self._server = ThreadingHTTPServer(("127.0.0.1", 0), _Handler)
        self._server.relay = self
        threading.Thread(target=self._server.serve_forever, daemon=True).start()

    @contextmanager
    def recording(self):
        """Yield an address of the server, and the list of what is exchanged there."""
        key = str(next(self._numbers))
        self.recordings[key] = Recording(f"http://127.0.0.1:{self._server.server_port}/{key}")
        yield self.recordings[key]

    def close(self):
        self._server.shutdown()
        self.client.close()


class _Handler(BaseHTTPRequestHandler):
    def relay(self):
        _, key, path = self.path.split("/", 2)
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        if path.endswith(_GENERATING) and b"_debug_render_only" not in body:
            self._generate(key, path, body)
        else:
            self._forward(path, body, {"reply": ""})

    do_GET = do_POST = relay  # noqa: N815

    def _generate(self, key, path, body):
        exchanges, request = self.server.relay.recordings[key].exchanges, json.loads(body)
        # A solver that sends a request twice wants another sample.
        sample = sum(each["request"] == request for each in exchanges)
        digest = hashlib.sha256(json.dumps([path, request, sample], sort_keys=True).encode())
        file = STORE / "replies" / f"{digest.hexdigest()}.json"
        exchanges.append(exchange := {"request": request, "reply": "", "is_stored": file.exists()})
        if exchange["is_stored"]:
            exchange |= json.loads(file.read_bytes())
            self._start(200, exchange["type"])
            with suppress(ConnectionError):
                self.wfile.write(exchange["reply"].encode())
        elif self._forward(path, body, exchange):
            file.parent.mkdir(parents=True, exist_ok=True)
            kept = {name: exchange[name] for name in ("type", "reply", "seconds")}
            write_atomically(file, json.dumps(kept).encode())

    def _forward(self, path, body, exchange):
        """Return whether the server gave a whole reply. A client that hangs up stops it."""
        client, started = self.server.relay.client, time.monotonic()
        headers = {"Content-Type": "application/json"}
        with (
            suppress(ConnectionError),
            client.stream(self.command, path, content=body, headers=headers) as reply,
        ):
            exchange["type"] = reply.headers.get("Content-Type", "")
            self._start(reply.status_code, exchange["type"])
            for text in reply.iter_text():
                exchange["reply"] += text
                exchange["seconds"] = time.monotonic() - started
                self.wfile.write(text.encode())
            return reply.is_success
        return False

    def _start(self, status, content_type):
        self.send_response(status)
        self.send_header("Content-Type", content_type)
        self.end_headers()

    def log_message(self, *_):
        pass
