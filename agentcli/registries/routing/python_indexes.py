"""The Python indexes that one source of settings names."""

import contextlib
import os
from dataclasses import dataclass, field, replace
from functools import lru_cache
from pathlib import Path
from urllib.parse import urlsplit

from agentcli.registries.index import Index, basic


@dataclass
class PythonIndexes:
    """A default index, extra indexes, and the indexes that certain packages are pinned to."""

    default: Index | None = None
    extras: list[Index] = field(default_factory=list)
    pinned: dict[str, list[Index]] = field(default_factory=dict)  # by normalised name

    def over(self, weaker: "PythonIndexes") -> "PythonIndexes":
        """Merge with `weaker`, giving these indexes priority."""
        return PythonIndexes(
            self.default or weaker.default,
            self.extras + weaker.extras,
            weaker.pinned | self.pinned,
        )


def index_at(address: str, folder: Path) -> Index:
    """Return the index at a URL, or at a path relative to `folder`, as pip and uv allow."""
    is_path = (
        address and "://" not in address and "@" not in address and (folder / address).is_dir()
    )
    return Index.at((folder / address).resolve().as_uri() if is_path else address)


def with_netrc(index: Index) -> Index:
    """Return the index with its login from .netrc, unless it already has credentials."""
    files = [os.environ.get("NETRC"), Path.home() / ".netrc", Path.home() / "_netrc"]
    file = next((Path(path) for path in files if path and Path(path).is_file()), None)
    if index.authorization or file is None:
        return index
    return replace(index, authorization=_netrc_login(file, urlsplit(index.url).hostname or ""))


@lru_cache
def _netrc_login(file: Path, host: str) -> str:
    import netrc

    with contextlib.suppress(netrc.NetrcParseError, OSError, UnicodeError):  # as pip does
        # Not the `default` entry: a stranger's project may have named this host.
        if login := netrc.netrc(file).hosts.get(host):
            return basic(login[0], login[2] or "")
    return ""
