"""Fetching a page's main text."""

import re
from typing import Any
from urllib.request import getproxies

import httpx
from msgspec import Struct, structs

from agentcli.base.domains import DomainFilter
from agentcli.base.errors import ServiceError, UsageError
from agentcli.base.http import Http, Response
from agentcli.base.text import MEGABYTE, decode
from agentcli.base.threads import Task
from agentcli.sources.web.addresses import public_address

MAX_REDIRECTS = 5
MAX_PAGE_BYTES = 5 * MEGABYTE
MAX_SECONDS = 30

_URL = re.compile(r"""https?://(?:[^\s<>"'`()]|\([^\s<>"'`()]*\))+""", re.IGNORECASE)


class Page(Struct, frozen=True):
    url: str
    title: str
    text: str


class Pages:
    """Fetches only URLs that were supplied to it, so a model cannot send data out in one."""

    def __init__(self, http: Http, domains: DomainFilter) -> None:
        self._http = http
        self._domains = domains
        self._supplied: dict[str, str] = {}

    @property
    def has_urls(self) -> bool:
        return bool(self._supplied)

    def supply(self, text: str) -> None:
        """Allow the URLs in a text from the user, a search result or a registry to be fetched."""
        self._supplied |= {_key(url): url for url in urls_in(text)}

    def fetch(self, url: str) -> Page:
        """Fetch the main text of a page. Raise if its URL was not supplied earlier."""
        supplied = self._supplied.get(_key(url))
        if supplied is None:
            raise UsageError("Only a URL from the question or from a search result can be read.")
        try:
            return Task(lambda: _read_page(self.download(supplied))).result(MAX_SECONDS)
        except TimeoutError:
            raise ServiceError(f"The page took more than {MAX_SECONDS} s.") from None

    def download(
        self, url: str, max_bytes: int = MAX_PAGE_BYTES, seconds: float = MAX_SECONDS
    ) -> Response:
        """Fetch an address that no model has chosen. The filters apply at every redirect."""
        for _ in range(MAX_REDIRECTS + 1):
            if not self._domains.permits(url):
                raise UsageError(f"{url} is not an allowed address.")
            try:
                response = self._get(httpx.URL(url), max_bytes, seconds)
                if not (300 <= response.status < 400 and "location" in response.headers):
                    return structs.replace(response, url=url)
                url = str(httpx.URL(url).join(response.headers["location"]))
            except httpx.InvalidURL as error:
                raise ServiceError("The page redirects to a malformed address.") from error
        raise ServiceError(f"The page redirects more than {MAX_REDIRECTS} times.")

    def _get(self, url: httpx.URL, max_bytes: int, seconds: float) -> Response:
        host = url.raw_host.decode("ascii")
        address = public_address(host)
        options: dict[str, Any] = {}
        if not getproxies().keys() & {url.scheme, "all"}:
            # Connect to the address that was checked: a second look-up could give another.
            options = {
                "headers": {"Host": url.netloc.decode("ascii")},
                "extensions": {"sni_hostname": host},
            }
            url = url.copy_with(host=address)
        return self._http.fetch(str(url), max_bytes=max_bytes, max_seconds=seconds, **options)


def urls_in(text: str) -> list[str]:
    """Return the distinct URLs in a text, in order, without trailing punctuation."""
    return list(dict.fromkeys(url.rstrip(".,;:!?") for url in _URL.findall(text)))


def _key(url: str) -> str:
    """Reduce a URL for comparison: drop its scheme, fragment and trailing punctuation."""
    return url.strip().split("://", 1)[-1].partition("#")[0].rstrip("/.,;:!?")


def _read_page(response: Response) -> Page:
    url = response.url
    if response.status >= 300:
        raise ServiceError(f"{url} answered HTTP {response.status}.")
    kind = response.headers.get("content-type", "text/html").lower()
    if not re.search("text/|json|xml|javascript", kind):
        raise UsageError(f"{url} is {kind.partition(';')[0]}, not a text page.")
    text = decode(response.body, url)
    if "html" not in kind:
        return Page(url, url, text)
    import trafilatura

    main_text = trafilatura.extract(text, output_format="markdown", include_comments=False)
    if not main_text:
        raise ServiceError(f"{url} has no readable text; it may need JavaScript.")
    return Page(url, trafilatura.extract_metadata(text).title or url, main_text)
