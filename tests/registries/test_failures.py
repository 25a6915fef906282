import time

import httpx
import pytest

from tests.support.environments import publish
from tests.support.registry import pypi_pages
from tests.support.server import Reply


@pytest.fixture
def later(monkeypatch):
    """Moves the clock on."""
    now = time.time
    return lambda seconds: monkeypatch.setattr(time, "time", lambda: now() + seconds)


@pytest.mark.parametrize(
    "reply",
    [
        Reply(status=503, headers={"Retry-After": f"Mon, 01 Jan {10**20} 00:00:00 GMT"}),
        Reply(status=302, headers={"Location": "/portal/login"}),
        Reply(status=302, headers={"Location": "http://[broken"}),
        Reply(b""),
        Reply({"files": [{"filename": "acme-1.0.zip", "url": "", "size": 10**30}]}),
    ],
)
def test_an_odd_reply_is_unknown_never_missing(registry, verdict, reply):
    registry.routes["/simple/acme/"] = reply
    found = verdict("acme")
    assert (found["status"], found["exists"], found["exit"]) == ("unknown", None, 3)


def test_retry_after_is_honoured_up_to_a_bound(registry, verdict, monkeypatch):
    waits = []
    monkeypatch.setattr("agentcli.base.http.sleep", waits.append)
    page = pypi_pages("acme")["/simple/acme/"]
    replies = [Reply(status=429, headers={"Retry-After": "2"}), Reply(page)]
    registry.routes["/simple/acme/"] = lambda _: replies.pop(0)
    registry.routes["/simple/busy/"] = Reply(status=429, headers={"Retry-After": "3600"})
    assert (verdict("acme")["status"], verdict("busy")["status"]) == ("ok", "unknown")
    # A thread that an earlier test has left behind may retry too, but without a pause.
    assert (list(filter(None, waits)), registry.paths().count("/simple/busy/")) == ([2], 1)


def test_the_cache_is_used_then_revalidated(registry, verdict, later):
    page = pypi_pages("acme")["/simple/acme/"]
    registry.routes["/simple/acme/"] = lambda request: (
        Reply(status=304)
        if request.headers["If-None-Match"] == '"v1"'
        else Reply(page, headers={"ETag": '"v1"'})
    )
    first = verdict("acme")
    assert (verdict("acme"), registry.paths().count("/simple/acme/")) == (first, 1)
    later(3600)
    assert verdict("acme") == first
    asked = [it.headers["If-None-Match"] for it in registry.requests if it.path == "/simple/acme/"]
    assert asked == [None, '"v1"']


@pytest.mark.parametrize("typed", ["acme==2.0", "brand-new"])
def test_what_was_just_published_is_soon_seen(registry, verdict, later, typed):
    registry.add_pypi("acme", "1.0")
    assert verdict(typed)["status"] == "missing"
    registry.add_pypi("acme", "1.0", "2.0")
    registry.add_pypi("brand-new")
    later(90)
    assert verdict(typed)["status"] == "ok"


def test_offline_serves_the_cache_with_its_age(agent, registry, verdict, later):
    registry.add_pypi("acme")
    verdict("acme")
    registry.requests.clear()
    later(3 * 86_400 + 5)
    run = agent("check-pkg", "--offline", "acme")
    assert (run.code, "3 days old" in run.out) == (0, True)
    assert verdict("--offline", "never-seen")["status"] == "unknown"
    assert registry.requests == []


@pytest.mark.parametrize("language", ["python", "javascript", "rust"])
@pytest.mark.parametrize("failure", [httpx.ReadTimeout, httpx.ConnectTimeout, httpx.ConnectError])
def test_a_silent_registry_is_soon_given_up(agent, public, monkeypatch, language, failure):
    monkeypatch.setattr("agentcli.frontends.cli.check_pkg.AT_ONCE", 2)
    silent = public.get().mock(side_effect=failure)
    run = agent("check-pkg", "--json", "-l", language, *(f"acme-{it}" for it in range(40)))
    assert (run.code, [each["status"] for each in run.json]) == (3, ["unknown"] * 40)
    assert silent.call_count < 20


def test_scattered_timeouts_are_no_outage(agent, public, monkeypatch):
    monkeypatch.setattr("agentcli.frontends.cli.check_pkg.AT_ONCE", 1)
    public.get(path__regex="slow|json").mock(side_effect=httpx.ReadTimeout)
    public.get().respond(404)
    names = [f"{kind}-{it}" for it in range(5) for kind in ("slow", "gone")]
    statuses = [each["status"] for each in agent("check-pkg", "--json", *names).json]
    assert statuses == ["unknown", "missing"] * 5


def test_an_index_page_that_is_cut_short_proves_nothing(agent, registry):
    page = b'<html><body><a href="/files/acme-1.0-py3-none-any.whl">acme-1.0-py3-none-any.whl</a><a'
    registry.routes["/simple/acme/"] = lambda _: Reply(
        [page], headers={"Content-Type": "text/html"}
    )
    assert agent("check-pkg", "--json", "acme==2.0").json[0]["status"] == "unknown"


def test_a_pin_for_another_platform_does_not_fail(agent, registry, project):
    registry.add_pypi("acme", "1.0", requires={"1.0": "<3"})
    (project / "requirements.txt").write_text('acme==1.0; python_version < "3"')
    run = agent("check-pkg", "-r", "requirements.txt")
    assert (run.code, 'python_version < "3"' in run.out) == (0, True)


def test_an_index_may_keep_its_files_under_another_base(agent, registry, site):
    publish(registry, "acme", {"1.0": {"acme.py": "def load(): 'Read it.'"}})
    link = '<a href="{0}">{0}</a>'.format("acme-1.0-py3-none-any.whl")
    page = f'<html><head><base href="/files/"></head><body>{link}</body></html>'
    registry.routes["/simple/acme/"] = Reply(page.encode(), headers={"Content-Type": "text/html"})
    assert "Read it." in agent("docs", "--package", "acme==1.0", "acme.load").out
