"""The index of all that one release ships beside its code. It is made once, when first wanted."""

from __future__ import annotations

import json
import re
import time
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from functools import cached_property
from itertools import takewhile
from typing import TYPE_CHECKING

from msgspec import Struct

from agentcli.apis.entry import Entry
from agentcli.apis.guides.catalogue import CALLS, IMPORTS, Catalogue
from agentcli.apis.search.index import Contents, Item, SearchIndex
from agentcli.base.cache import Cache

if TYPE_CHECKING:
    from agentcli.apis.guides.shipped import Shipped
    from agentcli.apis.releases import Releases

RETRY_SECONDS = 3600
MAX_FOLLOWING = 4
_PROGRAM = re.compile(
    r"(?m)^\s*(?:>>> |\.\.\. )?(?:\w+ )?(?:[\w$]+ = )?(?:new |await )?[\w$.]+(?<!require)\("
)
# It returns the texts, any further entries, and the files whose change outdates them.
Gather = Callable[[], tuple["Shipped", Iterable[Item], Iterable[str]]]


class _Note(Struct):
    """How the gathering went. The index is rebuilt when its note changes."""

    gap: str = ""
    retry_at: float | None = None


class Guides:
    def __init__(
        self, catalogue: Catalogue, key: object, gather: Gather, releases: Releases
    ) -> None:
        self.package = catalogue.package
        self._catalogue = catalogue
        self._key = "guides-2", catalogue.package, catalogue.version, key, releases.may_use_web
        self._gather = gather
        self._is_offline = releases.fetcher.offline
        self._notes = Cache("guides-1")
        self._note = self._notes.load(self._key, _Note)
        self.gap = ""  # what is missing from the index, once that has been opened

    @cached_property
    def index(self) -> SearchIndex:
        retry_at = self._note and self._note.retry_at
        if retry_at and retry_at <= time.time() and not self._is_offline:
            with suppress(OSError):
                self._notes.path(self._key).unlink()
        origin = f"{self._catalogue.package} {self._catalogue.version}"
        index = SearchIndex(f"{origin} guides", self._key, self._contents)
        if self._note and self._note.gap:
            self.gap = f"Guides of {origin} may be missing. {self._note.gap}"
        return index

    @cached_property
    def usual_imports(self) -> list[str]:
        """The imports in the guides' code, the commonest first."""
        return file.text.split("\n") if (file := self.index.file(IMPORTS)) else []

    @cached_property
    def calls(self) -> Counter[str]:
        """How often the guides' code calls each name. The README counts most, and tests least."""
        return Counter(json.loads(file.text) if (file := self.index.file(CALLS)) else {})

    @cached_property
    def first_steps(self) -> list[Entry]:
        """The README's passages that have a program, which shows how any use starts."""
        readmes = self.index.files_with("", "readme")
        entries = (entry for file in readmes[:1] for entry in self._catalogue.entries(file))
        return [entry for entry in entries if _PROGRAM.search(entry.text)]

    def is_test(self, entry: Entry) -> bool:
        file = entry.kind == "example" and self.index.file(entry.location.rpartition(":")[0])
        return bool(file and file.role == "test")

    def whole(self, entry: Entry) -> str:
        """Return the text of the file that an entry is a part of."""
        return file.text if (file := self.index.file(entry.location.rpartition(":")[0])) else ""

    def before(self, entry: Entry) -> Iterator[Entry]:
        """Yield the passages above one of a guide, the nearest first."""
        location, _, line = entry.location.rpartition(":")
        if entry.kind in ("guide", "readme") and (file := self.index.file(location)):
            above = "\n".join(file.text.split("\n")[: int(line) - 1])
            yield from reversed(list(self._catalogue.entries(file._replace(text=above))))

    def after(self, entry: Entry) -> list[Entry]:
        """Return the next few passages of the same section, or of those under it."""
        page, heading = entry.location.rpartition(":")[0], entry.name.rpartition(" > ")[2]
        following = self.index.following(entry.location, MAX_FOLLOWING)
        on_page = (each for each in following if each.location.rpartition(":")[0] == page)
        return list(takewhile(lambda each: heading in each.name.split(" > "), on_page))

    def _contents(self) -> Contents:
        shipped, extras, sources = self._gather()
        retry_at = time.time() + (0 if self._is_offline else RETRY_SECONDS)
        self._note = _Note(shipped.gap, retry_at if shipped.may_retry else None)
        self._notes.store(self._key, self._note)
        files = self._catalogue.files(shipped.files)
        items = [*extras, *(item for file in files for item in self._catalogue.items(file))]
        return Contents(items, [*sources, str(self._notes.path(self._key))], files)
