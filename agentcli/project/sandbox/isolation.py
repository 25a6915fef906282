"""Builds the command line of the system's sandbox: bubblewrap, or sandbox-exec on macOS.

Both deny everything that is not listed.
"""

import shutil
import subprocess
import sys
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cache
from itertools import chain
from pathlib import Path

from msgspec import Struct

from agentcli.base.conda import Program
from agentcli.base.errors import AgentError, UsageError
from agentcli.base.feedback import Feedback
from agentcli.base.text import one_line
from agentcli.project.programs import find_program
from agentcli.project.sandbox import seatbelt

PROBE_SECONDS = 10
MAX_MOUNTS = 2000  # bubblewrap takes at most 9,000 arguments.
BUBBLEWRAP = Program(
    "bubblewrap", "bubblewrap", "bwrap", "Install your system's bubblewrap package"
)
_LINUX = """/usr /bin /sbin /lib /lib32 /lib64 /nix/store /sys/devices/system/cpu /etc/alternatives
    /etc/fonts /etc/group /etc/hosts /etc/ld.so.cache /etc/localtime /etc/matplotlibrc
    /etc/mime.types /etc/os-release /etc/passwd /etc/pki/ca-trust /etc/ssl/certs
    /etc/timezone""".split()
_MADE_ANEW = ("/tmp", "/dev/shm", "/proc")
_LOCAL_TIME = "/etc/localtime"
_UNSHARE = "--unshare-all --cap-drop ALL --die-with-parent --new-session --proc /proc --dev /dev"


class NoSandboxError(UsageError):
    """The system has no sandbox, or its sandbox does not work."""


class NotInstalledError(NoSandboxError):
    """The system could have a sandbox, but bubblewrap is not installed."""


class Layout(Struct, frozen=True):
    """The folders of one run. `scratch` holds the subfolders `project` and `tmp`."""

    scratch: Path
    root: Path  # of the real project
    readable: Sequence[Path]
    replaced: Mapping[Path, Path] = {}  # by the folder that each hides
    has_room_for_caches: bool = False  # in node_modules; it costs a mount for each package


@dataclass(frozen=True)
class Isolation:
    """How to start a command in the sandbox, and where the command sees its folders."""

    prefix: list[str]  # the arguments that go before the command
    project: Path  # where the command finds the copy
    temporary: Path


def isolation_for(layout: Layout) -> Isolation:
    """Return this system's isolation. Raise `NoSandboxError` if it has none that works."""
    if sys.platform == "darwin":
        return _on_macos(layout)
    return bubblewrap(working_bubblewrap(layout.root), layout)


def can_mount(root: Path) -> bool:
    with suppress(NoSandboxError):
        return bool(working_bubblewrap(root))
    return False


def no_isolation(layout: Layout) -> Isolation:
    return Isolation([], layout.scratch / "project", layout.scratch / "tmp")


def bubblewrap(program: str, layout: Layout) -> Isolation:
    """Return the isolation for Linux.

    The copy is mounted at the real project's path, so that an editable install leads to the copy.
    A folder that the sandbox needs for itself, such as /tmp, is the exception.
    """
    temporary = layout.scratch / "tmp"
    arguments: list[str | Path] = [program, *_UNSHARE.split(), *_system_mounts()]
    arguments += ["--bind", temporary, "/tmp", "--bind", temporary, "/dev/shm"]
    would_hide = any(Path(it).is_relative_to(layout.root) for it in (*_LINUX, *_MADE_ANEW))
    root = Path("/project") if would_hide else layout.root
    inside = [path for path in layout.readable if path.is_relative_to(root)]
    arguments += _mounts([path for path in layout.readable if path not in inside])
    arguments += ["--bind", layout.scratch / "project", root, *_mounts(inside)]
    modules = (it for it in dict.fromkeys(inside) if it.name == "node_modules")
    for number, folder in enumerate(modules) if layout.has_room_for_caches else ():
        arguments += _with_room_for_caches(folder, layout.scratch / f"modules-{number}")
    arguments += (word for it, new in layout.replaced.items() for word in ("--ro-bind", new, it))
    arguments += ["--remount-ro", "/dev", "--remount-ro", "/"]
    return Isolation(list(map(str, arguments)), root, Path("/tmp"))


def _on_macos(layout: Layout) -> Isolation:
    if problem := _probe_error(*seatbelt.arguments(Path("/var/empty"), [])):
        hint = "It cannot start inside another sandbox, such as that of another agent."
        raise NoSandboxError(f"The sandbox does not work: {problem}.", hint)
    return replace(no_isolation(layout), prefix=seatbelt.arguments(layout.scratch, layout.readable))


def _system_mounts() -> list[str]:
    """Programs learn the time zone's name from where the link /etc/localtime leads."""
    zone = Path(_LOCAL_TIME).resolve()
    is_link = zone.is_relative_to("/usr")
    mounts = (("--ro-bind-try", it, it) for it in _LINUX if not (is_link and it == _LOCAL_TIME))
    return [*chain.from_iterable(mounts), *["--symlink", str(zone), _LOCAL_TIME] * is_link]


def _mounts(paths: Sequence[Path]) -> list[str | Path]:
    """Return the arguments that mount the paths read-only, except those already inside a mount."""
    mounted = list(map(Path, _LINUX))
    arguments: list[str | Path] = []
    for path in sorted(paths):
        if not any(map(path.is_relative_to, mounted)):
            mounted.append(path)
            arguments += ["--ro-bind", path, path]
    return arguments


def _with_room_for_caches(modules: Path, empty: Path) -> list[str | Path]:
    """Test runners make folders in node_modules, so only each of its entries is read-only."""
    entries = [it for it in modules.iterdir() if not it.name.startswith((".cache", ".vite"))]
    if len(entries) > MAX_MOUNTS:
        return []
    shutil.rmtree(empty, ignore_errors=True)
    empty.mkdir()
    arguments: list[str | Path] = ["--bind", empty, modules]
    for entry in entries:
        is_link = entry.is_symlink()
        arguments += (
            ["--symlink", entry.readlink(), entry] if is_link else ["--ro-bind", entry, entry]
        )
    return arguments


def working_bubblewrap(root: Path) -> str:
    """Return the path of `bwrap`. Raise `NoSandboxError` if it is missing or does not work."""
    if sys.platform != "linux":
        raise NoSandboxError("This system has no sandbox.", "WSL has one: bubblewrap.")
    if not (program := find_program("bwrap", root) or BUBBLEWRAP.find()):
        raise NotInstalledError("There is no sandbox.", f"{BUBBLEWRAP.by_hand}.")
    if problem := _probe_error(str(program), *_UNSHARE.split(), *_system_mounts()):
        hint = "It needs user namespaces."
        if program == BUBBLEWRAP.find():
            hint += " Ubuntu grants them only to its own copy: `sudo apt install bubblewrap`."
        raise NoSandboxError(f"The sandbox does not work: {problem}.", hint)
    return str(program)


@cache
def _probe_error(*prefix: str) -> str:
    """Run an empty command in the sandbox. Return the error message, or "" if it works."""
    command = [*prefix, "/bin/sh", "-c", ":"]
    try:
        probe = subprocess.run(command, cwd="/", capture_output=True, timeout=PROBE_SECONDS)
    except (OSError, subprocess.TimeoutExpired) as error:
        return one_line(str(error))
    message = one_line(probe.stderr.decode(errors="replace")).rstrip(".")
    return (message or f"{Path(prefix[0]).name} failed") if probe.returncode else ""


def offer_install(root: Path, feedback: Feedback) -> None:
    """Install bubblewrap, with consent, if it is all that this system lacks."""
    try:
        working_bubblewrap(root)
    except NotInstalledError:
        try:
            BUBBLEWRAP.install(feedback)
        except AgentError as error:  # A run may still be agreed to without a sandbox.
            feedback.notice(str(error), once=True)
    except NoSandboxError:
        pass  # The first run says why.
