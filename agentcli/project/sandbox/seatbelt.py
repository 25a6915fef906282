"""The profile for macOS's sandbox-exec.

It was compared, rule by rule, with those that OpenAI's Codex and Google's Gemini CLI ship. They
also allow the network, the user's preferences, caches in the home folder, the user's terminal and
the system's temporary folder. This one does not, since code runs here without consent.
"""

from collections.abc import Sequence
from pathlib import Path

PROGRAM = "/usr/bin/sandbox-exec"
_READABLE = (
    # The system. `/System/Volumes/Data` is left out, since the home folders are reached through it.
    "/usr /bin /sbin /System/Library /System/Cryptexes /System/iOSSupport /System/Volumes/Preboot"
    " /Library/Apple /Library/Fonts /private/var/db/dyld /private/var/db/timezone"
    # Python's `mimetypes` raises for a file here that it can see and not open.
    " /private/etc"
    # python.org's and Xcode's interpreters
    " /Library/Frameworks /Library/Developer /Applications /private/var/select"
    # Other package managers, without their databases in `var`. Node aborts without `openssl.cnf`.
    " /opt/homebrew/Cellar /opt/homebrew/lib /opt/homebrew/share /opt/homebrew/etc/openssl@3"
    " /opt/homebrew/etc/ca-certificates /opt/homebrew/etc/fonts"
    " /opt/local/bin /opt/local/lib /opt/local/Library /opt/local/share /nix/store"
).split()
# Not all of `kern`: `kern.procargs2` gives the variables, and so the keys, of other processes.
_KERNEL_FACTS = """argmax boottime hostname maxfiles maxfilesperproc maxproc ngroups
    osproductversion osrelease ostype osvariant_status osversion secure_kernel usrstack64 version
    """.split()
_RULES = """(version 1) (deny default)
(allow process-exec process-fork file-read-metadata file-map-executable)
(allow signal (target same-sandbox))
(allow process-info* (target same-sandbox))
(allow file-read* file-write* (subpath (param "SCRATCH")))

(allow sysctl-read {facts}
  (sysctl-name "sysctl.proc_cputype") (sysctl-name "sysctl.proc_translated")
  (sysctl-name "vm.loadavg") (sysctl-name-prefix "hw.") (sysctl-name-prefix "machdep.cpu.")
  (sysctl-name-prefix "kern.proc.pid.") (sysctl-name-prefix "kern.proc.pgrp."))

; `getpwuid` asks this service for the names of users and groups.
(allow mach-lookup (global-name "com.apple.system.opendirectoryd.libinfo"))

(allow file-read* (literal "/") (literal "/dev/random") (literal "/dev/urandom"))
(allow file-read* file-write* (literal "/dev/null") (literal "/dev/zero") (subpath "/dev/fd"))

; A test may open a terminal of its own.
(allow pseudo-tty)
(allow file-read* file-write* file-ioctl (literal "/dev/ptmx")
  (require-all (regex #"^/dev/ttys") (extension "com.apple.sandbox.pty")))

; `multiprocessing` and OpenMP need these, but no other program's memory or socket.
(allow ipc-posix-sem)
(allow ipc-posix-shm* (ipc-posix-name-prefix "/psm_") (ipc-posix-name-prefix "/__KMP_REGISTERED"))
(allow system-socket (socket-domain AF_UNIX))
(allow network-bind (local unix-socket (subpath (param "SCRATCH"))))
(allow network-outbound (remote unix-socket (subpath (param "SCRATCH"))))
""".format(facts=" ".join(f'(sysctl-name "kern.{name}")' for name in _KERNEL_FACTS))


def arguments(scratch: Path, readable: Sequence[Path]) -> list[str]:
    """Return what goes before a command. Paths are parameters, so none can be read as a rule."""
    paths = [*_READABLE, *(path.resolve() for path in readable)]
    named = {f"READ{number}": path for number, path in enumerate(paths)}
    rules = "".join(f'(allow file-read* (subpath (param "{name}")))\n' for name in named)
    named["SCRATCH"] = scratch
    parameters = (word for name, path in named.items() for word in ("-D", f"{name}={path}"))
    return [PROGRAM, *parameters, "-p", _RULES + rules]
