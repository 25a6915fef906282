"""Finds when a name was removed from a package or added to it, by bisecting its releases."""

from collections.abc import Callable
from datetime import date
from functools import partial
from typing import TYPE_CHECKING

from msgspec import Struct

from agentcli.apis.history import NoHistoryError, first_without, nearest_with, series_of
from agentcli.apis.releases import Releases
from agentcli.apis.remote_file import Deadline
from agentcli.base.cache import Cache
from agentcli.base.errors import ServiceError
from agentcli.base.feedback import Feedback
from agentcli.languages.python.api.api import Api, Symbol
from agentcli.languages.python.api.module_getattr import ModuleGetters
from agentcli.languages.python.api.modules import Modules
from agentcli.languages.python.api.run_time_names import Supply, supply_of
from agentcli.languages.python.api.search_path import stdlib_folders
from agentcli.languages.python.api.trees import Tree
from agentcli.languages.python.package import STDLIB, PythonPackage
from agentcli.registries.spec import Ecosystem, PackageSpec
from agentcli.registries.stdlib import PYTHON_MINORS

if TYPE_CHECKING:  # A check of correct code opens no release.
    from agentcli.languages.python.releases.opened import OpenedReleases
    from agentcli.languages.python.releases.wheels import Wheel


class MissingName(Struct, frozen=True):
    """A dotted name, or one of its keyword parameters, that a package lacks."""

    name: str
    keyword: str = ""  # set if only this parameter of `name` is missing
    places: int = 0  # set if it only takes fewer positional arguments than this

    def __str__(self) -> str:
        if self.places:
            return f"{self.name}({self.places} arguments)"
        return f"{self.name}({self.keyword}=)" if self.keyword else self.name


class NameHistory(Struct):
    """When a name was removed or added. All fields are empty if no searched release has it."""

    last_seen: str = ""  # the last release that defines it; a `__getattr__` may serve it after that
    gone_in: str = ""  # empty if a `__getattr__` or an unread base may have provided it for longer
    added_in: str = ""
    has_gap: bool = False  # The release before `gone_in` or `added_in` could not be read.
    note: str = ""  # the deprecation note in the last release that had it
    alias_of: str = ""  # the name that it pointed to in that release
    location: str = ""

    @property
    def is_known(self) -> bool:
        """Return whether another release has the name."""
        return bool(self.last_seen or self.added_in)


class ReleaseHistory:
    """Searches the other releases of a package, or of Python, for a name.

    With `seconds` at 0, its methods use only the caches and never wait for the network.
    """

    def __init__(
        self, releases: Releases, feedback: Feedback, stubs: Tree, python: tuple[int, int]
    ) -> None:
        self._releases = releases
        self._feedback = feedback
        self._stubs = stubs
        self._python = python
        self._cache = Cache("history-5")
        self._deadline = Deadline()
        self._opened: dict[str, OpenedReleases] = {}
        self._apis: dict[tuple[str, str], Api] = {}

    def trace(self, package: PythonPackage, missing: MissingName, seconds: float) -> NameHistory:
        """Return the history of a name. Raise `ServiceError` if the search fails or times out.

        The files read before a failure stay cached for the next try.
        """
        if package.name == STDLIB:
            return self._search_stdlib(package, missing)
        _require_published(package)
        key = package.name, package.version, str(missing)
        history = self._cache.load(key, NameHistory)
        # "Never seen" is cached only for today, since a new release may add the name.
        daily_key = (*key, date.today())
        if history is None and (history := self._cache.load(daily_key, NameHistory)) is None:
            self._feedback.status(f"Looking through the releases of {package.name}")
            history = self._search_published(package, missing, seconds)
            self._cache.store(key if history.is_known else daily_key, history)
        return history

    def api_at(self, package: PythonPackage, version: str, seconds: float) -> Api:
        """Return the API of one published release, whose files are fetched as they are read.

        This call, and any look-up in the result, may raise `ServiceError`. For another version of
        Python, there are only stubs.
        """
        _require_published(package)
        self._deadline.allow(seconds)
        if package.name != STDLIB:
            self._open(package.name, seconds)
        return self._new_api(package.name, version)

    def older_series(self, package: PythonPackage, seconds: float) -> list[str]:
        """Return the last release of each earlier minor series, the nearest first."""
        _require_published(package)
        return self._open(package.name, seconds).around(package.version)[0]

    def tree_at(self, name: str, version: str, seconds: float) -> "Wheel":
        """Return the files of one published release, which are fetched as they are read."""
        return self._open(name, seconds).tree(version)

    def _search_stdlib(self, package: PythonPackage, missing: MissingName) -> NameHistory:
        """Search typeshed's stubs, which describe every supported version of Python."""
        older = [f"3.{minor}" for minor in reversed(PYTHON_MINORS) if minor < self._python[1]]
        newer = [f"3.{minor}" for minor in PYTHON_MINORS if minor > self._python[1]]
        return _search(package, missing, older, newer, partial(self._api, STDLIB))

    def _search_published(
        self, package: PythonPackage, missing: MissingName, seconds: float
    ) -> NameHistory:
        from agentcli.apis.archives import NoUsableArchiveError

        opened = self._open(package.name, seconds)
        while True:
            versions = opened.around(package.version)
            try:
                history = _search(package, missing, *versions, partial(self._api, package.name))
                history.has_gap = opened.skips_series_before(history.gone_in or history.added_in)
                return history
            except NoUsableArchiveError:
                if opened.around(package.version) == versions:  # Else search without that one.
                    raise
            except ServiceError:
                self._apis.clear()  # A look-up that was cut short leaves them half resolved.
                raise

    def _open(self, name: str, seconds: float) -> "OpenedReleases":
        """Return a package's releases, and allow `seconds` for fetching from them."""
        from agentcli.languages.python.releases.opened import OpenedReleases

        self._deadline.allow(seconds)
        if name not in self._opened:
            spec = PackageSpec(Ecosystem.PYPI, name)
            found = self._releases.listing(spec, cached_only=seconds <= 0)
            if not found.package:
                raise NoHistoryError(f"{name} is not on {found.index.label(Ecosystem.PYPI)}.")
            fetcher = self._releases.fetcher
            self._opened[name] = OpenedReleases(found.package, found.index, fetcher, self._deadline)
        return self._opened[name]

    def _api(self, name: str, version: str) -> Api:
        if (name, version) not in self._apis:
            self._apis[name, version] = self._new_api(name, version)
        return self._apis[name, version]

    def _new_api(self, name: str, version: str) -> Api:
        if name == STDLIB:
            python = 3, int(version.partition(".")[2])
            return Api(Modules([], python, stdlib_folders(python, source=None)))
        return Api(Modules([self._opened[name].tree(version)], self._python, [self._stubs]))


def is_unreadable(api: Api, missing: MissingName) -> bool:
    """Return whether the name may come from code that cannot be read, such as another library's."""
    owner, unresolved = api.walk(missing.name)
    if owner is None or owner.kind == "function":
        return False
    if supply_in(api, missing) is not Supply.NO:
        return True
    if owner.kind == "module":
        outlines = (node.module.outline for node in owner.nodes)
        return all(outline.is_dynamic and not outline.top.line for outline in outlines)
    if not unresolved and owner.signatures:
        return False
    lineages = (node.lineage for node in owner.nodes)
    return all(not lineage or any(None in node.bases for node in lineage) for lineage in lineages)


def supply_in(api: Api, missing: MissingName) -> Supply:
    """Return whether a release supplies a name as it runs."""
    owner, unresolved = api.walk(missing.name)
    return supply_of(owner, unresolved[0], ModuleGetters()) if owner and unresolved else Supply.NO


def _require_published(package: PythonPackage) -> None:
    if not package.is_published:
        raise NoHistoryError(f"{package.name} was not installed from an index.")


def _search(
    package: PythonPackage,
    missing: MissingName,
    older: list[str],
    newer: list[str],
    api: Callable[[str], Api],
) -> NameHistory:
    """Search the versions before and after the package's own, each given the nearest first."""

    def has(version: str) -> bool:
        found = _find_symbol(api(version), missing)
        # A base class that takes `**kwargs` today may still read its old keyword from there.
        base = package.api.find(found.name) if found and found.name != missing.name else None
        return bool(found) and not (base and any(it.takes_any_keyword for it in base.signatures))

    def may_have(release: Api) -> bool:
        return _getattr_may_provide(release, missing) or is_unreadable(release, missing)

    if (index := nearest_with(older, has)) is not None:
        history = _last_known_state(api(older[index]), older[index], missing)
        if index and may_have(api(older[index - 1])):
            index = nearest_with(older[:index], lambda version: may_have(api(version))) or 0
            if supply_in(api(older[index]), missing) is not Supply.SERVED:
                return history
        if index or not may_have(package.api):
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
    if symbol and missing.keyword:
        return symbol.taker_of(missing.keyword)
    if symbol and missing.places:
        signature = symbol.implementation
        return symbol if signature and signature.takes_positional(missing.places) else None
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
