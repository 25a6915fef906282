"""Limits where an environment may lead, if it lies in the project and may have come with it."""

import contextlib
from collections.abc import Callable, Iterator
from functools import cache
from pathlib import Path

from agentcli.base.errors import UsageError
from agentcli.base.paths import holds_home
from agentcli.base.text import read_json, read_utf8
from agentcli.project.environments.python import PythonEnvironment
from agentcli.project.files.gate import Gate, real_path
from agentcli.project.programs import is_from_project

_MANIFESTS = ("pyproject.toml", "setup.py", "setup.cfg")
_UV_CACHE = "archive-v"  # With `--link-mode symlink`, every installed file leads there.


def reach_of(environment: PythonEnvironment, gate: Gate) -> Callable[[Path], bool]:
    """Return a test of whether a `.pth` entry or a link in the environment may be followed.

    It may lead into the project, the environment, or a package that is installed as editable.
    """
    prefix = real_path(environment.prefix)
    if not is_from_project(prefix, gate.folder):
        return lambda _: True
    editable = cache(lambda: list(_editable_sources(environment)))

    def admits(path: Path) -> bool:
        real = real_path(path)
        return (
            real.is_relative_to(prefix)
            or gate.allows(real)
            or any(part.startswith(_UV_CACHE) for part in real.parts)
            or any(map(real.is_relative_to, editable()))
        )

    return admits


def _editable_sources(environment: PythonEnvironment) -> Iterator[Path]:
    """Yield the folders of the Python projects that an installer has recorded as editable."""
    from urllib.parse import urlsplit
    from urllib.request import url2pathname

    for site in environment.sites:
        for record in site.glob("*.dist-info/direct_url.json"):
            with contextlib.suppress(UsageError, KeyError, TypeError, ValueError, AttributeError):
                facts = read_json(record)
                folder = real_path(Path(url2pathname(urlsplit(facts["url"]).path)))
                is_package = any((folder / name).is_file() for name in _MANIFESTS)
                if facts["dir_info"]["editable"] and is_package and not holds_home(folder):
                    yield folder
        for record in site.glob("*.egg-link"):  # `setup.py develop`
            with contextlib.suppress(UsageError, ValueError):
                folder = real_path(site / read_utf8(record).partition("\n")[0])
                if any(folder.glob("*.egg-info")) and not holds_home(folder):
                    yield folder
