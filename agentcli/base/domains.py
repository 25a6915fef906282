"""Allowed and blocked domains. A domain covers its subdomains, and blocked wins."""

from collections.abc import Iterable

import httpx

from agentcli.base.errors import UsageError


class DomainFilter:
    def __init__(self, allowed: Iterable[str] = (), blocked: Iterable[str] = ()) -> None:
        self.allowed = [_parse_entry(entry) for entry in allowed]
        self._blocked = [_parse_entry(entry) for entry in blocked]

    def permits(self, url: str) -> bool:
        place = _place(url)
        if place is None or any(_covers(entry, place) for entry in self._blocked):
            return False
        return not self.allowed or any(_covers(entry, place) for entry in self.allowed)

    def as_one_list(self) -> dict[str, list[str]] | None:
        """The same filter as `allowed_domains` or `blocked_domains` alone, if that can say it."""
        if not self.allowed:
            return {"blocked_domains": _written(self._blocked)} if self._blocked else {}
        left = [it for it in self.allowed if not any(_covers(ban, it) for ban in self._blocked)]
        if not left or any(_overlap(entry, ban) for entry in left for ban in self._blocked):
            return None
        return {"allowed_domains": _written(left)}


def _place(url: str) -> tuple[str, str] | None:
    """The host and path as the HTTP client will see them, so that no spelling slips past."""
    try:
        parsed = httpx.URL(url)
        host = parsed.raw_host.decode("ascii").lower().strip(".")
    except (httpx.InvalidURL, UnicodeError):
        return None
    is_web = host and parsed.scheme in ("http", "https")
    return (host, parsed.path.rstrip("/")) if is_web else None


def _parse_entry(entry: str) -> tuple[str, str]:
    place = _place("https://" + entry.strip().split("://")[-1].removeprefix("*."))
    if place is None or "%" in place[0] or "*" in entry.lstrip(" *"):
        raise UsageError(f"{entry!r} is not a domain.", "Write it like docs.python.org.")
    return place


def _covers(entry: tuple[str, str], place: tuple[str, str]) -> bool:
    return f".{place[0]}".endswith(f".{entry[0]}") and f"{place[1]}/".startswith(f"{entry[1]}/")


def _overlap(one: tuple[str, str], other: tuple[str, str]) -> bool:
    narrowest = max(one[0], other[0], key=len), max(one[1], other[1], key=len)
    return _covers(one, narrowest) and _covers(other, narrowest)


def _written(entries: list[tuple[str, str]]) -> list[str]:
    return list(dict.fromkeys(host + path for host, path in entries))
