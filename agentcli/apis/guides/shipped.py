"""Gathers the texts that a release ships, from its archive or else from its repository."""

from __future__ import annotations

import os
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from agentcli.apis.archives import NoUsableArchiveError, read_files
from agentcli.apis.guides.roles import role_of
from agentcli.apis.releases import Releases
from agentcli.base.errors import AgentError, ServiceError
from agentcli.base.text import MEGABYTE, with_plain_line_ends
from agentcli.registries.spec import PackageSpec

MAX_ARCHIVE_BYTES = 60 * MEGABYTE
MAX_SECONDS = 60  # for one download
MAX_FILE_BYTES = 2 * MEGABYTE
MAX_FILES = 20_000  # in an installed folder
MIN_GUIDES_LENGTH = 10_000  # Less than this is a table of contents.


@dataclass
class Shipped:
    """The texts of one release, by their paths, and why some could not be had."""

    files: dict[str, str] = field(default_factory=dict)
    gap: str = ""
    may_retry: bool = False  # The cause of the gap may pass.

    @property
    def has_guides(self) -> bool:
        guides = (text for path, text in self.files.items() if role_of(path) == "guide")
        return sum(map(len, guides)) >= MIN_GUIDES_LENGTH

    def add_source(self, releases: Releases, spec: PackageSpec) -> None:
        """Add the files of a Python package's source distribution, if it has one."""
        from agentcli.apis.downloads import fetch_archive
        from agentcli.apis.remote_file import Deadline

        def fetch() -> Mapping[str, bytes]:
            found = releases.listing(spec)
            if not (archive := found.release and found.release.source):
                return {}
            if archive.size > MAX_ARCHIVE_BYTES:
                raise NoUsableArchiveError(
                    f"Its source is over {MAX_ARCHIVE_BYTES // MEGABYTE} MB."
                )
            data = fetch_archive(releases.fetcher, found.index, archive, Deadline(MAX_SECONDS))
            return read_files(archive.filename, data, role_of)

        self._add(releases, fetch)

    def add_repository(self, releases: Releases, links: Sequence[str], spec: PackageSpec) -> None:
        """Add the files of the release's tag, unless there are guides already."""
        from agentcli.apis.guides.repository import archive_urls, first_archive

        urls = archive_urls(links, spec.name, spec.constraint.removeprefix("=="))

        def fetch() -> Mapping[str, bytes]:
            if not releases.may_use_web:
                raise ServiceError("They may be in its repository, but web search is off.")
            if data := first_archive(urls, releases.pages, MAX_ARCHIVE_BYTES, MAX_SECONDS):
                return read_files("Its repository's archive", data, role_of)
            raise NoUsableArchiveError("Its repository has no tag for this version.")

        if urls and not (self.has_guides or self.gap):
            self._add(releases, fetch)

    def add_folder(self, folder: Path) -> None:
        """Links are skipped, since they could lead to secrets."""
        paths: list[Path] = []
        for parent, folders, names in os.walk(folder):
            folders[:] = sorted(set(folders) - {"node_modules"}) if len(paths) < MAX_FILES else []
            paths += (Path(parent, name) for name in sorted(names))
        for path in paths[:MAX_FILES]:
            name = path.relative_to(folder).as_posix()
            is_plain = role_of(name) and path.is_file() and not path.is_symlink()
            if is_plain and path.stat().st_size <= MAX_FILE_BYTES and os.access(path, os.R_OK):
                self.files[name] = _text(path.read_bytes())

    def _add(self, releases: Releases, fetch: Callable[[], Mapping[str, bytes]]) -> None:
        try:
            if releases.fetcher.offline:
                raise ServiceError("Run once without --offline to fetch them.")
            files = fetch()
        except AgentError as error:
            self.gap, self.may_retry = error.message, not isinstance(error, NoUsableArchiveError)
            return
        known = set(self.files.values())
        texts = ((path, _text(data)) for path, data in files.items() if len(data) <= MAX_FILE_BYTES)
        self.files |= {path: text for path, text in texts if text and text not in known}


def _text(data: bytes) -> str:
    return with_plain_line_ends(data.decode("utf-8-sig", errors="replace"))
