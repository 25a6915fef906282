"""Runs a package manager, and turns its failure into a short message."""

import subprocess
from collections.abc import Mapping, Sequence
from pathlib import Path

from agentcli.base.errors import ServiceError
from agentcli.base.text import one_line, redact

SECONDS = 900


def run_installer(
    command: Sequence[str],
    folder: Path,
    wanted: str,
    hint: str = "Try again.",
    variables: Mapping[str, str] | None = None,
) -> None:
    failure = f"{wanted} could not be installed."
    try:
        done = subprocess.run(
            command, env=variables, cwd=folder, capture_output=True, timeout=SECONDS
        )
    except (OSError, subprocess.TimeoutExpired) as error:
        raise ServiceError(f"{failure} {one_line(redact(str(error)))}", "Try again.") from error
    if done.returncode:
        cause = one_line(redact(done.stderr.decode(errors="replace")), 400)
        raise ServiceError(f"{failure} {cause}", hint)
