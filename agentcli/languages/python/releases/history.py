"""Finds when a name was removed from a package or added to it, by bisecting its releases."""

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
    """A dotted name, or one of its keyword parameters, that a package lacks."""

    name: str
    keyword: str = ""  # set if only this parameter of `name` is missing

    def __str__(self) -> str:
        return f"{self.name}({self.keyword}=)" if self.keyword else self.name


class NameHistory(Struct):
    """When a name was removed or added. All fields are empty if no searched release has it."""

    last_seen: str = ""
    gone_in: str = ""  # empty if a module's `__getattr__` may have provided it for longer
    added_in: str = ""
    note: str = ""  # the deprecation note in the last release that had it
    alias_of: str = ""  # the name that it pointed to in that release
    location: str = ""


class ReleaseHistory:
    """Searches the wheels of a package's other releases for a name, and caches the results."""

    def __init__(
        self, releases: Releases, feedback: Feedback, stubs: Tree, python: tuple[int, int]
    ) -> None:
        self._releases = releases
        self._feedback = feedback
        self._stubs = stubs
        self._python = python
        self._cache = Cache("history-1")

    def trace(self, package: PythonPackage, missing: MissingName, seconds: float) -> NameHistory:
        """Return the history of a name. Raise `ServiceError` if the search fails or times out.

        The files read before a failure stay cached for the next try.
        """
        self._feedback.status(f"Looking through the releases of {package.name}")
        key = package.name, package.version, str(missing)
        history = self._cache.load(key, NameHistory)
        # "Never seen" is cached only for today, since a new release may add the name.
        daily_key = (*key, date.today())
        if history is None and (history := self._cache.load(daily_key, NameHistory)) is None:
            history = self._search(package, missing, time.monotonic() + seconds)
            self._cache.store(daily_key if history == NameHistory() else key, history)
        return history

    def _search(self, package: PythonPackage, missing: MissingName, deadline: float) -> NameHistory:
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
            return _find_symbol(api(version), missing) is not None

        if (index := nearest_with(older, has)) is not None:
            next_api = api(older[index - 1]) if index else package.api
            history = _last_known_state(api(older[index]), older[index], missing)
            if not _getattr_may_provide(next_api, missing):
                history.gone_in = first_without(
                    older[index], older[index - 1] if index else package.version
                )
            return history
        if newer and has(newer[-1]):
            return NameHistory(added_in=series_of(newer[nearest_with(newer, has) or 0]))
        return NameHistory()


def _find_symbol(api: Api, missing: MissingName) -> Symbol | None:
    """Return the symbol if this release has the name, and also the keyword if one is given."""
    symbol = api.find(missing.name)
    if symbol and missing.keyword and not symbol.has_keyword(missing.keyword):
        return None
    return symbol


def _getattr_may_provide(api: Api, missing: MissingName) -> bool:
    """Return whether the module has a `__getattr__` that may still provide the name."""
    owner, unresolved = api.walk(missing.name)
    if missing.keyword or not owner or owner.kind != "module" or not unresolved:
        return False
    module = owner.nodes[0].module
    source = module.file.tree.read(module.file.path) if module.file.is_text else b""
    is_named = any(f"{quote}{unresolved[0]}{quote}".encode() in (source or b"") for quote in "'\"")
    is_refused = unresolved[0] in module.outline.removed
    return "__getattr__" in module.definition.members and is_named and not is_refused


def _last_known_state(api: Api, version: str, missing: MissingName) -> NameHistory:
    """Return what `version`, the last release with the name, says about it."""
    symbol = _find_symbol(api, missing)
    assert symbol, "The search found it there."
    history = NameHistory(last_seen=version, location=symbol.location)
    if missing.keyword:
        history.note = symbol.keyword_note(missing.keyword)
        return history
    parent = api.find(missing.name.rpartition(".")[0])
    history.note = symbol.deprecated or (parent.deprecated if parent else "")
    node = symbol.nodes[0]
    history.alias_of = node.definition.target or node.path
    return history
