"""Allowed and blocked domains. A domain covers its subdomains, and blocked wins."""

from collections.abc import Iterable

import httpx

from agentcli.base.errors import UsageError


class DomainFilter:
    """Decides which URLs may be used, from lists of allowed and blocked domains."""

    def __init__(self, allowed: Iterable[str] = (), blocked: Iterable[str] = ()) -> None:
        self.allowed = [_parse_entry(entry) for entry in allowed]
        self._blocked = [_parse_entry(entry) for entry in blocked]

    def permits(self, url: str) -> bool:
        place = _host_and_path(url)
        if place is None or any(_covers(entry, place) for entry in self._blocked):
            return False
        return not self.allowed or any(_covers(entry, place) for entry in self.allowed)

    def as_one_list(self) -> dict[str, list[str]] | None:
        """Express the filter as `allowed_domains` or `blocked_domains` alone, or return None."""
        if not self.allowed:
            return {"blocked_domains": _as_strings(self._blocked)} if self._blocked else {}
        kept = [
            entry for entry in self.allowed if not any(_covers(ban, entry) for ban in self._blocked)
        ]
        if not kept or any(_overlap(entry, ban) for entry in kept for ban in self._blocked):
            return None
        return {"allowed_domains": _as_strings(kept)}


def _host_and_path(url: str) -> tuple[str, str] | None:
    """Return a web URL's host and path, or None for any other text.

    It parses as the HTTP client does, so that no unusual spelling gets past the filter.
    """
    try:
        parsed = httpx.URL(url)
        host = parsed.raw_host.decode("ascii").lower().strip(".")
    except (httpx.InvalidURL, UnicodeError):
        return None
    is_web = host and parsed.scheme in ("http", "https")
    return (host, parsed.path.rstrip("/")) if is_web else None


def _parse_entry(entry: str) -> tuple[str, str]:
    place = _host_and_path("https://" + entry.strip().split("://")[-1].removeprefix("*."))
    if place is None or "%" in place[0] or "*" in entry.lstrip(" *"):
        raise UsageError(f"{entry!r} is not a domain.", "Write it like docs.python.org.")
    return place


def _covers(entry: tuple[str, str], place: tuple[str, str]) -> bool:
    return f".{place[0]}".endswith(f".{entry[0]}") and f"{place[1]}/".startswith(f"{entry[1]}/")


def _overlap(one: tuple[str, str], other: tuple[str, str]) -> bool:
    narrowest = max(one[0], other[0], key=len), max(one[1], other[1], key=len)
    return _covers(one, narrowest) and _covers(other, narrowest)


def _as_strings(entries: list[tuple[str, str]]) -> list[str]:
    return list(dict.fromkeys(host + path for host, path in entries))
