"""Closed pipes, a home that cannot be written, damaged caches and odd names."""

import os
import subprocess
import sys

import pytest

from tests.support.documents import embedding_model
from tests.support.environments import install, publish
from tests.support.files import write
from tests.support.hub import publish_model
from tests.support.sources import publish_sources

AGENT = [sys.executable, "-m", "agentcli"]
CONCAT = "def concat(tables): 'Join tables.'\n"
LOOK_UPS = (["check-pkg", "acme"], ["docs", "acme.old"], ["docs", "--package", "acme==1.0", "join"])
posix_only = pytest.mark.skipif(os.name == "nt", reason="POSIX pipes")


@pytest.fixture
def acme(registry, site):
    """Installed at 2.0. Its wheels have no hashes, so that damage is harder to see."""
    install(site, "acme", "2.0", {"acme.py": CONCAT})
    publish(registry, "acme", {"1.0": {"acme.py": CONCAT + "old = concat"}})
    registry.routes["/simple/acme/"].body["files"][0]["hashes"] = {}


@pytest.fixture
def cache(tmp_path):
    return tmp_path / "home" / "cache"


def files_in(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


@posix_only
@pytest.mark.parametrize("command", ["--version", "--help"])
def test_a_closed_pipe_is_quiet_and_no_finding(command):
    read_end, write_end = os.pipe()
    os.close(read_end)
    with os.fdopen(write_end) as pipe:
        run = subprocess.run([*AGENT, command], stdout=pipe, stderr=subprocess.PIPE)
    assert (run.returncode, run.stderr) == (3, b"")


@posix_only
def test_the_exit_code_needs_no_output_streams():
    assert subprocess.run(["sh", "-c", '"$@" >&- 2>&-', "sh", *AGENT, "bogus"]).returncode == 2


def test_a_home_that_cannot_be_written_only_costs_speed(agent, acme, ollama, cache):
    write(cache.parent, {"cache": "a file in the folder's place", "data": "another"})
    ollama.will("Ok")
    assert [agent(*it).code for it in (*LOOK_UPS, ["ask", "Go"])] == [0, 0, 0, 0]


@pytest.mark.parametrize(
    "damage",
    [lambda _: b"\xc1(\xff", lambda data: data[: len(data) // 2], lambda _: b""],
    ids=["garbage", "truncated", "empty"],
)
def test_damaged_caches_are_rebuilt(agent, acme, cache, damage):
    first = [agent(*it).out for it in LOOK_UPS]
    for path, data in files_in(cache).items():
        path.write_bytes(damage(data))
    assert [agent(*it).out for it in LOOK_UPS] == first
    assert all(first)


def test_a_damaged_copy_of_a_source_distribution_is_fetched_again(agent, site, registry, cache):
    publish_sources(registry, "acme", {"1.0": {"acme.py": CONCAT}})
    look_up = ("docs", "--package", "acme==1.0", "acme.concat")
    first = agent(*look_up).out
    for path, data in files_in(cache).items():
        path.write_bytes(data[: len(data) // 2])
    assert "Join tables." in first and agent(*look_up).out == first


def test_a_damaged_embedding_model_is_fetched_anew(agent, hub, settings, cache):
    settings('[documents]\nmodel = "a/b"')
    publish_model(hub, "a/b", files := embedding_model())
    write(cache / "embedders/a/b", {name: data[:50] for name, data in files.items()})
    write(cache.parent, {"notes.md": "Mend the car."})
    assert agent("index", "--yes", cache.parent / "notes.md").code == 0
    assert "Mend the car." in agent("docs", "--local", "automobile").out


@pytest.mark.skipif(sys.platform != "linux", reason="Other systems refuse such names.")
def test_a_file_name_in_another_encoding(agent, ollama, project):
    name = os.fsdecode(b"caf\xe9.txt")
    write(project, {name: "Open late."})
    ollama.will("Ok")
    assert agent("ask", "-f", name, "Go").out == "Ok\n"
    assert "Open late." in str(ollama.chats)
