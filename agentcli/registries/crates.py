"""Rust's sparse index. The registry's API only adds a description."""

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
_api_turn = threading.Lock()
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


class _Described(msgspec.Struct):
    crate: _Crate
    versions: list[_Version] | None = None


def look_up(fetcher: Fetcher, index: Index, wanted: PackageSpec) -> Fetched[Package]:
    name = wanted.name.lower()
    for spelling in dict.fromkeys([name, name.replace("_", "-"), name.replace("-", "_")]):
        found = fetcher.get(index, f"{index.url}/{_path(spelling)}", Package, _read, accept="*/*")
        if found.value:
            found.value.about = _about(fetcher, index, wanted) if index.is_public else None
            break
    return found


def matching(package: Package, constraint: str) -> list[Release]:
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
    # Not yanked, then final, then highest.
    latest = by_version[max(by_version, key=lambda it: (not by_version[it].yanked, it[1], it))]
    return Package(latest.name, releases, latest.vers)


def _about(fetcher: Fetcher, index: Index, wanted: PackageSpec) -> About | None:
    """A description is not worth a wait, so most crates of a long list go without."""
    site = host_of(public_page(wanted.ecosystem, wanted.key))
    url = f"https://{site}/api/v1/crates/{wanted.key}?include=default_version"
    with contextlib.suppress(ServiceError):
        asker = replace(fetcher, retries=0, offline=fetcher.offline or not _take_api_turn())
        return asker.get(index, url, About, _read_about).value
    return None


def _take_api_turn() -> bool:
    global _api_used_at
    with _api_turn:
        if time.monotonic() - _api_used_at < API_PAUSE_SECONDS:
            return False
        _api_used_at = time.monotonic()
        return True


def _read_about(response: Response) -> About:
    described = msgspec.json.decode(response.body, type=_Described)
    crate = described.crate
    links = {
        "Homepage": crate.homepage,
        "Documentation": crate.documentation,
        "Source": crate.repository,
    }
    return About(
        summary=crate.description or "",
        license=next((version.license or "" for version in described.versions or []), ""),
        links={label: url for label, url in links.items() if url},
    )
