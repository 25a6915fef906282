"""Finds programs on PATH, without ever taking one that a cloned project has brought along."""

import os
import shutil
from pathlib import Path

from agentcli.base.paths import holds_home

_SHARED_FOLDERS = frozenset(map(Path, "/opt /usr /usr/local /tmp /var /mnt /srv /home".split()))


def find_program(name: str, folder: Path) -> Path | None:
    """Return the first program of this name on PATH that is not part of `folder`'s project."""
    # With a folder in the name, Windows does not look in the current folder as well.
    file = f"{name}.exe" if os.name == "nt" else name
    found = (shutil.which(str(Path(entry).absolute() / file)) for entry in os.get_exec_path())
    programs = map(Path, filter(None, found))
    return next((program for program in programs if not is_from_project(program, folder)), None)


def is_from_project(program: Path, folder: Path) -> bool:
    """Return whether a program may have come with the project that holds `folder`.

    Without a repository, nothing shows where the project ends. Then any folder that holds both
    counts as the project, unless it is one that many things share, such as the home folder.
    """
    folder = folder.resolve()
    homes = [
        home
        for home in (folder, *folder.parents)
        if not (holds_home(home) or home in _SHARED_FOLDERS or home == home.parent)
    ]
    repositories = [home for home in homes if (home / ".git").exists()]
    places = (program.parent.resolve() / program.name, program.resolve())
    return any(place.is_relative_to(home) for home in repositories or homes for place in places)
