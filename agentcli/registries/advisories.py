"""Known vulnerabilities and malware reports, from OSV."""

from collections.abc import Iterable
from dataclasses import replace
from typing import Any

import msgspec

from agentcli.base.errors import ServiceError
from agentcli.base.http import Response, UnreachableError, host_of
from agentcli.registries.fetcher import Fetcher
from agentcli.registries.index import Index, public_page
from agentcli.registries.records import Advisory
from agentcli.registries.spec import Ecosystem, PackageSpec

OSV = Index("https://api.osv.dev/v1")
MAX_PAGES = 10


class _Range(msgspec.Struct):
    type: str = ""
    events: list[dict[str, str]] = []


class _Affected(msgspec.Struct):
    package: dict[str, Any] = {}
    ranges: list[_Range] = []


class _Record(Advisory):
    affected: list[_Affected] = msgspec.field(default_factory=list)


class _Page(msgspec.Struct):
    vulns: list[_Record] = []
    next_page_token: str = ""


class Osv:
    """A client for OSV, the open database of vulnerabilities."""

    def __init__(self, fetcher: Fetcher) -> None:
        self._fetcher = replace(fetcher, retries=1)

    def advisories(self, spec: PackageSpec, version: str | None) -> list[Advisory]:
        """Return the advisories for this version, or for all versions if it is None."""
        query: dict[str, Any] = {"package": {"name": spec.name, "ecosystem": _osv_ecosystem(spec)}}
        if version:
            query["version"] = version
        found: list[Advisory] = []
        for _ in range(MAX_PAGES):
            page = self._ask(query)
            found += (_with_fixes(record, spec) for record in page.vulns)
            if not page.next_page_token:
                return found
            query["page_token"] = page.next_page_token
        raise ServiceError(f"OSV sent more than {MAX_PAGES} pages.")

    def _ask(self, query: dict[str, Any]) -> _Page:
        try:
            page = self._fetcher.get(OSV, f"{OSV.url}/query", _Page, _read, query=query).value
        except UnreachableError:
            # Use only the cache from now on, or each remaining name would wait for OSV too.
            self._fetcher = replace(self._fetcher, offline=True)
            raise
        if page is None:
            raise ServiceError("OSV answered HTTP 404.")
        return page


def distinct(advisories: Iterable[Advisory]) -> list[Advisory]:
    """Drop withdrawn advisories and duplicates: databases list one fault under several ids."""
    kept: list[Advisory] = []
    seen: set[str] = set()
    ranked = sorted(
        advisories, key=lambda advisory: (not advisory.is_malware, not advisory.summary)
    )
    for advisory in ranked:
        if not advisory.withdrawn:
            if seen.isdisjoint(advisory.names):
                kept.append(advisory)
            seen |= advisory.names
    return kept


def _osv_ecosystem(spec: PackageSpec) -> str:
    if spec.ecosystem is Ecosystem.CRATES:  # OSV names it after its site.
        return host_of(public_page(spec.ecosystem, spec.key))
    return spec.ecosystem.label


def _read(response: Response) -> _Page:
    """Parse a page of advisories. Raise `ValueError` for another service's JSON.

    All fields are optional, since OSV sends `{}` for no advisories, so any object would decode.
    """
    fields = msgspec.json.decode(response.body, type=dict[str, Any])
    if fields and fields.keys().isdisjoint(_Page.__struct_fields__):
        raise ValueError("not a page of advisories")
    return msgspec.convert(fields, _Page)


def _with_fixes(record: _Record, spec: PackageSpec) -> Advisory:
    fixes = [
        event["fixed"]
        for affected in record.affected
        if spec.ecosystem.normalise(str(affected.package.get("name"))) == spec.key
        for version_range in affected.ranges
        for event in version_range.events
        if version_range.type != "GIT" and "fixed" in event
    ]
    return Advisory(record.id, record.summary, record.aliases, fixes, record.withdrawn)
