"""The distributions that are installed in a Python environment."""

import re
from pathlib import Path

from msgspec import Struct

from agentcli.base.errors import UsageError
from agentcli.base.text import read_utf8
from agentcli.project.environments.python import PythonEnvironment

_RECORD_FOLDER = re.compile(r"(.+?)(?:-(\d[^-]*))?(?:-py[\d.]+)?\.(?:dist|egg)-info")


class Distribution(Struct, frozen=True):
    name: str  # normalised
    version: str
    info: Path  # the folder of its metadata

    @property
    def is_from_index(self) -> bool:
        """Return whether it came from an index, and not from a folder, a file or a URL."""
        if not (self.info / "direct_url.json").exists():
            return True
        try:  # Conda's packages record the folder that they were built in.
            return read_utf8(self.info / "INSTALLER").strip() == "conda"
        except UsageError:
            return False


def normalise(name: str) -> str:
    return re.sub(r"[-_.]+", "-", name).lower()


def distributions(environment: PythonEnvironment) -> dict[str, Distribution]:
    """Return the installed distributions by name. Only folder names are read, no files."""
    found: dict[str, Distribution] = {}
    for site in environment.sites:
        for info in sorted(site.glob("*-info")):
            if match := _RECORD_FOLDER.fullmatch(info.name):
                name = normalise(match[1])
                found.setdefault(name, Distribution(name, match[2] or "", info))
    return found
