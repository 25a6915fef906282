import shutil

import pytest

from agentcli.languages.python.running.toolchain import PythonToolchain
from agentcli.project.sandbox import empty
from agentcli.project.sandbox.isolation import no_isolation


@pytest.fixture(autouse=True)
def _registries(registry, monkeypatch):
    monkeypatch.setenv("AGENTCLI_WEB_SEARCH", "off")
    registry.add_pypi("pip")
    registry.add_npm("semver")


def test_a_working_set_up(agent, ollama):
    run = agent("doctor")
    assert run.code == 0
    assert "0.24.0" in run.out
    assert "tiny:1b: 8,192 tokens, native tool calls" in run.out


def test_a_missing_model_is_named_but_not_fetched(agent, ollama):
    run = agent("doctor", "--json", "-m", "absent:1b")
    [model] = [check for check in run.json if check["name"] == "Model"]
    assert (run.code, model["status"]) == (3, "error")
    assert "agent ask" in model["hint"]
    assert "/api/pull" not in ollama.paths()


def test_a_registry_that_has_gone_down_is_noticed_despite_the_cache(agent, ollama, registry):
    agent("doctor")
    registry.close()
    assert "Cannot connect" in agent("doctor").out


def test_the_sandbox_is_really_tried(agent, ollama, monkeypatch):
    def sandbox():
        empty.require_confinement.cache_clear()
        return next(it for it in agent("doctor", "--json").json if it["name"] == "Sandbox")

    if not shutil.which("bwrap"):
        pytest.skip("It needs the sandbox.")
    assert sandbox()["status"] == "ok"
    monkeypatch.setattr(PythonToolchain, "readable_folders", lambda _: [])
    assert "Python does not work in it" in sandbox()["message"]
    monkeypatch.setattr(empty, "isolation_for", no_isolation)
    assert sandbox()["message"] == "The sandbox does not confine."
