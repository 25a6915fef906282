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


def undo_dir() -> Path:
    return data_dir() / "undo"


def journals_dir() -> Path:
    """Return the folder with the journal of each write that is under way, or was cut short."""
    return undo_dir() / "journals"


def expanded(path: str | Path) -> Path:
    """Expand `~` in a path. Unlike `Path.expanduser`, do not raise for an unknown user."""
    return Path(os.path.expanduser(path))  # noqa: PTH111


def relative_name(path: Path, start: Path) -> str:
    """Return the way from `start` to an absolute path, with `/` on every system."""
    try:
        return Path(os.path.relpath(path, start)).as_posix()
    except ValueError:  # It is on another drive.
        return path.as_posix()


def own_folders() -> list[Path]:
    """Return our settings, cache and data folders."""
    return [folder.resolve() for folder in (config_dir(), cache_dir(), data_dir())]


def _folder(kind: str, under_home: str) -> Path:
    if home := os.environ.get("AGENTCLI_HOME"):
        return expanded(home).absolute() / under_home
    from platformdirs import PlatformDirs

    return Path(getattr(PlatformDirs("agentcli", appauthor=False), f"user_{kind}_dir"))


def project_root(folder: Path) -> Path:
    """Return the nearest folder that holds a repository or our project file, or else `folder`."""
    start, home = folder.resolve(), Path.home().resolve()
    for candidate in (start, *start.parents):
        if candidate == home:  # A repository of dotfiles must not open the whole home folder.
            break
        if (candidate / ".git").exists() or (candidate / PROJECT_SETTINGS).exists():
            return candidate
    return start


def project_key(project: Path) -> str:
    """Return the name under which a project's data is stored."""
    import hashlib

    return hashlib.sha256(os.fsencode(os.path.normcase(project))).hexdigest()[:16]


def nearest(name: str, start: Path) -> Path | None:
    """Return the file of this name in `start`, or in the closest folder above that has one."""
    start = start.absolute()
    candidates = (folder / name for folder in (start, *start.parents))
    return next((path for path in candidates if path.is_file()), None)


def file_stamp(location: str) -> str:
    """Return a text that changes whenever the file does, or "" if there is no such file."""
    try:
        status = os.stat(location)  # noqa: PTH116 - called for thousands of files
    except OSError:
        return ""
    return f"{status.st_mtime_ns} {status.st_size}"


def holds_home(folder: Path) -> bool:
    """Return whether this is the home folder or one above it, and so cannot be a project."""
    return Path.home().resolve().is_relative_to(folder)
