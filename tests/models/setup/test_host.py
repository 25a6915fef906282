import pytest
from hypothesis import given
from hypothesis import strategies as st

from agentcli.models.setup.host import parse_host


@pytest.mark.parametrize(
    ("value", "url"),
    [
        ("", "http://127.0.0.1:11434"),
        ("0.0.0.0", "http://127.0.0.1:11434"),
        (":11500", "http://127.0.0.1:11500"),
        (' "box" ', "http://box:11434"),
        ("box:8000", "http://box:8000"),
        ("::1", "http://[::1]:11434"),
        ("[::1]", "http://[::1]:11434"),
        ("[::]:8000", "http://[::1]:8000"),
        ("http://box", "http://box:80"),
        ("https://box/llm/", "https://box:443/llm"),
        ("box/ollama", "http://box:11434/ollama"),
        ("ollama.com", "https://ollama.com:443"),
        ("box:99999", "http://box:11434"),
        ("https://box:port", "https://box:443"),
    ],
)
def test_forms(value, url):
    assert parse_host(value) == url


@given(st.ip_addresses(), st.integers(1, 65535))
def test_parsing_twice_changes_nothing(address, port):
    url = parse_host(f"[{address}]:{port}")
    assert url.endswith(f":{port}")
    assert parse_host(url) == url


def test_loopback_skips_the_proxy(agent, ollama, server, monkeypatch):
    monkeypatch.setenv("HTTP_PROXY", server.url)
    ollama.will("Ok")
    assert agent("ask", "Go").out == "Ok\n"
    assert not server.requests


@pytest.mark.parametrize("value", ["ftp://127.0.0.1", "[::1:x]:5", "a]b", "127.0.0.1 x\t:1"])
def test_a_malformed_host_is_a_message(agent, monkeypatch, value):
    monkeypatch.setenv("OLLAMA_HOST", value)
    run = agent("ask", "Go")
    assert run.code == 2
    assert "OLLAMA_HOST" in run.err
