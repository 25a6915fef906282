"""Small inputs that would cost endless time or memory if nothing bounded them."""

import gzip
import socket
import threading
import time
import tracemalloc
from contextlib import contextmanager, suppress

import pytest

from agentcli.base.errors import ServiceError
from agentcli.base.http import Http
from agentcli.base.text import MEGABYTE
from tests.support.files import write
from tests.support.server import Reply


@contextmanager
def at_most(megabytes):
    tracemalloc.start()
    try:
        yield
        assert tracemalloc.get_traced_memory()[1] < megabytes * MEGABYTE
    finally:
        tracemalloc.stop()


@pytest.mark.parametrize(
    "opening",
    [b"HTTP/1.1 200 OK\r\nX-Slow: ", b"HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n\r\n1;"],
    ids=["a header", "a chunk's size"],
)
def test_a_drip_of_bytes_does_not_pass_the_deadline(opening):
    was_sat_out = threading.Event()

    def drip():
        with suppress(OSError), listener.accept()[0] as connection:
            connection.sendall(opening)
            for _ in range(1000):
                connection.sendall(b"a")
                time.sleep(0.02)
            was_sat_out.set()

    with socket.create_server(("127.0.0.1", 0)) as listener:
        threading.Thread(target=drip, daemon=True).start()
        url = f"http://127.0.0.1:{listener.getsockname()[1]}"
        with pytest.raises(ServiceError), Http().stream("GET", url, read_seconds=0.2) as response:
            response.read()
    assert not was_sat_out.is_set()


def test_a_packed_reply_is_refused_before_it_is_unpacked(agent, registry, monkeypatch):
    monkeypatch.setattr("agentcli.registries.fetcher.MAX_REPLY_BYTES", MEGABYTE)
    bomb = gzip.compress(b" " * 100 * MEGABYTE)
    registry.routes["/simple/acme/"] = Reply(bomb, headers={"Content-Encoding": "gzip"})
    agent("check-pkg", "warm-up")
    with at_most(megabytes=20):
        assert agent("check-pkg", "--json", "acme").json[0]["status"] == "unknown"


def test_an_ignore_pattern_that_backtracks(use_tool, project):
    write(project, {".gitignore": "*a*a*a*a*a*b", "a" * 200: "needle", "a" * 30 + "b": "needle"})
    assert use_tool("search_files", query="needle")["result"].count("needle") == 1


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("a.md", ("- " * 50 + "x\n") * 400 + "```python\nx = 1\n```"),
        ("a.html", "<a " + "b " * 200_000),
    ],
    ids=["nested lists", "an unclosed tag"],
)
def test_markup_takes_little_memory(agent, project, site, settings, name, text):
    settings('[documents]\nmodel = "off"')
    command = "check" if name.endswith(".md") else "index"
    write(project, {name: "Warm up."})
    agent(command, name)
    write(project, {name: text})
    with at_most(megabytes=20):
        assert "Traceback" not in agent(command, name).err
