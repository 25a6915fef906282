"""No socket is opened for a page: names resolve from a table, and respx answers."""

import socket
import threading
from types import SimpleNamespace

import pytest
import respx

from agentcli.sources.web.addresses import is_public
from tests.support.ollama import call

PUBLIC = "93.184.216.34"
ARTICLE = (
    "<html><head><title>Guide</title><script>track()</script></head><body><nav>Menu</nav>"
    f"<article><p>{'Clients pool their connections. ' * 20}</p></article></body></html>"
)


@pytest.fixture
def web(monkeypatch):
    loopback_only = socket.getaddrinfo

    def resolve(host, *arguments, **options):
        if host == "127.0.0.1":
            return loopback_only(host, *arguments, **options)
        address = "10.0.0.5" if host.startswith("intranet") else PUBLIC
        return [(socket.AF_INET, socket.SOCK_STREAM, 6, "", (address, 0))]

    monkeypatch.setattr(socket, "getaddrinfo", resolve)
    with respx.mock(assert_all_called=False) as router:
        router.route(host="127.0.0.1", path__startswith="/api/").pass_through()
        yield router


@pytest.fixture
def engine(monkeypatch):
    engine = SimpleNamespace(urls=[], queries=[], before=lambda: None)

    def text(query, **_):
        engine.queries.append(query)
        engine.before()
        return [{"title": "Title", "href": url, "body": "Snippet"} for url in engine.urls]

    monkeypatch.setattr("ddgs.DDGS", lambda **_: SimpleNamespace(text=text))
    return engine


def fetch(use_tool, url):
    return use_tool("fetch_url", f"Read {url}.", url=url)


def test_a_page_gives_its_main_text(use_tool, web):
    page = web.get(f"https://{PUBLIC}/guide", headers={"Host": "docs.example"}).respond(
        html=ARTICLE
    )
    result = fetch(use_tool, "https://docs.example/guide")["result"]
    assert "Clients pool" in result
    assert "Menu" not in result and "track" not in result
    assert page.calls.last.request.extensions["sni_hostname"] == "docs.example"


def test_only_supplied_urls_are_fetched(agent, ollama, web, engine):
    web.get(host=PUBLIC).respond(text="page")
    engine.urls = ["https://docs.example/a"]
    ollama.will(
        call("web_search", query="q"),
        call("fetch_url", url="https://docs.example/a?secret=1"),
        call("fetch_url", url="https://docs.example/a"),
        "Ok",
    )
    run = agent("ask", "--json", "Go")
    assert [step["ok"] for step in run.json["steps"]] == [True, False, True]
    assert [source["location"] for source in run.json["sources"]] == engine.urls


@pytest.mark.parametrize(
    "target",
    [
        "https://sub.BAD.example./x",
        "https://docs.example@bad.example/",
        "http://intranet.example/",
        "http://127.0.0.1:1/",
        "file:///etc/passwd",
        "https://docs.example/start",
    ],
)
def test_every_redirect_is_checked(use_tool, web, settings, target):
    settings('[search]\nblocked_domains = ["bad.example"]')
    web.get(f"https://{PUBLIC}/start").respond(302, headers={"Location": target})
    elsewhere = web.route().respond(text="leaked")
    assert not fetch(use_tool, "https://docs.example/start")["ok"]
    assert not elsewhere.called


@pytest.mark.parametrize(
    "address",
    "127.0.0.1 10.1.1.1 169.254.1.1 100.64.0.1 0.0.0.0 224.0.0.1 ::1 fd00::1 fe80::1 "
    "::ffff:10.0.0.1 64:ff9b::a00:1 2002:7f00:1::".split(),
)
def test_private_addresses(address):
    assert not is_public(address)


@pytest.mark.parametrize(
    ("reply", "cause"),
    [
        ({"status_code": 404}, "HTTP 404"),
        ({"content": b"%PDF", "content_type": "application/pdf"}, "not a text page"),
        ({"text": "a" * 6_000_000}, "5 MB"),
        ({"html": "<html><body></body></html>"}, "no readable text"),
    ],
)
def test_a_page_that_cannot_be_read_says_why(use_tool, web, reply, cause):
    web.get(host=PUBLIC).respond(**reply)
    assert cause in fetch(use_tool, "https://docs.example/")["result"]


def test_results_are_filtered_and_blocked_wins(use_tool, engine, monkeypatch):
    monkeypatch.setenv("AGENTCLI_ALLOWED_DOMAINS", "Good.example, https://other.example/docs/")
    monkeypatch.setenv("AGENTCLI_BLOCKED_DOMAINS", "ads.good.example")
    kept = ["https://a.good.example/1", "https://other.example/docs/2"]
    engine.urls = [
        *kept,
        "https://x.ads.good.example/",
        "https://notgood.example/",
        "https://good.example.evil.example/",
        "https://other.example/docsx",
    ]
    result = use_tool("web_search", query="q")["result"]
    assert [url for url in engine.urls if url in result] == kept


def test_docs_are_held_to_the_languages_sites(use_tool, engine):
    engine.urls = ["https://docs.python.org/3/", "https://doc.rust-lang.org/std/"]
    result = use_tool("search_docs", query="vec", language="Rust")["result"]
    assert [url in result for url in engine.urls] == [False, True]
    assert "site:doc.rust-lang.org" in engine.queries[0]


def test_searches_are_counted(agent, ollama, engine, settings):
    settings("[search]\nmax_uses = 1")
    engine.urls = ["https://docs.example/"]
    ollama.will(call("web_search", query="a"), call("web_search", query="b"), "Ok")
    assert "used up" in agent("ask", "--json", "Go").json["steps"][1]["result"]
    assert engine.queries == ["a"]


@pytest.mark.parametrize("fault", [lambda: None, lambda: 1 / 0, lambda: threading.Event().wait(1)])
def test_a_blocked_or_slow_search_is_unavailable_not_empty(use_tool, engine, monkeypatch, fault):
    monkeypatch.setattr("agentcli.sources.web.search.MAX_SECONDS", 0.1)
    engine.before = fault
    assert "unavailable" in use_tool("web_search", query="q")["result"]


def test_malformed_results_are_unavailable(use_tool, engine):
    engine.urls = [None]
    assert "unavailable" in use_tool("web_search", query="q")["result"]


@pytest.mark.parametrize(
    ("switch", "flags", "offered"),
    [
        ("yes", [], {"web_search", "fetch_url"}),
        ("OFF", [], set()),
        ("OFF", ["https://docs.example/a"], {"fetch_url"}),
        ("", ["--offline", "https://docs.example/a"], set()),
    ],
)
def test_a_tool_that_cannot_work_is_not_offered(agent, ollama, monkeypatch, switch, flags, offered):
    monkeypatch.setenv("AGENTCLI_WEB_SEARCH", switch)
    ollama.will("Ok")
    agent("ask", *flags, "Go")
    names = {tool["function"]["name"] for tool in ollama.chats[0]["tools"]}
    assert names & {"web_search", "fetch_url"} == offered
