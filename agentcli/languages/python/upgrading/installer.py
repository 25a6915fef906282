"""Unpacks wheels into a throwaway folder, with uv. Nothing is built, and no code of theirs runs."""

import os
import sys
from base64 import b64decode
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path

from agentcli.base.extras import require_extra
from agentcli.base.text import listed
from agentcli.languages.common.installing import run_installer
from agentcli.registries.checker import PackageChecker
from agentcli.registries.index import Index
from agentcli.registries.spec import PackageSpec

_OPTIONS = "--quiet --no-config --no-deps --only-binary :all: --color never".split()


def install(
    specs: Sequence[PackageSpec], folder: Path, python: tuple[int, int], packages: PackageChecker
) -> None:
    """Install each release from the index that it was found on."""
    require_extra("upgrade", "uv, which unpacks other versions,", "uv")
    from uv import find_uv_bin

    folder.mkdir()
    by_index: defaultdict[Index, list[str]] = defaultdict(list)
    for spec in specs:
        by_index[packages.find(spec).index].append(str(spec))
    # uv would run the user's interpreter to learn its version, and that may be the project's own.
    target = ["--python", sys.executable, "--python-version", "{}.{}".format(*python)]
    for index, pins in by_index.items():
        command = [find_uv_bin(), "pip", "install", *_OPTIONS, *target, "--target", ".", *pins]
        hint = "Each needs a wheel for your Python and platform."
        run_installer(command, folder, listed(pins, 3), hint, _variables(index))


def _variables(index: Index) -> dict[str, str]:
    """Name the index and its login in variables, which other users cannot see."""
    variables = {name: value for name, value in os.environ.items() if "_INDEX" not in name}
    # These trust the system's certificates. Each uv ignores the one that it does not know.
    variables |= {"UV_NATIVE_TLS": "1", "UV_SYSTEM_CERTS": "1"}
    variables["UV_DEFAULT_INDEX"] = f"own={index.url}"
    if index.authorization.startswith("Basic "):
        user, _, password = b64decode(index.authorization.split()[1]).decode().partition(":")
        variables |= {"UV_INDEX_OWN_USERNAME": user, "UV_INDEX_OWN_PASSWORD": password}
    return variables
