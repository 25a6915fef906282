"""Every outside service, failing in every way: no traceback, no hang and no false verdict."""

import pytest

from agentcli.registries.index import Index
from tests.support.environments import install, publish
from tests.support.faults import NO_REPLY, NONSENSE, Fault
from tests.support.files import write
from tests.support.hub import publish_model
from tests.support.server import Reply
from tests.support.services import FakeAnthropic, FakeOpenAI

WEIGHTS = b"w" * 10_000
WHEEL = "/files/acme-1.0-py3-none-any.whl"


def failing_by(*kinds):
    return pytest.mark.parametrize("fault", kinds, indirect=True)


every_fault = failing_by(*NO_REPLY, *NONSENSE)


@pytest.fixture
def fault(request, monkeypatch, site):
    fault = Fault(request.param, monkeypatch)
    yield fault
    fault.is_over.set()
    assert not fault.was_sat_out


def assert_gives_up(run, fault):
    """A request that timed out may not have reached its route yet."""
    assert (run.code, list(run.json)) == (3, ["error"])
    assert fault.times_met or "sent nothing" in run.err
    assert run.json["error"]["hint"]


@failing_by(*NO_REPLY, "portal")
def test_ollama_describing_a_model(agent, ollama, fault):
    """Every field is optional, so no object has the wrong shape."""
    fault.strike(ollama, "/api/show")
    run = agent("doctor", "--offline")
    assert (run.code, "tiny:1b" in run.out) == (3, False)


@every_fault
@pytest.mark.parametrize("call", ["version", "tags", "chat", "pull"])
def test_ollama(agent, ollama, fault, call):
    ollama.will("Ok")
    fault.strike(ollama, f"/api/{call}")
    model = ["-m", "absent"] if call == "pull" else []
    assert_gives_up(agent("ask", "--json", "--yes", *model, "Go"), fault)


@every_fault
@pytest.mark.parametrize("fake", [FakeOpenAI, FakeAnthropic])
def test_a_hosted_model(agent, provider, fault, fake):
    fault.strike(provider(fake), fake.path)
    assert_gives_up(agent("ask", "--json", "Go"), fault)


@failing_by(b"{}\n", b"\n")
@pytest.mark.parametrize("call", ["chat", "pull"])
def test_ollama_keeps_a_stream_alive_but_says_nothing(agent, ollama, fault, call):
    fault.strike(ollama, f"/api/{call}")
    model = ["-m", "absent"] if call == "pull" else []
    assert_gives_up(agent("ask", "--json", "--yes", *model, "Go"), fault)


@failing_by(b": ping\n\n", b'data: {"type": "ping"}\n\n')
@pytest.mark.parametrize("fake", [FakeOpenAI, FakeAnthropic])
def test_a_hosted_model_keeps_a_stream_alive_but_says_nothing(agent, provider, fault, fake):
    fault.strike(provider(fake), fake.path)
    assert_gives_up(agent("ask", "--json", "Go"), fault)


@pytest.mark.parametrize(
    ("call", "reply"),
    [("tags", {"models": [{"name": ""}]}), ("pull", {"total": 10**400})],
    ids=["no name", "no size"],
)
def test_ollama_with_an_impossible_value(agent, ollama, call, reply):
    ollama.models.clear()
    ollama.routes[f"/api/{call}"] = Reply(reply)
    assert "not an Ollama reply" in agent("ask", "--yes", "Go").err


@pytest.fixture
def hub(hub, monkeypatch):
    """Hugging Face, with a model that is both for chat and for embedding."""
    small = b'{"chat_template": "<|im_start|>"}'.ljust(10_000)
    files = dict.fromkeys(("tokenizer_config.json", "tokenizer.json"), small)
    publish_model(hub, "a/b", files | dict.fromkeys(("model.safetensors", "model.onnx"), WEIGHTS))
    monkeypatch.setattr("agentcli.base.huggingface.SILENCE_SECONDS", 2)
    return hub


@every_fault
@pytest.mark.parametrize(
    "path", ["/api/models/a/b/tree/main", "/a/b/resolve/main/model.safetensors", "/api/create"]
)
def test_importing_a_chat_model(agent, ollama, hub, fault, path, monkeypatch):
    monkeypatch.setattr("agentcli.models.setup.api.Ollama.has_blob", lambda *_: True)
    fault.strike(ollama if path == "/api/create" else hub, path)
    assert_gives_up(agent("ask", "--json", "--yes", "-m", "hf:a/b", "Go"), fault)


@every_fault
def test_downloading_an_embedding_model(agent, hub, fault, settings, project):
    settings('[documents]\nmodel = "a/b"')
    write(project, {"notes.md": "Some words."})
    fault.strike(hub, "/a/b/resolve/main/tokenizer.json")  # It is listed with no hash.
    run = agent("index", "--yes", "notes.md")
    assert (run.code, "Only keywords are indexed" in run.err) == (3, True)


@failing_by(*NO_REPLY, *NONSENSE, "flood in a redirect")
@pytest.mark.parametrize(
    ("language", "path"),
    [("python", "/simple/acme/"), ("javascript", "/npm/acme"), ("rust", "/crates/ac/me/acme")],
)
def test_a_registry(agent, registry, fault, language, path):
    fault.strike(registry, path)
    run = agent("check-pkg", "--json", "-l", language, "acme")
    assert (run.code, run.json[0]["status"], run.json[0]["exists"]) == (3, "unknown", None)
    assert fault.times_met <= 3


def test_doctor_doubts_a_registry_that_has_nothing(agent, ollama, registry, site):
    statuses = {it["name"]: it["status"] for it in agent("doctor", "--json").json}
    assert (statuses["PyPI"], statuses["npm"]) == ("warning", "warning")


@every_fault
def test_osv(agent, registry, fault, settings, monkeypatch):
    settings.path.write_text(registry.settings.replace("advisories = false", ""))
    monkeypatch.setattr(Index, "is_public", True)
    monkeypatch.setattr("agentcli.registries.advisories.OSV", Index(registry.url))
    registry.add_pypi("acme")
    fault.strike(registry, "/query")
    run = agent("check-pkg", "acme")
    assert (run.code, "not checked: OSV is unavailable" in run.err) == (0, True)


@every_fault
def test_a_whole_wheel(agent, registry, fault):
    publish(registry, "acme", {"1.0": {"acme.py": "old = 1"}})
    fault.strike(registry, WHEEL)
    assert_gives_up(agent("docs", "--json", "--package", "acme==1.0", "old"), fault)


@every_fault
def test_a_wheel_that_is_read_in_parts(agent, registry, fault, site):
    install(site, "acme", "2.0", {"acme.py": ""})
    publish(registry, "acme", {"1.0": {"acme.py": "old = 1"}})
    fault.strike(registry, WHEEL)
    assert "releases of acme were not searched" in agent("docs", "acme.old").err


@every_fault
def test_a_tarball(agent, registry, fault):
    registry.add_npm("acme", dist={"tarball": f"{registry.url}/acme.tgz", "shasum": "00"})
    fault.strike(registry, "/acme.tgz")
    assert_gives_up(agent("docs", "--json", "-l", "js", "--package", "acme", "old"), fault)


def test_an_archive_at_a_malformed_address(agent, registry, site):
    registry.add_npm("acme", dist={"tarball": "https://[broken/acme.tgz"})
    run = agent("docs", "-l", "js", "--package", "acme", "old")
    assert (run.code, "malformed address" in run.err) == (3, True)


@every_fault
@pytest.mark.parametrize(
    ("backend", "path"), [("searxng", "/search"), ("scavio", "/api/v2/google")]
)
def test_a_search(use_tool, server, fault, settings, monkeypatch, backend, path):
    settings(f'[search]\nbackend = "{backend}"\nbase_url = "{server.url}"')
    monkeypatch.delenv("AGENTCLI_WEB_SEARCH")
    monkeypatch.setenv("SCAVIO_API_KEY", "sk-0123456789")
    fault.strike(server, path)
    assert "Web search is unavailable" in use_tool("web_search", query="q")["result"]


@failing_by(*NO_REPLY)
def test_a_page(use_tool, server, fault, monkeypatch):
    monkeypatch.setattr("agentcli.sources.web.pages.public_address", str)
    fault.strike(server, "/page")
    step = use_tool("fetch_url", f"Read {server.url}/page", url=f"{server.url}/page")
    assert (step["ok"], f"127.0.0.1:{server.port}" in step["result"]) == (False, True)
