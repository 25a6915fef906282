"""Runs a command within limits, and leaves no process behind."""

import os
import shutil
import signal
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import IO

import psutil
from msgspec import Struct

from agentcli.base.text import MEGABYTE, printable, with_plain_line_ends

MAX_OUTPUT_BYTES = 10 * MEGABYTE
KEPT_OUTPUT_BYTES = 40_000
MAX_DISK_BYTES = 2048 * MEGABYTE
MAX_PROCESSES = 256
POLL_SECONDS = 0.05


class Limits(Struct, frozen=True):
    seconds: float
    megabytes: int | None  # of memory. Without it, neither disk nor processes are limited.


@dataclass(frozen=True)
class Finished:
    """The exit code and output of a command."""

    code: int
    output: str
    stopped: str = ""  # the reason, if it was stopped for exceeding a limit
    left_marker: bool = False  # See `Job.marker`.
    marker_text: str = ""


def watch(
    command: Sequence[str],
    folder: Path,
    variables: Mapping[str, str],
    limits: Limits,
    show: Callable[[str], None] | None = None,
) -> Finished:
    """Run a command until it ends or exceeds a limit. `show` gets whole lines as they come.

    Memory is sampled, because a cap on address space would break healthy numerical libraries.
    """
    deadline, free = time.monotonic() + limits.seconds, shutil.disk_usage(folder).free
    family: set[psutil.Process] = set()

    def exceeded_limit() -> str:
        with suppress(psutil.Error):
            family.update([process, *process.children(recursive=True)])
        family.difference_update([member for member in family if not member.is_running()])
        reasons = {
            f"it took more than {limits.seconds:g} s": time.monotonic() > deadline,
            f"it printed more than {MAX_OUTPUT_BYTES // MEGABYTE} MB": (
                os.fstat(output.fileno()).st_size > MAX_OUTPUT_BYTES
            ),
        }
        if limits.megabytes:
            reasons |= {
                f"it started more than {MAX_PROCESSES} processes": len(family) > MAX_PROCESSES,
                f"it used more than {limits.megabytes:,} MB of memory": (
                    sum(map(_memory_of, family)) > limits.megabytes * MEGABYTE
                ),
                f"the disk filled by more than {MAX_DISK_BYTES // MEGABYTE:,} MB": (
                    free - shutil.disk_usage(disk).free > MAX_DISK_BYTES
                ),
            }
        return next((reason for reason, is_exceeded in reasons.items() if is_exceeded), "")

    disk = tempfile.gettempdir()
    with _output_file() as (output, reader):
        process = psutil.Popen(
            windows_command_line(command) if sys.platform == "win32" else command,
            cwd=folder,
            env=variables,
            stdin=subprocess.DEVNULL,
            stdout=output,
            stderr=output,
            start_new_session=True,
        )
        try:
            while not (stopped := exceeded_limit()) and process.poll() is None:
                with suppress(psutil.TimeoutExpired):
                    process.wait(POLL_SECONDS)
                if show and (lines := _whole_lines(reader)):
                    show(lines)
        finally:
            code = _kill_all(process, family)
        return Finished(code, _head_and_tail(reader), stopped)


def windows_command_line(command: Sequence[str]) -> str:
    """Join the arguments. `cmd` gets its command as typed, since it does not undo `\\"`."""
    match command:
        case ["cmd", "/c", typed]:
            return f'cmd /d /s /c "{typed}"'
    return subprocess.list2cmdline(command)


@contextmanager
def _output_file() -> Iterator[tuple[IO[bytes], IO[bytes]]]:
    """Yield a file twice, so that reading does not move the place at which the command writes."""
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
        file = Path(folder, "output")
        with file.open("wb") as output, file.open("rb") as reader:
            yield output, reader


def _whole_lines(reader: IO[bytes]) -> str:
    data = reader.read(KEPT_OUTPUT_BYTES)
    end = max(data.rfind(b"\n"), data.rfind(b"\r")) + 1
    end = end or len(data) * (len(data) == KEPT_OUTPUT_BYTES)
    reader.seek(end - len(data), os.SEEK_CUR)
    return _as_text(data[:end])


def _as_text(data: bytes) -> str:
    return printable(with_plain_line_ends(data.decode(errors="replace")))


def _memory_of(process: psutil.Process) -> int:
    try:
        return process.memory_info().rss
    except psutil.Error:
        return 0


def _kill_all(process: psutil.Popen, family: set[psutil.Process]) -> int:
    """Kill the process and its descendants, and return its exit code."""
    if sys.platform != "win32":
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(process.pid, signal.SIGKILL)
    for member in family:
        with suppress(psutil.Error):
            member.kill()
    return int(process.wait() or 0)


def _head_and_tail(output: IO[bytes]) -> str:
    """Return the output as text, without its middle if it is too long."""
    size, half = output.seek(0, os.SEEK_END), KEPT_OUTPUT_BYTES // 2
    output.seek(0)
    data = output.read(half)
    if size > KEPT_OUTPUT_BYTES:
        output.seek(size - half)
        data += f"\n[{size - KEPT_OUTPUT_BYTES:,} bytes left out]\n".encode()
    data += output.read(half)
    return _as_text(data).strip("\n")
