"""Writes a file that the user asked for."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from agentcli.base.atomic import write_users_file
from agentcli.base.errors import UsageError
from agentcli.base.paths import project_root
from agentcli.base.text import plural, printable
from agentcli.frontends.ui.screen import Screen
from agentcli.project.files.gate import Gate


def write_file(name: Path, text: str, screen: Screen) -> None:
    """Write text to a file, asking first if that would replace one."""
    confirm_write(name, screen)
    write_confirmed(name, text, screen)


def confirm_write(name: Path, screen: Screen) -> None:
    """Raise `UsageError` if the path is a folder, or a file that the user will not replace.

    A slow command calls this before it starts its work.
    """
    with _as_write_errors(name):
        path = name.expanduser()
        if path.is_symlink():
            Gate(project_root(Path.cwd()), folder=Path.cwd()).check_link(path, str(name))
        if path.is_dir():
            raise UsageError(f"Cannot write {name}: it is a folder.", "Give a file's name.")
        if path.is_file() and not screen.confirms(f"{name} exists. Replace it?"):
            raise UsageError(f"{name} exists, and was left as it is.", "Give another name.")


def write_confirmed(name: Path, text: str, screen: Screen) -> None:
    """Write the file without asking. Call `confirm_write` first."""
    text = printable(text).rstrip("\n") + "\n"
    with _as_write_errors(name):
        write_users_file(name.expanduser(), text.replace("\n", os.linesep).encode())
    screen.detail(f"Wrote {plural(len(text.splitlines()), 'line')} to {name}.")


@contextmanager
def _as_write_errors(name: Path) -> Iterator[None]:
    try:
        yield
    except (OSError, RuntimeError) as error:  # RuntimeError is for an unknown ~user.
        cause = getattr(error, "strerror", None) or str(error).rstrip(".")
        raise UsageError(f"Cannot write {name}: {cause}.", "Give another name.") from error
