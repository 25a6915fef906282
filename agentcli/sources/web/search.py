"""Web search: a backend, held to a budget, a deadline and the domain filters."""

import time
from collections.abc import Sequence

from agentcli.base.cache import Cache
from agentcli.base.config import schema
from agentcli.base.domains import DomainFilter
from agentcli.base.errors import ServiceError, UsageError
from agentcli.base.http import Http
from agentcli.base.secrets import hide_secrets
from agentcli.base.threads import Task
from agentcli.sources.web.backends import BACKENDS, Backend, Hit, SearchUnavailableError

MAX_RESULTS = 5
MAX_SECONDS = 20
MAX_QUERY_LENGTH = 400
FRESH_SECONDS = 24 * 3600
_MAX_LENGTH_WITH_HINT = 500  # Scavio's limit


class WebSearch:
    """Runs the web searches for one question, up to the allowed number."""

    def __init__(self, settings: schema.SearchSettings, http: Http, *, cached: bool = True) -> None:
        self._settings = settings
        self._http = http
        self._domains = DomainFilter(settings.allowed_domains, settings.blocked_domains)
        self._uses_left = settings.max_uses
        self._fresh_seconds = FRESH_SECONDS if cached else 0
        self._cache = Cache("searches-1")

    def backend(self) -> Backend:
        """Return the configured search backend. Raise if its key or its address is missing."""
        return BACKENDS[self._settings.backend](self._settings, self._http)

    def search(self, query: str, sites: Sequence[str] = ()) -> list[Hit]:
        """Return the top hits that the domain filters allow, only from `sites` if any are given."""
        if self._uses_left <= 0:
            raise SearchUnavailableError("this question's searches are used up")
        if len(query) > MAX_QUERY_LENGTH:
            raise UsageError(f"The query is longer than {MAX_QUERY_LENGTH} characters.")
        self._uses_left -= 1
        query = hide_secrets(query)
        scope = DomainFilter(allowed=sites)
        # Engines take `site:` as a hint at best, so the results are filtered as well.
        hint = " OR ".join(f"site:{host}" for host, _ in scope.allowed or self._domains.allowed)
        hinted = f"{query} {hint}".strip()
        hits = self._hits(hinted if len(hinted) <= _MAX_LENGTH_WITH_HINT else query)
        permitted = [
            hit for hit in hits if self._domains.permits(hit.url) and scope.permits(hit.url)
        ]
        return permitted[:MAX_RESULTS]

    def _hits(self, query: str) -> list[Hit]:
        """Return the hits from the cache or the backend, unfiltered since filters may change."""
        backend = self.backend()
        key = (self._settings.backend, self._settings.base_url), query
        stored_at, hits = self._cache.load(key, tuple[float, list[Hit]]) or (0.0, [])
        if 0 <= time.time() - stored_at < self._fresh_seconds:
            return hits
        try:
            hits = Task(lambda: backend(query)).result(MAX_SECONDS)
        except TimeoutError:
            raise SearchUnavailableError(f"no reply within {MAX_SECONDS} s") from None
        except SearchUnavailableError:
            raise
        except ServiceError as error:
            raise SearchUnavailableError(error.message.rstrip("."), error.hint) from error
        if hits:
            self._cache.store(key, (time.time(), hits))
        return hits
