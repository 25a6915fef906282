"""When a name left a package, or came to it, found by bisecting the package's releases."""

import time
from dataclasses import dataclass
from datetime import date
from functools import cache

from msgspec import Struct

from agentcli.apis.history import first_without, nearest_with, series_around, series_of
from agentcli.apis.releases import Releases
from agentcli.base.cache import Cache
from agentcli.base.errors import ServiceError
from agentcli.base.feedback import Feedback
from agentcli.languages.python.api.api import Api, Symbol
from agentcli.languages.python.api.modules import Modules
from agentcli.languages.python.api.trees import Tree
from agentcli.languages.python.package import PythonPackage
from agentcli.languages.python.releases.wheels import best_wheel, remote_wheel
from agentcli.registries.spec import Ecosystem, PackageSpec


@dataclass(frozen=True)
class MissingName:
    name: str
    keyword: str = ""  # a parameter of it

    def __str__(self) -> str:
        return f"{self.name}({self.keyword}=)" if self.keyword else self.name


class NameHistory(Struct):
    """Empty if no release that was looked at has the name."""

    last_seen: str = ""
    gone_in: str = ""  # empty where `__getattr__` may have served it for longer
    added_in: str = ""
    note: str = ""  # what the last release that had it said
    alias_of: str = ""  # what it was another name for
    location: str = ""


class ReleaseHistory:
    def __init__(
        self, releases: Releases, feedback: Feedback, stubs: Tree, python: tuple[int, int]
    ) -> None:
        self._releases = releases
        self._feedback = feedback
        self._stubs = stubs
        self._python = python
        self._cache = Cache("history-1")

    def trace(self, package: PythonPackage, sought: MissingName, seconds: float) -> NameHistory:
        """Raises if it cannot find out. What it read by then is cached for the next try."""
        self._feedback.status(f"Looking through the releases of {package.name}")
        key = package.name, package.version, str(sought)
        past = self._cache.load(key, NameHistory)
        unseen = (*key, date.today())  # A release to come may yet bring the name.
        if past is None and (past := self._cache.load(unseen, NameHistory)) is None:
            past = self._search(package, sought, time.monotonic() + seconds)
            self._cache.store(unseen if past == NameHistory() else key, past)
        return past

    def _search(self, package: PythonPackage, sought: MissingName, deadline: float) -> NameHistory:
        found = self._releases.listing(PackageSpec(Ecosystem.PYPI, package.name))
        if not found.package:
            raise ServiceError(f"{package.name} is not on {found.index.label(Ecosystem.PYPI)}.")
        older, newer = series_around(package.version, found.package.releases)
        releases = {release.version: release for release in found.package.releases}

        @cache
        def api(version: str) -> Api:
            wheel = remote_wheel(
                self._releases.fetcher, found.index, best_wheel(releases[version]), deadline
            )
            return Api(Modules([wheel], self._python, [self._stubs]))

        def has(version: str) -> bool:
            return _holder(api(version), sought) is not None

        if (back := nearest_with(older, has)) is not None:
            after = api(older[back - 1]) if back else package.api
            past = _last_known_state(api(older[back]), older[back], sought)
            if not _may_be_served(after, sought):
                past.gone_in = first_without(
                    older[back], older[back - 1] if back else package.version
                )
            return past
        if newer and has(newer[-1]):
            return NameHistory(added_in=series_of(newer[nearest_with(newer, has) or 0]))
        return NameHistory()


def _holder(api: Api, sought: MissingName) -> Symbol | None:
    symbol = api.find(sought.name)
    return symbol if symbol and (not sought.keyword or symbol.has_keyword(sought.keyword)) else None


def _may_be_served(api: Api, sought: MissingName) -> bool:
    owner, missing = api.walk(sought.name)
    if sought.keyword or not owner or owner.kind != "module" or not missing:
        return False
    module = owner.nodes[0].module
    source = module.file.tree.read(module.file.path) if module.file.is_text else b""
    is_named = any(f"{quote}{missing[0]}{quote}".encode() in (source or b"") for quote in "'\"")
    is_refused = missing[0] in module.outline.removed
    return "__getattr__" in module.definition.members and is_named and not is_refused


def _last_known_state(api: Api, version: str, sought: MissingName) -> NameHistory:
    symbol = _holder(api, sought)
    assert symbol, "The search found it there."
    past = NameHistory(last_seen=version, location=symbol.location)
    if sought.keyword:
        past.note = symbol.keyword_note(sought.keyword)
        return past
    parent = api.find(sought.name.rpartition(".")[0])
    past.note = symbol.deprecated or (parent.deprecated if parent else "")
    node = symbol.nodes[0]
    past.alias_of = node.definition.target or node.path
    return past
