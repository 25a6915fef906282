"""Parses a Python index's project page, in its JSON form or its HTML form."""

import re
from collections import defaultdict
from typing import Annotated, Any
from urllib.parse import unquote, urljoin

import msgspec
from packaging.version import InvalidVersion, Version

from agentcli.base.html import BoundedHTMLParser
from agentcli.base.http import CutOffError, Response, host_of
from agentcli.registries.records import Archive, Package, Release
from agentcli.registries.spec import Ecosystem

_SOURCE_SUFFIX = re.compile(r"\.(?:tar\.\w+|tgz|zip)$")
_READABLE_SOURCES = (".tar.gz", ".tgz", ".zip")
_HASHES = ("sha256", "sha512", "sha384", "sha1", "md5")  # in order of preference


class _File(msgspec.Struct, rename="kebab"):
    filename: str
    url: str
    hashes: dict[str, str] = {}
    requires_python: str | None = None
    size: Annotated[int, msgspec.Meta(le=2**62)] | None = None
    upload_time: str | None = None
    yanked: bool | str | None = False


class _Page(msgspec.Struct, rename="kebab"):
    files: list[_File]
    meta: dict[str, Any] = {}
    project_status: dict[str, Any] = {}
    base: str = msgspec.field(default="", name="_base")  # from `<base href>`, in HTML only


def read_project(name: str, response: Response) -> Package:
    """Parse a project page into a package, grouping its files by version."""
    if response.body.lstrip().startswith(b"{"):
        page = msgspec.json.decode(response.body, type=_Page)
    else:
        html = response.body.decode(errors="replace")
        if not response.has_known_end and _is_cut_off(html):
            raise CutOffError(f"The page of {host_of(response.url)} was cut off.", "Try again.")
        page = _LinkReader(name).read(html)
    files: dict[str, list[_File]] = defaultdict(list)
    for file in page.files:
        files[_version_text(name, file.filename)].append(file)
    by_version: dict[Version, list[_File]] = defaultdict(list)
    for text, group in files.items():
        try:
            by_version[Version(text)] += group
        except InvalidVersion:  # No installer would take it either.
            continue
    releases = {
        version: _release(str(version), by_version[version], urljoin(response.url, page.base))
        for version in sorted(by_version)
    }
    latest = max(
        releases,
        key=lambda version: (releases[version].yanked is None, not version.is_prerelease, version),
        default="",
    )
    status = page.project_status.get("status") or page.meta.get("project-status") or "active"
    reason = page.project_status.get("reason") or page.meta.get("project-status-reason") or ""
    return Package(
        name, list(releases.values()), str(latest), status=str(status), status_reason=str(reason)
    )


def _is_cut_off(html: str) -> bool:
    """Return whether a page stops short. Some indexes send only links, with no `<html>`."""
    html = html.rstrip().lower()
    if "<html" in html or "<body" in html or "<!doctype" in html:
        return "</html>" not in html and "</body>" not in html
    return not html.endswith(">") or html.count("<a ") > html.count("</a>")


def _version_text(name: str, filename: str) -> str:
    if filename.endswith((".whl", ".egg")):
        return filename.partition("-")[2].partition("-")[0]
    return _SOURCE_SUFFIX.sub("", filename)[len(name) + 1 :]


def _release(version: str, files: list[_File], page_url: str) -> Release:
    reasons = [file.yanked for file in files]
    reason = next((reason for reason in reasons if isinstance(reason, str)), "")
    sources = (file for file in files if file.filename.endswith(_READABLE_SOURCES))
    return Release(
        version,
        date=min((file.upload_time or "")[:10] for file in files),
        yanked=reason if all(reasons) else None,
        requires=next(filter(None, (file.requires_python for file in files)), ""),
        size=max(file.size or 0 for file in files),
        archives=[_archive(file, page_url) for file in files if file.filename.endswith(".whl")],
        source=next((_archive(file, page_url) for file in sources), None),
    )


def _archive(file: _File, page_url: str) -> Archive:
    url = file.url if file.url.startswith("https://") else urljoin(page_url, file.url)
    algorithms = (algorithm for algorithm in _HASHES if algorithm in file.hashes)
    digest = next((f"{algorithm}={file.hashes[algorithm]}" for algorithm in algorithms), "")
    return Archive(file.filename, url, digest, file.size or 0)


class _LinkReader(BoundedHTMLParser):
    """Collects the file links of an HTML project page."""

    def __init__(self, name: str) -> None:
        super().__init__()
        self._name = name
        self._page = _Page([])

    def read(self, html: str) -> _Page:
        """Parse the page. Raise `ValueError` for any other page, such as a captive portal's."""
        self.feed(html)
        if not (self._page.files or self._page.meta or "links for " in html.lower()):
            raise ValueError("not a project page")
        return self._page

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        values = {name: value or "" for name, value in attrs}
        if tag == "meta" and values.get("name", "").startswith("pypi:"):
            self._page.meta[values["name"].removeprefix("pypi:")] = values.get("content")
        if tag == "base":
            self._page.base = self._page.base or values.get("href", "")
        url, _, fragment = values.get("href", "").partition("#")
        filename = unquote(url.partition("?")[0].rpartition("/")[2])
        if tag == "a" and Ecosystem.PYPI.normalise(filename).startswith(f"{self._name}-"):
            algorithm, _, digest = fragment.partition("=")
            yanked = "data-yanked" in values and (values["data-yanked"] or True)
            requires = values.get("data-requires-python")
            self._page.files.append(
                _File(filename, url, {algorithm: digest}, requires, yanked=yanked)
            )
