"""Reads Python indexes. The Simple API decides the verdict; PyPI's JSON API adds details."""

import re
from urllib.parse import quote

import msgspec

from agentcli.base.errors import ServiceError
from agentcli.base.http import Response
from agentcli.base.threads import Task
from agentcli.registries.fetcher import Fetched, Fetcher
from agentcli.registries.index import Index
from agentcli.registries.records import About, Advisory, Package, Release
from agentcli.registries.spec import PackageSpec

_ACCEPT = "application/vnd.pypi.simple.v1+json, text/html;q=0.1"


class _Info(msgspec.Struct):
    name: str
    version: str
    summary: str | None = None
    license: str | None = None
    license_expression: str | None = None
    home_page: str | None = None
    project_urls: dict[str, str | None] | None = None
    classifiers: list[str] | None = None


class _Project(msgspec.Struct):
    info: _Info
    vulnerabilities: list[Advisory] | None = None


def look_up(fetcher: Fetcher, index: Index, spec: PackageSpec) -> Fetched[Package]:
    """Fetch a package's releases and its description in parallel."""
    about_task = Task(lambda: about(fetcher, index, spec))
    found = releases(fetcher, index, spec)
    if found.value:
        found.value.about = about_task.result()
    return found


def releases(fetcher: Fetcher, index: Index, spec: PackageSpec) -> Fetched[Package]:
    """Fetch a package's releases from the Simple API, without its description."""

    def read(response: Response) -> Package:
        from agentcli.registries.simple_api import read_project

        return read_project(spec.key, response)

    return fetcher.get(index, f"{index.url}/{spec.key}/", Package, read, accept=_ACCEPT)


def about(fetcher: Fetcher, index: Index, spec: PackageSpec, version: str = "") -> About | None:
    """Fetch a release's description from the JSON API.

    Return None on any failure: many mirrors lack these pages, so a failure proves nothing.
    """
    if not re.fullmatch(r"https?://.*/simple", index.url):
        return None
    path = "/".join(filter(None, ["pypi", spec.key, quote(version), "json"]))
    try:
        return fetcher.get(index, index.url.removesuffix("simple") + path, About, _read).value
    except ServiceError:
        return None


def matching(package: Package, constraint: str) -> list[Release]:
    """Return the releases that satisfy the constraint.

    Like pip, include pre-releases only if they are asked for, or if nothing else fits.
    """
    from packaging.specifiers import SpecifierSet

    by_version = {release.version: release for release in package.releases}
    specifiers = [SpecifierSet(alternative) for alternative in constraint.split("||")]

    def allowed(prereleases: bool | None) -> set[str]:
        return {
            version
            for specifier in specifiers
            for version in specifier.filter(by_version, prereleases)
        }

    fitting = allowed(None) or allowed(True)
    return [release for release in package.releases if release.version in fitting]


def _read(response: Response) -> About:
    project = msgspec.json.decode(response.body, type=_Project)
    info, classifiers = project.info, project.info.classifiers or []
    links = {"Homepage": info.home_page, **(info.project_urls or {})}
    licenses = [line.rpartition(" :: ")[2] for line in classifiers if line.startswith("License ::")]
    # A long value is the whole text of the license, not its name.
    free_text = info.license if info.license and len(info.license) < 60 else ""
    return About(
        info.version,
        summary=info.summary or "",
        license=info.license_expression or free_text or ", ".join(licenses),
        links={label: url for label, url in links.items() if url},
        inactive="Development Status :: 7 - Inactive" in classifiers,
        advisories=project.vulnerabilities or [],
    )
