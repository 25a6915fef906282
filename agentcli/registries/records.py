"""What a registry knows about a package, in one shape for every ecosystem."""

from msgspec import Struct


class Archive(Struct, array_like=True):
    """A wheel or a tarball."""

    filename: str
    url: str
    digest: str  # "ALGORITHM=HEX", or empty
    size: int  # 0 if unknown


class Release(Struct, array_like=True):
    version: str
    date: str = ""  # YYYY-MM-DD
    yanked: str | None = None  # the reason, which may be empty
    deprecated: str = ""
    requires: str = ""  # the versions of Python, Node or Rust that it runs on
    size: int = 0  # of its largest file; 0 if unknown
    archives: list[Archive] = []
    source: Archive | None = None  # a Python package's source distribution
    peers: dict[str, str] = {}  # the ranges that an npm package needs of others beside it


class Advisory(Struct):
    """A report of a vulnerability or of malware."""

    id: str
    summary: str | None = None
    aliases: list[str] | None = None
    fixed_in: list[str] | None = None
    withdrawn: str | None = None

    @property
    def names(self) -> set[str]:
        return {self.id, *(self.aliases or [])}

    @property
    def is_malware(self) -> bool:
        return any(name.startswith("MAL-") for name in self.names)


class About(Struct):
    """What the publisher says about one release."""

    version: str = ""
    summary: str = ""
    license: str = ""
    links: dict[str, str] = {}
    inactive: bool = False
    advisories: list[Advisory] = []


class Package(Struct):
    name: str
    releases: list[Release]  # from the lowest version to the highest
    latest: str = ""
    tags: dict[str, str] = {}
    status: str = "active"  # archived, deprecated, quarantined, placeholder or unpublished
    status_reason: str = ""
    about: About | None = None

    def release(self, version: str) -> Release | None:
        return next((release for release in self.releases if release.version == version), None)
