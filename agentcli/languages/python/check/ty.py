"""Running ty, which knows the type of an expression. It reads files, and runs none."""

import os
import subprocess
import tempfile
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import msgspec

from agentcli.base.errors import ServiceError
from agentcli.base.text import one_line

MAX_SECONDS = 120
OLDEST_PYTHON, NEWEST_PYTHON = (3, 8), (3, 14)  # that this major version of ty knows
Position = tuple[int, int]  # a line from 1, and a column from 0


@dataclass(frozen=True)
class Diagnostic:
    rule: str
    message: str
    start: Position
    end: Position


class _Point(msgspec.Struct):
    line: int
    column: int


class _Location(msgspec.Struct):
    path: str
    positions: dict[str, _Point]


class _Entry(msgspec.Struct):
    check_name: str
    description: str
    location: _Location


def run_ty(
    programs: Sequence[str], folders: Sequence[Path], version: tuple[int, int]
) -> list[list[Diagnostic]]:
    """The diagnostics of each program. `folders` are where its imports are looked for."""
    with tempfile.TemporaryDirectory() as scratch:
        names = {f"checked_{number}.py": text for number, text in enumerate(programs)}
        for name, text in {**names, "ty.toml": ""}.items():
            Path(scratch, name).write_text(text, encoding="utf-8", newline="\n")
        entries = _run(Path(scratch), folders, min(max(version, OLDEST_PYTHON), NEWEST_PYTHON))
    found: dict[str, list[Diagnostic]] = {name: [] for name in names}
    for entry in entries:
        start, end = ((it.line, it.column - 1) for it in entry.location.positions.values())
        message = entry.description.removeprefix(f"{entry.check_name}: ")
        diagnostics = found.get(Path(entry.location.path).name, [])
        diagnostics.append(Diagnostic(entry.check_name, message, start, end))
    return list(found.values())


def _run(scratch: Path, folders: Sequence[Path], version: tuple[int, int]) -> list[_Entry]:
    from ty import find_ty_bin

    # An empty environment, so that ty never takes ours or the shell's for the user's.
    site = "Lib" if os.name == "nt" else "lib/python{}.{}".format(*version)
    (scratch / ".empty" / site / "site-packages").mkdir(parents=True)
    options = {
        "--config-file": "ty.toml",
        "--python": ".empty",
        "--python-version": "{}.{}".format(*version),
        "--python-platform": "all",
        "--output-format": "gitlab",
    }
    flags = [f"{name}={value}" for name, value in options.items()]
    flags += [f"--extra-search-path={folder}" for folder in folders if folder.is_dir()]
    try:
        done = subprocess.run(
            [find_ty_bin(), "check", "--exit-zero", "--no-respect-ignore-files", *flags],
            cwd=scratch,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            timeout=MAX_SECONDS,
        )
    except (OSError, subprocess.TimeoutExpired) as error:
        cause = getattr(error, "strerror", None) or f"it took over {MAX_SECONDS} s"
        raise ServiceError(f"ty could not check the names: {cause}.") from error
    try:
        return msgspec.json.decode(done.stdout, type=list[_Entry])
    except ValueError as error:
        cause = one_line(done.stderr.decode(errors="replace"))
        raise ServiceError(f"ty could not check the names: {cause}") from error
