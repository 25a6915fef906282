"""Reads Rust's sparse index. The registry's web API is used only for descriptions."""

import contextlib
import threading
import time
from dataclasses import replace

import msgspec

from agentcli.base.errors import ServiceError
from agentcli.base.http import Response, host_of
from agentcli.registries import npm, semver
from agentcli.registries.fetcher import Fetched, Fetcher
from agentcli.registries.index import Index, public_page
from agentcli.registries.records import About, Package, Release
from agentcli.registries.spec import PackageSpec

API_PAUSE_SECONDS = 1.0  # the registry's policy
_api_lock = threading.Lock()
_api_used_at = -API_PAUSE_SECONDS


class _Line(msgspec.Struct):
    name: str
    vers: str
    yanked: bool = False
    rust_version: str | None = None
    pubtime: str | None = None


class _Crate(msgspec.Struct):
    name: str
    description: str | None = None
    homepage: str | None = None
    documentation: str | None = None
    repository: str | None = None


class _Version(msgspec.Struct):
    license: str | None = None


class _ApiReply(msgspec.Struct):
    crate: _Crate
    versions: list[_Version] | None = None


def look_up(fetcher: Fetcher, index: Index, spec: PackageSpec) -> Fetched[Package]:
    """Fetch a crate's releases, trying its name with both `-` and `_`."""
    name = spec.name.lower()
    for spelling in dict.fromkeys([name, name.replace("_", "-"), name.replace("-", "_")]):
        found = fetcher.get(index, f"{index.url}/{_path(spelling)}", Package, _read, accept="*/*")
        if found.value:
            found.value.about = _about(fetcher, index, spec) if index.is_public else None
            break
    return found


def matching(package: Package, constraint: str) -> list[Release]:
    """Return the releases that satisfy a Cargo version range."""
    return npm.matching(package, constraint, cargo=True)


def _path(name: str) -> str:
    folder = {1: "1", 2: "2", 3: f"3/{name[0]}"}.get(len(name), f"{name[:2]}/{name[2:4]}")
    return f"{folder}/{name}"


def _read(response: Response) -> Package:
    lines = msgspec.json.Decoder(_Line).decode_lines(response.body)
    by_version = {key: line for line in lines if (key := semver.parse_version(line.vers))}
    releases = [
        Release(
            line.vers,
            date=(line.pubtime or "")[:10],
            yanked="" if line.yanked else None,
            requires=f">={line.rust_version}" if line.rust_version else "",
        )
        for _, line in sorted(by_version.items(), key=lambda pair: pair[0])
    ]
    # Prefer a version that is not yanked, then a final one, then the highest.
    best = max(by_version, key=lambda key: (not by_version[key].yanked, key[1], key))
    latest = by_version[best]
    return Package(latest.name, releases, latest.vers)


def _about(fetcher: Fetcher, index: Index, spec: PackageSpec) -> About | None:
    """Fetch the crate's description, or return None if that fails or would mean waiting.

    The API has a rate limit, so most crates of a long list get no description.
    """
    site = host_of(public_page(spec.ecosystem, spec.key))
    url = f"https://{site}/api/v1/crates/{spec.key}?include=default_version"
    with contextlib.suppress(ServiceError):
        api_fetcher = replace(fetcher, retries=0, offline=fetcher.offline or not _take_api_turn())
        return api_fetcher.get(index, url, About, _read_about).value
    return None


def _take_api_turn() -> bool:
    """Reserve the next API request. Return False if the last one was too recent."""
    global _api_used_at
    with _api_lock:
        if time.monotonic() - _api_used_at < API_PAUSE_SECONDS:
            return False
        _api_used_at = time.monotonic()
        return True


def _read_about(response: Response) -> About:
    reply = msgspec.json.decode(response.body, type=_ApiReply)
    crate = reply.crate
    links = {
        "Homepage": crate.homepage,
        "Documentation": crate.documentation,
        "Source": crate.repository,
    }
    return About(
        summary=crate.description or "",
        license=next((version.license or "" for version in reply.versions or []), ""),
        links={label: url for label, url in links.items() if url},
    )
