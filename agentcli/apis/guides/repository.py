"""Fetches the tagged archive of the repository that a release's metadata names."""

import re
from collections.abc import Iterable

from agentcli.base.errors import ServiceError
from agentcli.sources.web.pages import Pages

# The address of a tag's archive, by the host. Other hosts are not asked.
FORGES = {
    "github.com": "https://github.com/{owner}/{name}/archive/refs/tags/{tag}.tar.gz",
    "gitlab.com": "https://gitlab.com/{owner}/{name}/-/archive/{tag}/{name}-{tag}.tar.gz",
    "codeberg.org": "https://codeberg.org/{owner}/{name}/archive/{tag}.tar.gz",
}
_REPOSITORY = re.compile(
    r"(?:[\w+]+://(?:git@|www\.)?|git@)(?P<host>[\w.-]+)[/:]"
    r"(?!sponsors/)(?P<owner>\w[\w.-]*)/(?P<name>\w[\w.-]*?)(?:\.git)?(?:[/#?].*)?",
    re.ASCII,
)


def archive_urls(links: Iterable[str], package: str, version: str) -> list[str]:
    """Return an address for each usual spelling of the tag, or none if no link is to a forge."""
    matches = filter(None, map(_REPOSITORY.fullmatch, links))
    found = next((each for each in matches if each["host"].lower() in FORGES), None)
    if not (found and re.fullmatch(r"[\w@/.-]+ \w[\w.-]*", f"{package} {version}", re.ASCII)):
        return []
    short = package.rpartition("/")[2]
    tags = [f"v{version}", version, f"{short}@{version}", f"{short}-{version}"]
    return [FORGES[found["host"].lower()].format(tag=tag, **found.groupdict()) for tag in tags]


def first_archive(urls: list[str], pages: Pages, max_bytes: int, seconds: float) -> bytes | None:
    """Return `None` if the repository has none of the tags."""
    for url in urls:
        response = pages.download(url, max_bytes, seconds)
        if response.status == 200:
            return response.body
        if response.status != 404:
            raise ServiceError(f"Its repository answered HTTP {response.status}.")
    return None
