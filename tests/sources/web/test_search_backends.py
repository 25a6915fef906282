from urllib.parse import parse_qs, urlsplit

import pytest

from tests.support.ollama import call
from tests.support.server import Reply

URLS = ["https://docs.example/a", "https://bad.example/b"]
REPLIES = {
    "searxng": {"results": [{"url": url, "title": "T", "content": "Snippet"} for url in URLS]},
    "scavio": {"organic_results": [{"link": url, "title": "T", "position": 1} for url in URLS]},
}
every_backend = pytest.mark.parametrize("backend", REPLIES)


@pytest.fixture
def engine(server, settings, backend, monkeypatch):
    settings(f'[search]\nbackend = "{backend}"\nbase_url = "{server.url}"')
    monkeypatch.setenv("SCAVIO_API_KEY", "sk-0123456789")
    monkeypatch.setattr("agentcli.base.http.FIRST_RETRY_SECONDS", 0)
    server.replies = [Reply(REPLIES[backend])]
    server.respond = lambda _: server.replies.pop(0) if server.replies[1:] else server.replies[0]
    return server


@every_backend
def test_results_are_cached_and_filtered_afresh(use_tool, engine, monkeypatch):
    assert all(url in use_tool("web_search", query="q")["result"] for url in URLS)
    monkeypatch.setenv("AGENTCLI_BLOCKED_DOMAINS", "bad.example")
    result = use_tool("web_search", query="q")["result"]
    assert ([url in result for url in URLS], len(engine.requests)) == ([True, False], 1)
    monkeypatch.setattr("agentcli.sources.web.search.FRESH_SECONDS", 0)
    use_tool("web_search", query="q")
    assert len(engine.requests) == 2


@every_backend
def test_a_busy_service_is_asked_again(use_tool, engine):
    engine.replies.insert(0, Reply(b"", 429, {"Retry-After": "0"}))
    assert use_tool("web_search", query="q")["ok"]


@pytest.mark.parametrize("backend", ["searxng"])
def test_searxng_gets_the_query_as_text(use_tool, engine):
    use_tool("web_search", query="a&format=html !!g :de")
    url = urlsplit(engine.requests[0].path)
    assert url.path == "/search"
    assert parse_qs(url.query) == {"q": ['a&format=html "!!g" ":de"'], "format": ["json"]}


@pytest.mark.parametrize("backend", ["scavio"])
def test_scavio_is_asked_through_its_current_api(use_tool, engine):
    use_tool("web_search", query="q")
    (request,) = engine.requests
    assert (request.method, request.path, request.json["query"]) == ("POST", "/api/v2/google", "q")
    assert request.headers["Authorization"] == "Bearer sk-0123456789"


@pytest.mark.parametrize(
    ("backend", "reply", "cause"),
    [
        ("searxng", Reply(b"Forbidden", 403), "search.formats"),
        ("searxng", Reply({"results": [], "unresponsive_engines": [["a", "timeout"]]}), "no reply"),
        ("scavio", Reply({"error": "bad key"}, 401), "SCAVIO_API_KEY"),
        ("scavio", Reply({"error": {"message": "pay"}}, 402), "credits"),
        ("scavio", Reply(b"", 503), "HTTP 503"),
    ],
)
def test_a_failure_is_unavailable_and_not_cached(use_tool, engine, reply, cause):
    good, engine.replies = engine.replies, [reply]
    result = use_tool("web_search", query="q")["result"]
    assert "unavailable" in result and cause in result
    engine.replies = good
    assert use_tool("web_search", query="q")["ok"]


@pytest.mark.parametrize(
    ("backend", "fix"), [("scavio", "SCAVIO_API_KEY"), ("searxng", "base_url")]
)
def test_a_backend_that_is_not_set_up_is_not_offered(agent, ollama, settings, backend, fix):
    settings(f'[search]\nbackend = "{backend}"')
    ollama.will("Ok")
    run = agent("ask", "Go")
    assert (run.out, fix in run.err, "web_search" in str(ollama.chats)) == ("Ok\n", True, False)


@pytest.mark.parametrize("backend", ["scavio"])
def test_what_only_the_user_can_mend_is_told_in_full(agent, ollama, engine):
    engine.replies = [Reply(b"", 401)]
    ollama.will(call("web_search", query="q"), "Ok")
    assert "SCAVIO_API_KEY" in agent("ask", "-q", "Go").err
