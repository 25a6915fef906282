import os

import pytest
import respx

from agentcli.registries.advisories import OSV


@pytest.fixture
def verdict(agent):
    """The JSON verdict on one name, with its exit code and the codes of its reasons."""

    def check(*arguments):
        run = agent("check-pkg", "--json", *arguments)
        [one] = run.json
        return one | {"exit": run.code, "codes": [each["code"] for each in one["warnings"]]}

    return check


@pytest.fixture
def public(monkeypatch):
    """The public services, mocked. Any other request fails the test."""
    monkeypatch.setenv("PIP_CONFIG_FILE", os.devnull)
    monkeypatch.setenv("npm_config_globalconfig", "none")
    with respx.mock(assert_all_called=False) as mock:
        mock.route(host="127.0.0.1").pass_through()
        mock.post(f"{OSV.url}/query", name="osv").respond(json={})
        yield mock


@pytest.fixture(autouse=True)
def _no_pauses(monkeypatch):
    monkeypatch.setattr("agentcli.base.http.FIRST_RETRY_SECONDS", 0)
