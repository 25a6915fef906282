"""Finds the user's Python environment, which is seldom the one that we run in."""

import json
import os
import re
import shutil
import sys
import sysconfig
from dataclasses import dataclass
from pathlib import Path

from agentcli.base.errors import UsageError
from agentcli.base.paths import expanded
from agentcli.base.text import read_utf8
from agentcli.project.programs import is_from_project

PROBE_SECONDS = 10
_PROBE = (
    "import json, os, site, sys;"
    "sites = [site.getusersitepackages()] + site.getsitepackages();"
    "print(json.dumps([sys.prefix, sys.version_info[:2], os.path.dirname(os.__file__), sites]))"
)


@dataclass(frozen=True)
class PythonEnvironment:
    prefix: Path
    origin: str  # how it was found, such as "on PATH"
    version: tuple[int, int]
    stdlib: Path | None
    sites: tuple[Path, ...]

    def __str__(self) -> str:
        return f"Python {self.version[0]}.{self.version[1]} in {self.prefix} ({self.origin})"

    @property
    def in_brief(self) -> str:
        """A short label, such as ".venv (Python 3.12)"."""
        is_named = any((self.prefix / mark).exists() for mark in ("pyvenv.cfg", "conda-meta"))
        name = self.prefix.name if is_named else "system"
        return f"{name} (Python {self.version[0]}.{self.version[1]})"


def find_python(folder: Path, named: Path | None = None) -> PythonEnvironment | None:
    """Return the `named` environment, else the active one, the project's, or the one on PATH.

    Conda activates its `base` in every shell, so the project's own environment comes before that.
    """
    if named:
        return _from_option(named, folder)
    active = _activated("VIRTUAL_ENV", folder) or _activated("CONDA_PREFIX", folder)
    if active and not _is_conda_base(active):
        return active
    for parent in (folder, *folder.parents):
        for name in (".venv", "venv"):
            if found := _from_prefix(parent / name, "the project's"):
                return found
    if active:
        return active
    folders = (each for each in os.get_exec_path() if not _is_hook_environment(Path(each).parent))
    path = os.pathsep.join(folders)
    on_path = shutil.which("python", path=path) or shutil.which("python3", path=path)
    return _from_interpreter(Path(on_path), "on PATH", folder) if on_path else None


def own_python() -> PythonEnvironment:
    """Return the Python that we run on, without its packages, for a project that has none."""
    stdlib = Path(sysconfig.get_path("stdlib"))
    return PythonEnvironment(Path(sys.base_prefix), "our own", sys.version_info[:2], stdlib, ())


def _activated(variable: str, folder: Path) -> PythonEnvironment | None:
    value = os.environ.get(variable)
    if not value or _is_hook_environment(Path(value)):
        return None
    return _from_prefix(folder / value, variable)


def _is_hook_environment(prefix: Path) -> bool:
    """pre-commit activates the environment that it has installed us in, not the project's."""
    return "PRE_COMMIT" in os.environ and prefix.name.startswith("py_env-")


def _is_conda_base(environment: PythonEnvironment) -> bool:
    if environment.origin != "CONDA_PREFIX":
        return False
    name = os.environ.get("CONDA_DEFAULT_ENV")
    return name == "base" if name else (environment.prefix / "condabin").is_dir()


def _from_option(named: Path, folder: Path) -> PythonEnvironment:
    """Return the environment that --python names. Raise `UsageError` if it is not one."""
    path = folder / expanded(named)
    if not path.exists():
        path = Path(shutil.which(str(named)) or path)
    found = (
        _from_prefix(path, "--python")
        if path.is_dir()
        else _from_interpreter(path, "--python", folder)
    )
    if found is None:
        raise UsageError(
            f"{named} is not a Python environment.",
            "Give --python a virtual environment's folder, or an interpreter.",
        )
    return found


def _from_interpreter(interpreter: Path, origin: str, folder: Path) -> PythonEnvironment | None:
    """Return an interpreter's environment. An interpreter inside the project is never run."""
    if not interpreter.is_file() or not interpreter.name.lower().startswith(("python", "pypy")):
        return None
    interpreter = interpreter.absolute()
    homes = interpreter.parents[:2]
    is_self_contained = any(
        (home / marker).exists() for home in homes for marker in ("pyvenv.cfg", "conda-meta")
    )
    if is_self_contained or is_from_project(interpreter, folder):
        return next(filter(None, (_from_prefix(home, origin) for home in homes)), None)
    return _probe(interpreter, origin)


def _probe(interpreter: Path, origin: str) -> PythonEnvironment | None:
    """Ask an interpreter for its folders, because only it knows where a shim leads.

    `-I -S` keeps installed code from running.
    """
    import subprocess

    try:
        printed = subprocess.check_output(
            [interpreter, "-I", "-S", "-c", _PROBE],
            stdin=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            timeout=PROBE_SECONDS,
        )
        prefix, (major, minor), stdlib, sites = json.loads(printed)
    except (OSError, ValueError, TypeError, subprocess.SubprocessError):
        return None
    folders = tuple(site for site in map(Path, sites) if site.is_dir())
    return PythonEnvironment(Path(prefix), origin, (major, minor), Path(stdlib), folders)


def _from_prefix(prefix: Path, origin: str) -> PythonEnvironment | None:
    """Read the environment in a folder from its files. Return `None` if it holds none."""
    prefix = prefix.absolute()
    sites = _sites_under(prefix)
    if not sites:
        return None
    settings = _venv_settings(prefix)
    version = _version(settings.get("version") or settings.get("version_info"), prefix, sites[0])
    if version is None:
        return None
    bases = [prefix]
    if home := settings.get("home"):
        real = (prefix / "bin" / "python").resolve()
        bases = [Path(home).parent, Path(home), real.parent.parent]
    names = ("lib/python{}.{}", "lib64/python{}.{}", "lib/python{}.{}t", "Lib")
    libraries = ((base, base / name.format(*version)) for base in bases for name in names)
    existing = ((base, folder) for base, folder in libraries if (folder / "os.py").is_file())
    base, stdlib = next(existing, (None, None))
    if base and settings.get("include-system-site-packages", "").lower() == "true":
        sites += _sites_under(base, "{}.{}".format(*version))
    return PythonEnvironment(prefix, origin, version, stdlib, tuple(sites))


def _sites_under(prefix: Path, version: str = "3.*") -> list[Path]:
    patterns = [
        f"lib*/py*{version}/site-packages",
        "Lib/site-packages",
        f"local/lib/python{version}/dist-packages",  # Debian
        "lib/python3/dist-packages",
    ]
    found = (site.resolve() for pattern in patterns for site in sorted(prefix.glob(pattern)))
    return list(dict.fromkeys(found))


def _venv_settings(prefix: Path) -> dict[str, str]:
    file = prefix / "pyvenv.cfg"
    lines = read_utf8(file).splitlines() if file.is_file() else []
    pairs = (line.partition("=") for line in lines)
    return {key.strip().lower(): value.strip() for key, _, value in pairs}


def _version(stated: str | None, prefix: Path, site: Path) -> tuple[int, int] | None:
    libraries = [library.name for library in prefix.glob("python3??.dll")]  # Windows
    for text in (stated or "", site.parent.name, *libraries):
        if match := re.search(r"3\.?(\d{1,2})", text):
            return 3, int(match[1])
    return None
