"""A loopback HTTP server whose replies a test decides."""

import contextlib
import json
import threading
from collections.abc import Iterable
from dataclasses import dataclass, field
from email.message import Message
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


@dataclass
class Request:
    method: str
    path: str
    headers: Message
    body: bytes

    @property
    def json(self):
        return json.loads(self.body)


@dataclass
class Reply:
    """A body of bytes is sent whole, a dict or list as JSON, and a generator piece by piece."""

    body: bytes | dict | list | Iterable[bytes] = b""
    status: int = 200
    headers: dict = field(default_factory=dict)


class _Listener(ThreadingHTTPServer):
    request_queue_size = 128


class Server:
    def __init__(self, port=0):
        self.requests = []
        self.routes = {}
        self._listener = _Listener(("127.0.0.1", port), _Handler)
        self._listener.owner = self
        self.port = self._listener.server_port
        self.url = f"http://127.0.0.1:{self.port}"
        threading.Thread(target=self._listener.serve_forever, args=[0.005], daemon=True).start()

    def respond(self, request):
        route = self.routes.get(request.path, Reply({"error": "not found"}, 404))
        return route(request) if callable(route) else route

    def paths(self):
        return [request.path for request in self.requests]

    def close(self):
        self._listener.shutdown()
        self._listener.server_close()


class _Handler(BaseHTTPRequestHandler):
    def _serve(self):
        request = Request(self.command, self.path, self.headers, self._read_body())
        self.server.owner.requests.append(request)
        reply = self.server.owner.respond(request)
        body, headers = reply.body, reply.headers
        if isinstance(body, dict | list):
            body = json.dumps(body).encode()
            headers = {"Content-Type": "application/json"} | headers
        if isinstance(body, bytes):
            body, headers = [body], {"Content-Length": str(len(body))} | headers
        with contextlib.suppress(ConnectionError):
            self.send_response(reply.status)
            for name, value in headers.items():
                self.send_header(name, value)
            self.end_headers()
            for chunk in body if self.command != "HEAD" else []:
                self.wfile.write(chunk)

    do_GET = do_POST = do_HEAD = do_DELETE = _serve  # noqa: N815

    def _read_body(self):
        if self.headers["Transfer-Encoding"] != "chunked":
            return self.rfile.read(int(self.headers["Content-Length"] or 0))
        body = b""
        while size := int(self.rfile.readline(), 16):
            body += self.rfile.read(size + 2)[:-2]
        self.rfile.readline()
        return body

    def log_message(self, *_):
        pass
