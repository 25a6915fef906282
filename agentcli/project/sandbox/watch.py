"""Running a command within limits, and leaving no process behind."""

import os
import shutil
import signal
import subprocess
import sys
import tempfile
import time
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import IO

import psutil

from agentcli.base.text import MEGABYTE, printable, with_plain_line_ends

MAX_OUTPUT_BYTES = 10 * MEGABYTE
KEPT_OUTPUT_BYTES = 40_000
MAX_DISK_BYTES = 2048 * MEGABYTE
MAX_PROCESSES = 256
POLL_SECONDS = 0.05


@dataclass(frozen=True)
class Limits:
    seconds: float
    megabytes: int


@dataclass(frozen=True)
class Finished:
    code: int
    output: str
    stopped: str = ""  # why, if it passed a limit
    left_marker: bool = False  # See `Job.marker`.


def watch(
    command: Sequence[str], folder: Path, variables: Mapping[str, str], limits: Limits
) -> Finished:
    """Memory is sampled, since a cap on address space would stop sound numerical libraries."""
    deadline, free = time.monotonic() + limits.seconds, shutil.disk_usage(folder).free
    family: set[psutil.Process] = set()

    def passed_limit() -> str:
        with suppress(psutil.Error):
            family.update([process, *process.children(recursive=True)])
        family.difference_update([it for it in family if not it.is_running()])
        reasons = {
            f"it took more than {limits.seconds:g} s": time.monotonic() > deadline,
            f"it started more than {MAX_PROCESSES} processes": len(family) > MAX_PROCESSES,
            f"it used more than {limits.megabytes:,} MB of memory": (
                sum(map(_memory_of, family)) > limits.megabytes * MEGABYTE
            ),
            f"it printed more than {MAX_OUTPUT_BYTES // MEGABYTE} MB": (
                os.fstat(output.fileno()).st_size > MAX_OUTPUT_BYTES
            ),
            f"the disk filled by more than {MAX_DISK_BYTES // MEGABYTE:,} MB": (
                free - shutil.disk_usage(disk).free > MAX_DISK_BYTES
            ),
        }
        return next((reason for reason, is_passed in reasons.items() if is_passed), "")

    disk = tempfile.gettempdir()
    with tempfile.TemporaryFile() as output:
        process = psutil.Popen(
            command,
            cwd=folder,
            env=variables,
            stdin=subprocess.DEVNULL,
            stdout=output,
            stderr=output,
            start_new_session=True,
        )
        try:
            while not (stopped := passed_limit()) and process.poll() is None:
                time.sleep(POLL_SECONDS)
        finally:
            code = _end(process, family)
        return Finished(code, _both_ends(output), stopped)


def _memory_of(process: psutil.Process) -> int:
    try:
        return process.memory_info().rss
    except psutil.Error:
        return 0


def _end(process: psutil.Popen, family: set[psutil.Process]) -> int:
    if sys.platform != "win32":
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(process.pid, signal.SIGKILL)
    for member in family:
        with suppress(psutil.Error):
            member.kill()
    return int(process.wait() or 0)


def _both_ends(output: IO[bytes]) -> str:
    size, half = output.seek(0, os.SEEK_END), KEPT_OUTPUT_BYTES // 2
    output.seek(0)
    data = output.read(half)
    if size > KEPT_OUTPUT_BYTES:
        output.seek(size - half)
        data += f"\n[{size - KEPT_OUTPUT_BYTES:,} bytes left out]\n".encode()
    data += output.read(half)
    return printable(with_plain_line_ends(data.decode(errors="replace"))).strip("\n")
