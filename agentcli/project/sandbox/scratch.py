"""Copies the project for one run, without its secrets. Writes to the copy harm nothing."""

import shutil
from collections.abc import Iterator, Mapping
from contextlib import suppress
from pathlib import Path

from agentcli.base.feedback import Feedback
from agentcli.base.paths import holds_home, own_folders
from agentcli.base.text import MEGABYTE
from agentcli.project.files.gate import Gate
from agentcli.project.files.walk import walk

MAX_FILES = 20_000
MAX_BYTES = 500 * MEGABYTE
MAX_FILE_BYTES = 50 * MEGABYTE
Contents = Mapping[Path, bytes | None]  # `None` for a deleted file
_IMPORTABLE = (".py", ".so", ".pyd")


def copy_project(root: Path, copy: Path, drafts: Contents, feedback: Feedback) -> None:
    """Copy the project's files into `copy`, then write the drafts over them."""
    if holds_home(root):
        feedback.notice(f"{root} is no project, so code runs without its files.", once=True)
    else:
        _copy_files(root, copy, drafts, feedback)
    for path, data in drafts.items():
        put_in_copy(copy / path.relative_to(root), data)


def put_in_copy(target: Path, data: bytes | None) -> None:
    """Write or delete a file of a copy, and never what a link there leads to."""
    make_folder(target.parent)
    if data is None or target.is_symlink() or not target.is_file():
        target.unlink(missing_ok=True)
    if data is not None:
        target.write_bytes(data)


def make_folder(folder: Path) -> None:
    """Make a folder of a copy. An earlier command may have put a link in its way."""
    for step in (*reversed(folder.parents), folder):
        if step.is_symlink():
            step.unlink()
    folder.mkdir(parents=True, exist_ok=True)


def _copy_files(root: Path, copy: Path, drafts: Contents, feedback: Feedback) -> None:
    files, app_folders, bytes_left = Gate(root), own_folders(), MAX_BYTES
    for count, path in enumerate(_files_to_copy(root)):
        if count == MAX_FILES or bytes_left < 0:
            limits = f"{MAX_FILES:,} files or {MAX_BYTES // MEGABYTE} MB"
            feedback.notice(
                f"Code sees only a part of the project: it is over {limits}.", once=True
            )
            return
        if not files.allows(path) or any(map(path.resolve().is_relative_to, app_folders)):
            continue
        with suppress(PermissionError, FileNotFoundError):
            if (size := path.stat().st_size) > MAX_FILE_BYTES:
                feedback.notice(f"Code runs without {files.name_of(path)}: too large.", once=True)
                continue
            shutil.copy(path, target := _prepare_target(path, root, copy))
            target.chmod(target.stat().st_mode | 0o200)
            if path.resolve() in drafts:  # A link must show the draft too.
                put_in_copy(target, drafts[path.resolve()])
            bytes_left -= size


def _files_to_copy(root: Path) -> Iterator[Path]:
    """Yield the files that git sees, then the ignored modules that a build put beside them."""
    listed, folders = set(), set()
    for path in walk(root):
        listed.add(path)
        folders.add(path.parent)
        yield path
    beside = (path for folder in folders for path in folder.iterdir() if path not in listed)
    yield from (path for path in beside if path.suffix in _IMPORTABLE and path.is_file())


def _prepare_target(path: Path, root: Path, copy: Path) -> Path:
    """Return the file's path in the copy, and create its folder."""
    target = copy / path.relative_to(root)
    target.parent.mkdir(parents=True, exist_ok=True)
    return target
