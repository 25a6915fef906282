"""Where our settings, caches and data live, and where the user's project starts."""

import os
from pathlib import Path

PROJECT_SETTINGS = ".agent.toml"


def config_dir() -> Path:
    return _folder("config", under_home="")


def cache_dir() -> Path:
    return _folder("cache", under_home="cache")


def data_dir() -> Path:
    return _folder("data", under_home="data")


def expanded(path: str | Path) -> Path:
    """With `~` spelt out. `Path.expanduser` raises for an unknown user."""
    return Path(os.path.expanduser(path))  # noqa: PTH111


def own_folders() -> list[Path]:
    return [folder.resolve() for folder in (config_dir(), cache_dir(), data_dir())]


def _folder(kind: str, under_home: str) -> Path:
    if home := os.environ.get("AGENTCLI_HOME"):
        return expanded(home).absolute() / under_home
    from platformdirs import PlatformDirs

    return Path(getattr(PlatformDirs("agentcli", appauthor=False), f"user_{kind}_dir"))


def project_root() -> Path:
    """The nearest folder that holds a repository or our project file; else the current one."""
    here = Path.cwd().resolve()
    home = Path.home().resolve()
    for folder in (here, *here.parents):
        if folder == home:  # A repository of dotfiles must not open the whole home folder.
            break
        if (folder / ".git").exists() or (folder / PROJECT_SETTINGS).exists():
            return folder
    return here


def key_of(project: Path) -> str:
    """The name under which a project's data is stored."""
    import hashlib

    return hashlib.sha256(os.fsencode(os.path.normcase(project))).hexdigest()[:16]


def nearest(name: str, start: Path) -> Path | None:
    """The file of this name in `start`, or in the closest folder above that has one."""
    start = start.absolute()
    return next((it / name for it in (start, *start.parents) if (it / name).is_file()), None)


def write_atomically(path: Path, data: bytes) -> None:
    """Readers see the old file or the new one, never a part. Only the user can read it."""
    import tempfile

    path.parent.mkdir(parents=True, exist_ok=True)
    descriptor, temporary = tempfile.mkstemp(dir=path.parent, suffix=".tmp")
    try:
        with os.fdopen(descriptor, "wb") as file:
            file.write(data)
        Path(temporary).replace(path)
    finally:
        Path(temporary).unlink(missing_ok=True)
