"""Reads npm registries. Publishers write loosely typed fields, so each type is checked."""

import base64
import re
from typing import Any

import msgspec

from agentcli.base.http import Response
from agentcli.registries import semver
from agentcli.registries.fetcher import Fetched, Fetcher
from agentcli.registries.index import Index
from agentcli.registries.records import About, Archive, Package, Release
from agentcli.registries.spec import PackageSpec

_PLACEHOLDER = re.compile(r"0\.0\.\d+-security(\.\d+)?")


class _Version(msgspec.Struct):
    description: Any = None
    license: Any = None
    homepage: Any = None
    repository: Any = None
    deprecated: Any = None
    engines: Any = None
    dist: Any = None
    peers: Any = msgspec.field(default=None, name="peerDependencies")


class _Document(msgspec.Struct, rename="kebab"):
    name: str
    dist_tags: dict[str, Any] = {}
    versions: dict[str, _Version] = {}
    time: dict[str, Any] = {}


def look_up(fetcher: Fetcher, index: Index, spec: PackageSpec) -> Fetched[Package]:
    """Fetch a package's releases and description."""
    return fetcher.get(index, f"{index.url}/{spec.name.replace('/', '%2f')}", Package, _read)


def matching(package: Package, constraint: str, cargo: bool = False) -> list[Release]:
    """Return the releases that satisfy a range or a tag, with the preferred one last."""
    if constraint in package.tags:
        tagged = package.tags[constraint]
        return [release for release in package.releases if release.version == tagged]
    allowed = semver.parse_range(constraint, cargo)
    fitting = [
        release
        for release in package.releases
        if allowed and (version := semver.parse_version(release.version)) and version in allowed
    ]
    # npm takes the `latest` tag over a higher version.
    return sorted(fitting, key=lambda release: release.version == package.tags.get("latest"))


def _read(response: Response) -> Package:
    document = msgspec.json.decode(response.body, type=_Document)
    if not (document.versions or document.time):
        raise ValueError("not a package document")
    ordered = sorted(
        (key, text) for text in document.versions if (key := semver.parse_version(text))
    )
    releases = [_release(version, document) for _, version in ordered]
    if not releases:
        return Package(document.name, [], status="unpublished")
    tags = {tag: version for tag, version in document.dist_tags.items() if isinstance(version, str)}
    latest = tags["latest"] if tags.get("latest") in document.versions else releases[-1].version
    newest = document.versions[latest]
    links = {"Homepage": _text(newest.homepage), "Source": _text(newest.repository, "url")}
    about = About(
        latest,
        summary=_text(newest.description),
        license=_text(newest.license, "type"),
        links={label: url.removeprefix("git+") for label, url in links.items() if "://" in url},
    )
    is_placeholder = _PLACEHOLDER.fullmatch(latest) or about.summary == "security holding package"
    status = "placeholder" if is_placeholder else "active"
    return Package(document.name, releases, latest, tags, status, about=about)


def _release(version: str, document: _Document) -> Release:
    details = document.versions[version]
    dist = details.dist if isinstance(details.dist, dict) else {}
    peers = details.peers if isinstance(details.peers, dict) else {}
    size, url = dist.get("unpackedSize"), _text(dist, "tarball")
    return Release(
        version,
        date=_text(document.time.get(version))[:10],
        deprecated="no reason given" if details.deprecated is True else _text(details.deprecated),
        requires=_text(details.engines, "node"),
        size=size if isinstance(size, int) and 0 < size < 2**63 else 0,
        archives=[Archive(url.rpartition("/")[2], url, _digest(dist), 0)] if url else [],
        peers={name: _text(wanted) for name, wanted in peers.items()},
    )


def _digest(dist: dict[str, Any]) -> str:
    if strong := re.search(r"sha512-([A-Za-z0-9+/]{86}==)", _text(dist, "integrity")):
        return f"sha512={base64.b64decode(strong[1]).hex()}"
    return f"sha1={shasum}" if (shasum := _text(dist, "shasum")) else ""


def _text(value: Any, key: str = "") -> str:
    """Return `value` if it is a string, or its string at `key` if it is an object, or else ""."""
    value = value.get(key) if isinstance(value, dict) else value
    return value if isinstance(value, str) else ""
