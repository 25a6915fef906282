"""An index that packages come from, and the public one of each ecosystem."""

import base64
from dataclasses import dataclass, field
from functools import cache
from urllib.parse import unquote, urlsplit

from agentcli.base.errors import UsageError
from agentcli.base.http import host_of, is_web_address
from agentcli.base.text import redact
from agentcli.registries.spec import Ecosystem


@dataclass(frozen=True)
class Index:
    """A package index: its address and the credentials for it."""

    url: str  # without credentials or a final slash
    authorization: str = field(default="", repr=False)
    is_pip_extra: bool = field(default=False, compare=False)

    @classmethod
    def at(cls, url: str) -> "Index":
        """Build an index from a URL. Credentials move out of the URL, so no message shows them."""
        url = url.strip()
        if not is_web_address(url) and not url.startswith("file:/"):
            raise UsageError(
                f"The index address ending in {redact(url).rpartition('@')[2]!r} is malformed.",
                "Correct it in your pip, uv, npm or agent settings; percent-encode a password.",
            )
        parts = urlsplit(url)
        authorization = ""
        if parts.username:
            authorization = basic(unquote(parts.username), unquote(parts.password or ""))
        bare = parts._replace(netloc=host_of(url), query="", fragment="")
        return cls(bare.geturl().rstrip("/"), authorization)

    @property
    def is_public(self) -> bool:
        return any(self.url == public_index(ecosystem).url for ecosystem in Ecosystem)

    def label(self, ecosystem: Ecosystem) -> str:
        """Return the name to show for this index in messages."""
        return ecosystem.label if self.is_public else host_of(self.url) or self.url

    def headers_for(self, url: str) -> dict[str, str]:
        """Return the Authorization header, but only if `url` is on the index's own host."""
        is_own = urlsplit(url)[:2] == urlsplit(self.url)[:2]
        return {"Authorization": self.authorization} if self.authorization and is_own else {}


def basic(user: str, password: str) -> str:
    """Return the value of an HTTP Basic Authorization header."""
    return "Basic " + base64.b64encode(f"{user}:{password}".encode()).decode()


@cache
def public_index(ecosystem: Ecosystem) -> Index:
    from packageurl.contrib.purl2url import get_download_url

    if ecosystem is Ecosystem.NPM:
        return Index(f"https://{host_of(get_download_url('pkg:npm/a@1'))}")
    site = host_of(public_page(ecosystem, "a"))
    is_crates = ecosystem is Ecosystem.CRATES
    return Index(f"https://index.{site}" if is_crates else f"https://{site}/simple")


def public_page(ecosystem: Ecosystem, name: str) -> str:
    """Return the URL of a package's web page on the public registry."""
    from packageurl.contrib.purl2url import get_repo_url

    return str(get_repo_url(f"pkg:{ecosystem.purl_type}/{name.replace('@', '%40')}"))
