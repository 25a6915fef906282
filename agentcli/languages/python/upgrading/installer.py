"""Unpacks wheels into a throwaway folder, with uv. Nothing is built, and no code of theirs runs."""

import os
import subprocess
import sys
from base64 import b64decode
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path

from agentcli.base.errors import ServiceError
from agentcli.base.text import listed, one_line, redact
from agentcli.registries.checker import PackageChecker
from agentcli.registries.index import Index
from agentcli.registries.spec import PackageSpec

SECONDS = 900
_OPTIONS = "--quiet --no-config --no-deps --only-binary :all: --color never".split()


def install(
    specs: Sequence[PackageSpec], folder: Path, python: tuple[int, int], packages: PackageChecker
) -> None:
    """Install each release from the index that it was found on."""
    from uv import find_uv_bin

    folder.mkdir()
    by_index: defaultdict[Index, list[str]] = defaultdict(list)
    for spec in specs:
        by_index[packages.find(spec).index].append(str(spec))
    # uv would run the user's interpreter to learn its version, and that may be the project's own.
    target = ["--python", sys.executable, "--python-version", "{}.{}".format(*python)]
    for index, pins in by_index.items():
        command = [find_uv_bin(), "pip", "install", *_OPTIONS, *target, "--target", ".", *pins]
        try:
            done = subprocess.run(
                command, env=_variables(index), cwd=folder, capture_output=True, timeout=SECONDS
            )
        except (OSError, subprocess.TimeoutExpired) as error:
            raise ServiceError(f"uv failed: {one_line(str(error))}", "Try again.") from error
        if done.returncode:
            cause = one_line(redact(done.stderr.decode(errors="replace")), 400)
            hint = "Each needs a wheel for your Python and platform."
            raise ServiceError(f"{listed(pins, 3)} could not be installed. {cause}", hint)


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
