import json

import httpx
import pytest

from agentcli.registries.index import public_index
from agentcli.registries.spec import Ecosystem
from tests.support.registry import crate_lines, pypi_pages

SIMPLE = public_index(Ecosystem.PYPI).url


@pytest.fixture(autouse=True)
def _acme(public):
    faults = [{"id": "PYSEC-1", "aliases": ["CVE-1"]}, {"id": "PYSEC-2", "withdrawn": "2020"}]
    old = pypi_pages("acme", "1.0", vulnerabilities=faults)["/pypi/acme/json"]
    for path, page in (pypi_pages("acme", "1.0", "2.0") | {"/pypi/acme/1.0/json": old}).items():
        public.get(SIMPLE.removesuffix("/simple") + path).respond(json=page)
    public.get(url__startswith=SIMPLE.removesuffix("simple")).respond(404)


def queries(public):
    return [json.loads(call.request.content) for call in public["osv"].calls]


def test_both_sources_are_asked_about_the_version_and_merged(public, verdict):
    ranges = [{"type": "ECOSYSTEM", "events": [{"introduced": "0"}, {"fixed": "1.1"}]}]
    affected = [{"package": {"name": "Acme"}, "ranges": ranges}]
    fault = {"id": "GHSA-1", "aliases": ["CVE-1"], "summary": "Leaks", "affected": affected}
    pages = [{"next_page_token": "more"}, {"vulns": [fault]}]
    public["osv"].side_effect = [httpx.Response(200, json=page) for page in pages]
    found = verdict("ACME==1.0")
    message = "Vulnerability GHSA-1: Leaks. Fixed in 1.1."
    assert found["warnings"] == [{"code": "vulnerable", "message": message}]
    asked = {"package": {"name": "acme", "ecosystem": "PyPI"}, "version": "1.0"}
    assert queries(public) == [asked, asked | {"page_token": "more"}]


@pytest.mark.parametrize("name", ["acme", "removed"])
@pytest.mark.parametrize("report", [{"id": "MAL-1"}, {"id": "GHSA-9", "aliases": ["MAL-1"]}])
def test_malware_is_unsafe_even_after_its_removal(public, verdict, name, report):
    public["osv"].respond(json={"vulns": [report]})
    assert verdict(name).items() >= {"status": "unsafe", "exit": 1}.items()


@pytest.mark.parametrize("failure", [httpx.ConnectError, [httpx.Response(404)] * 9])
def test_the_verdict_stands_when_only_osv_fails(agent, public, verdict, failure):
    public["osv"].side_effect = failure
    found = verdict("acme", "--strict")
    assert (found["status"], found["codes"], found["exit"]) == ("ok", ["unchecked"], 0)
    assert "Advisories were not checked" in agent("check-pkg", "acme").err


def test_osv_can_be_switched_off(public, verdict, settings):
    settings("[packages]\nadvisories = false")
    assert (verdict("acme")["status"], queries(public)) == ("ok", [])


def test_a_crate_is_described_and_asked_about_in_its_true_spelling(public, verdict, monkeypatch):
    monkeypatch.setattr("agentcli.registries.crates.API_PAUSE_SECONDS", 0)
    index = public_index(Ecosystem.CRATES).url
    public.get(f"{index}/ac/me/acme-rs").respond(404)
    lines = crate_lines("acme_rs", "1.0.0", "1.1.0", yanked=["1.1.0"])
    public.get(f"{index}/ac/me/acme_rs").respond(content=lines)
    described = {
        "crate": {"name": "acme_rs", "description": "Fast"},
        "versions": [{"license": "MIT"}],
    }
    public.get(path="/api/v1/crates/acme-rs").respond(json=described)
    found = verdict("-l", "rust", "acme-rs")
    assert (found["version"], found["summary"], found["license"]) == ("1.0.0", "Fast", "MIT")
    assert queries(public)[0]["package"]["name"] == "acme_rs"
