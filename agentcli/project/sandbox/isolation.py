"""The system's sandbox: bubblewrap on Linux, sandbox-exec on macOS. Each allows by a list."""

import os
import shutil
import subprocess
import sys
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path

from agentcli.base.errors import UsageError
from agentcli.base.text import one_line

PROBE_SECONDS = 10
_LINUX = """/usr /bin /sbin /lib /lib32 /lib64 /nix/store /sys/devices/system/cpu /etc/alternatives
    /etc/fonts /etc/group /etc/hosts /etc/ld.so.cache /etc/localtime /etc/matplotlibrc
    /etc/mime.types /etc/os-release /etc/passwd /etc/pki/ca-trust /etc/ssl/certs""".split()
_BUBBLEWRAP = "--unshare-all --cap-drop ALL --die-with-parent --new-session --proc /proc --dev /dev"
_MACOS = """/usr /bin /sbin /System/Library /System/Cryptexes /System/Volumes/Preboot
    /Library/Frameworks /Library/Developer /opt/homebrew/Cellar /opt/homebrew/lib
    /private/var/db/dyld /private/var/db/timezone /private/var/select""".split()
_SEATBELT = """(version 1) (deny default)
    (allow process-exec process-fork sysctl-read file-read-metadata ipc-posix-sem)
    (allow signal (target same-sandbox))
    (allow file-read* (literal "/") (literal "/dev/random") (literal "/dev/urandom"))
    (allow file-read* file-write* (literal "/dev/null") (subpath (param "SCRATCH")))"""


class NoSandboxError(UsageError):
    """The system has none, or it does not work."""


@dataclass(frozen=True)
class Layout:
    """`scratch` holds `project` and `tmp`."""

    scratch: Path
    root: Path  # of the real project
    readable: Sequence[Path]


@dataclass(frozen=True)
class Isolation:
    prefix: list[str]  # of the command
    project: Path  # where the command finds the copy
    temporary: Path


def isolation_for(layout: Layout) -> Isolation:
    if sys.platform == "darwin":
        return seatbelt(layout)
    return bubblewrap(_working_bubblewrap(layout.root), layout)


def no_isolation(layout: Layout) -> Isolation:
    return Isolation([], layout.scratch / "project", layout.scratch / "tmp")


def bubblewrap(program: str, layout: Layout) -> Isolation:
    """The copy stands where the project is, so that an editable install leads to it."""
    temporary = layout.scratch / "tmp"
    words: list[str | Path] = [program, *_BUBBLEWRAP.split(), *_system_mounts()]
    words += ["--bind", temporary, "/tmp", "--bind", temporary, "/dev/shm"]
    root = layout.root if layout.root.name else Path("/project")
    inside = [it for it in layout.readable if it.is_relative_to(root)]
    words += _mounts([it for it in layout.readable if it not in inside])
    words += ["--bind", layout.scratch / "project", root, *_mounts(inside)]
    words += ["--remount-ro", "/dev", "--remount-ro", "/"]
    return Isolation(list(map(str, words)), root, Path("/tmp"))


def seatbelt(layout: Layout) -> Isolation:
    """Paths go in as parameters, so that none can be taken for a rule."""
    paths = [*_MACOS, *(path.resolve() for path in layout.readable)]
    named = {f"READ{number}": path for number, path in enumerate(paths)}
    rules = "".join(f'(allow file-read* (subpath (param "{name}")))' for name in named)
    named["SCRATCH"] = layout.scratch
    parameters = (word for name, path in named.items() for word in ("-D", f"{name}={path}"))
    prefix = ["/usr/bin/sandbox-exec", *parameters, "-p", _SEATBELT + rules]
    return replace(no_isolation(layout), prefix=prefix)


def _system_mounts() -> list[str]:
    return [word for path in _LINUX for word in ("--ro-bind-try", path, path)]


def _mounts(paths: Sequence[Path]) -> list[str | Path]:
    mounted = list(map(Path, _LINUX))
    words: list[str | Path] = []
    for path in sorted(paths):
        if not any(map(path.is_relative_to, mounted)):
            mounted.append(path)
            words += ["--ro-bind", path, path]
    return words


def _working_bubblewrap(root: Path) -> str:
    if sys.platform != "linux":
        raise NoSandboxError("This system has no sandbox.", "WSL has one: bubblewrap.")
    # A cloned project's bin folder may be on the path.
    is_project = not Path.home().resolve().is_relative_to(root)
    folders = (Path(it).resolve() for it in os.get_exec_path())
    trusted = [str(it) for it in folders if not (is_project and it.is_relative_to(root))]
    if not (program := shutil.which("bwrap", path=os.pathsep.join(trusted))):
        raise NoSandboxError("There is no sandbox.", "Install your system's bubblewrap package.")
    if fault := _fault_of(program):
        raise NoSandboxError(f"The sandbox does not work: {fault}.", "It needs user namespaces.")
    return program


@cache
def _fault_of(program: str) -> str:
    command = [program, *_BUBBLEWRAP.split(), *_system_mounts(), "/bin/sh", "-c", ":"]
    try:
        probe = subprocess.run(command, capture_output=True, timeout=PROBE_SECONDS)
    except (OSError, subprocess.TimeoutExpired) as error:
        return one_line(str(error))
    said = one_line(probe.stderr.decode(errors="replace")).rstrip(".")
    return (said or "bwrap failed") if probe.returncode else ""
