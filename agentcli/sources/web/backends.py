"""The search services. Each is set up from the settings, and turns a query into hits."""

from collections.abc import Callable
from typing import Any, TypeVar

import msgspec
from msgspec import Struct

from agentcli.base.config.schema import SearchSettings
from agentcli.base.errors import ServiceError, UsageError
from agentcli.base.http import Http, Response, host_of
from agentcli.base.keys import read_key

T = TypeVar("T")
SCAVIO_URL = "https://api.scavio.dev"
SCAVIO_KEY = "SCAVIO_API_KEY"
_SCAVIO_PATH = "/api/v2/google"
# By default, ddgs asks encyclopedias first, which know little about code.
_DDGS_ENGINES = "duckduckgo,brave,mojeek,startpage,yahoo"
_DDGS_RESULTS = 15


class Hit(Struct, frozen=True):
    """One result of a web search."""

    title: str
    url: str
    snippet: str


Backend = Callable[[str], list[Hit]]


class SearchUnavailableError(ServiceError):
    def __init__(self, cause: str, hint: str = "") -> None:
        super().__init__(f"Web search is unavailable: {cause}.", hint)


class _DdgsResult(Struct):
    href: str
    title: str | None = None
    body: str | None = None


def _duckduckgo(_settings: SearchSettings, _http: Http) -> Backend:
    def search(query: str) -> list[Hit]:
        from ddgs import DDGS

        try:
            found = DDGS(timeout=8).text(query, max_results=_DDGS_RESULTS, backend=_DDGS_ENGINES)
            rows = msgspec.convert(found, list[_DdgsResult])
        except Exception:  # ddgs lets its engines' own errors through.
            rows = []
        if not rows:  # Being blocked looks exactly like finding nothing.
            raise SearchUnavailableError("the engines gave no reply, and may be blocking us")
        return [Hit(row.title or "", row.href, row.body or "") for row in rows]

    return search


class _SearxResult(Struct):
    url: str | None = None
    title: str | None = None
    content: str | None = None


class _SearxReply(Struct):
    results: list[_SearxResult]
    unresponsive_engines: list[Any] = []


def _searxng(settings: SearchSettings, http: Http) -> Backend:
    if not settings.base_url:
        raise UsageError("SearXNG needs an address.", "Set base_url under [search].")
    url = settings.base_url.rstrip("/").removesuffix("/search") + "/search"

    def search(query: str) -> list[Hit]:
        # A word that starts with ! or : would choose an engine or a language, or redirect.
        words = " ".join(f'"{word}"' if word[0] in "!:<" else word for word in query.split())
        response = http.fetch(url, params={"q": words, "format": "json"}, retries=2)
        if response.status == 403:
            hint = "Add json to search.formats in its settings.yml."
            raise SearchUnavailableError("SearXNG does not give JSON", hint)
        reply = _decode(response, _SearxReply)
        if reply.unresponsive_engines and not reply.results:
            raise SearchUnavailableError("SearXNG's engines gave no reply")
        return [Hit(row.title or "", row.url or "", row.content or "") for row in reply.results]

    return search


class _ScavioResult(Struct):
    link: str | None = None
    title: str | None = None
    snippet: str | None = None


class _ScavioReply(Struct):
    organic_results: list[_ScavioResult]


def _scavio(settings: SearchSettings, http: Http) -> Backend:
    key = read_key(SCAVIO_KEY, needed_by="Scavio")
    url = (settings.base_url or SCAVIO_URL).rstrip("/").removesuffix(_SCAVIO_PATH) + _SCAVIO_PATH

    def search(query: str) -> list[Hit]:
        body = {"query": query, "web_only": True, "resolve_ai_overview": False}
        response = http.fetch(url, method="POST", json=body, headers=key.as_bearer(), retries=2)
        if response.status in (401, 403):
            raise SearchUnavailableError("Scavio refused the key", key.hint)
        if response.status == 402:
            raise SearchUnavailableError("Scavio is out of credits", "Add some to the account.")
        results = _decode(response, _ScavioReply).organic_results
        return [Hit(row.title or "", row.link or "", row.snippet or "") for row in results]

    return search


def _decode(response: Response, shape: type[T]) -> T:
    host = host_of(response.url)
    if response.status != 200:
        raise SearchUnavailableError(f"{host} answered HTTP {response.status}")
    try:
        return msgspec.json.decode(response.body, type=shape)
    except (ValueError, RecursionError) as error:
        cause = f"{host} sent no search results"
        raise SearchUnavailableError(cause, "Check base_url under [search].") from error


BACKENDS: dict[str, Callable[[SearchSettings, Http], Backend]] = {
    "duckduckgo": _duckduckgo,
    "searxng": _searxng,
    "scavio": _scavio,
}
