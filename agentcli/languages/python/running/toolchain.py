"""The parts of the user's Python that a run needs, and the variables that it gets."""

import os
from collections.abc import Iterator
from pathlib import Path

from msgspec import Struct

from agentcli.base.errors import UsageError
from agentcli.languages.protocol import TEST_LOG
from agentcli.project.environments.python import PythonEnvironment

_HARMLESS_VARIABLES = ("LANG", "LC_ALL", "TZ", "SYSTEMROOT", "COMSPEC", "PATHEXT")
_FOR_UPGRADES = {
    "PYTHONWARNINGS": "default::DeprecationWarning,default::PendingDeprecationWarning",
    "PYTEST_ADDOPTS": "--tb=short --continue-on-collection-errors",
}
_PARTS = ("bin", "lib", "lib64", "pyvenv.cfg", "Python")  # Never pip.conf, which may hold a key.


class PythonToolchain(Struct, frozen=True):
    """Python's implementation of `Toolchain`."""

    python: PythonEnvironment
    root: Path  # of the real project
    overlay: Path | None = None  # packages that take the place of installed ones

    @property
    def replaced(self) -> dict[Path, Path]:
        return {}

    def readable_folders(self) -> list[Path]:
        return [*_folders_of(self.python), *filter(None, [self.overlay])]

    def variables(self, project: Path, temporary: Path) -> dict[str, str]:
        sources = [] if (self.root / "src/__init__.py").exists() else [project / "src"]
        if not self.overlay:
            return _variables(self.python, [project, *sources], temporary)
        variables = _variables(self.python, [project, *sources, self.overlay], temporary)
        places = {"LOG": temporary / TEST_LOG, "PROJECT": project, "PATH": self.overlay}
        return variables | _FOR_UPGRADES | {f"AGENTCLI_{it}": str(places[it]) for it in places}


def interpreter_of(python: PythonEnvironment) -> Path:
    names = "bin/python{}.{} bin/python3 bin/python Scripts/python.exe python.exe"
    for name in names.format(*python.version).split():
        if (python.prefix / name).is_file():
            return python.prefix / name
    raise UsageError(f"{python.prefix} has no interpreter.", "Name an environment with --python.")


def _folders_of(python: PythonEnvironment) -> Iterator[Path]:
    """Yield the parts of the environment that a run may read.

    A link that leads elsewhere is skipped, because a cloned project may bring its own environment.
    """
    bases = [python.prefix, python.prefix.resolve()]
    if python.stdlib:
        bases += [python.stdlib.parent.parent, python.stdlib.resolve().parent.parent]
    for base in dict.fromkeys(bases):
        is_environment = (base / "pyvenv.cfg").exists() or (base / "conda-meta").exists()
        parts = (base / name for name in ((*_PARTS, "share") if is_environment else _PARTS))
        yield from (
            part for part in parts if part.exists() and part.resolve().parent == base.resolve()
        )
    yield from (site for site in python.sites if site.name in ("site-packages", "dist-packages"))


def _variables(python: PythonEnvironment, imported: list[Path], temporary: Path) -> dict[str, str]:
    path = [str(interpreter_of(python).parent), os.environ.get("PATH", os.defpath)]
    return {name: os.environ[name] for name in _HARMLESS_VARIABLES if name in os.environ} | {
        **dict.fromkeys(("HOME", "USERPROFILE", "TMPDIR", "TEMP", "TMP"), str(temporary)),
        "PATH": os.pathsep.join(path),
        "PYTHONPATH": os.pathsep.join(map(str, imported)),
        "PYTHONUSERBASE": os.path.expanduser("~/.local"),  # noqa: PTH111 - pathlib's may raise
        "PYTHONDONTWRITEBYTECODE": "1",
        "PYTHONUNBUFFERED": "1",
        "PYTHONUTF8": "1",
        "PYTEST_ADDOPTS": "--tb=short",
        "MPLBACKEND": "Agg",
        "NO_COLOR": "1",
    }
