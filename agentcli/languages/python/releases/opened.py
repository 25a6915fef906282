"""The published releases of one package. Each stays open, since many names may be looked up."""

from agentcli.apis.archives import NoUsableArchiveError
from agentcli.apis.history import NoHistoryError, series_around
from agentcli.apis.remote_file import Deadline
from agentcli.base.text import MEGABYTE
from agentcli.languages.python.releases.published import best_archive, open_in_parts
from agentcli.languages.python.releases.wheels import Wheel
from agentcli.registries.fetcher import Fetcher
from agentcli.registries.index import Index
from agentcli.registries.records import Package, Release

MAX_SOURCE_BYTES = 10 * MEGABYTE
OLDEST_SOURCE = "2016"  # Older ones are mostly Python 2, and every unknown name would fetch them.


class OpenedReleases:
    def __init__(
        self, package: Package, index: Index, fetcher: Fetcher, deadline: Deadline
    ) -> None:
        self._name = package.name
        self._releases = {release.version: release for release in package.releases}
        self._index = index
        self._fetcher = fetcher
        self._deadline = deadline
        self._trees: dict[str, Wheel] = {}
        self._searched = list(filter(_is_worth_searching, package.releases))

    def around(self, version: str) -> tuple[list[str], list[str]]:
        """Return the versions to search before and after this one, the nearest first."""
        return series_around(version, self._searched)

    def skips_series_before(self, version: str) -> bool:
        """Return whether the last release before this one, or this series, is not searched."""
        published = list(self._releases.values())
        return (
            bool(version)
            and self.around(version)[0][:1] != series_around(version, published)[0][:1]
        )

    def tree(self, version: str) -> Wheel:
        """Return the files of a release. One that is unusable is left out of later searches."""
        if version not in self._releases:
            raise NoHistoryError(f"{self._name} {version} is not published.")
        if version not in self._trees:
            try:
                self._trees[version] = self._open(self._releases[version])
            except NoUsableArchiveError:
                self._searched = [other for other in self._searched if other.version != version]
                raise
        return self._trees[version]

    def _open(self, release: Release) -> Wheel:
        archive = best_archive(self._name, release)
        tree = open_in_parts(self._fetcher, self._index, archive, self._deadline, MAX_SOURCE_BYTES)
        tree.entries("")  # Listing its files shows whether it can be read.
        return tree


def _is_worth_searching(release: Release) -> bool:
    if release.archives or not release.source:
        return bool(release.archives)
    is_ancient = "" < release.date < OLDEST_SOURCE
    return release.source.size <= MAX_SOURCE_BYTES and not is_ancient
