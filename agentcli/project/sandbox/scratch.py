"""Copies the project for one run, without its secrets. Writes to the copy harm nothing."""

import os
import shutil
import sys
from collections.abc import Iterator, Mapping
from contextlib import suppress
from pathlib import Path

from agentcli.base.feedback import Feedback
from agentcli.base.paths import holds_home, own_folders
from agentcli.base.text import MEGABYTE
from agentcli.project.editing.content import NOTHING, Content
from agentcli.project.files.gate import Gate, real_path
from agentcli.project.files.walk import IgnoreRules, walk

MAX_FILES = 20_000
MAX_BYTES = 500 * MEGABYTE
MAX_FILE_BYTES = 50 * MEGABYTE
Contents = Mapping[Path, Content]
_IMPORTABLE = (".py", ".so", ".pyd")


def copy_project(root: Path, copy: Path, drafts: Contents, feedback: Feedback) -> set[Path]:
    """Copy the saved files into `copy`. Return the names of those that git does not ignore."""
    if holds_home(root):
        feedback.notice(f"{root} is no project, so code runs without its files.", once=True)
        return set()
    gate, app_folders, bytes_left = Gate(root), own_folders(), MAX_BYTES
    listed = dict.fromkeys(walk(root))
    for count, path in enumerate([*listed, *_beside(root, listed)]):
        if count == MAX_FILES or bytes_left < 0:
            limits = f"{MAX_FILES:,} files or {MAX_BYTES // MEGABYTE} MB"
            feedback.notice(
                f"Code sees only a part of the project: it is over {limits}.", once=True
            )
            break
        real = real_path(path)
        if not gate.allows(path) or any(map(real.is_relative_to, app_folders)):
            continue
        with suppress(PermissionError, FileNotFoundError):
            if _is_copied_as_link(path, root) and (real in listed or not real.is_file()):
                _prepare_target(path, root, copy).symlink_to(os.readlink(path))  # noqa: PTH115
            elif path.is_dir():
                _prepare_target(path / "any", root, copy)
            elif (size := path.stat().st_size) > MAX_FILE_BYTES:
                feedback.notice(f"Code runs without {gate.name_of(path)}: too large.", once=True)
            else:
                shutil.copy(path, target := _prepare_target(path, root, copy))
                target.chmod(target.stat().st_mode | 0o200)
                if real != path and real in drafts:  # The copy of a link must show the draft too.
                    put_in_copy(target, drafts[real])
                bytes_left -= size
    return {path.relative_to(root) for path in listed}


def put_in_copy(target: Path, content: Content) -> None:
    """Give a path of a copy this content. Never change what a link there leads to."""
    if content != NOTHING:
        make_folder(target.parent)
    elif real_path(target.parent) != target.parent or not os.path.lexists(target):
        return
    if target.is_symlink() or not target.is_dir():
        target.unlink(missing_ok=True)
    elif content.kind != "folder":
        shutil.rmtree(target)
    if content.kind == "link":
        target.symlink_to(os.fsdecode(content.data))
    elif content.kind == "folder":
        target.mkdir(exist_ok=True)
    elif content.kind == "file":
        target.write_bytes(content.data)
    if content.mode is not None:
        target.chmod(content.mode)


def link_in_copy(link: Path, real: Path) -> None:
    """Make a link to a part of the project that is not copied, unless the copy has it already."""
    if os.path.lexists(link):
        return
    make_folder(link.parent)
    if sys.platform != "win32":
        link.symlink_to(real)
    elif real.is_dir():  # On Windows, a symbolic link needs special rights.
        import _winapi

        _winapi.CreateJunction(str(real), str(link))
    else:
        shutil.copy(real, link)


def make_folder(folder: Path) -> None:
    """Make a folder of a copy. An earlier command may have put a link or a file in its way."""
    for step in (*reversed(folder.parents), folder):
        if step.is_symlink() or step.is_file():
            step.unlink()
    folder.mkdir(parents=True, exist_ok=True)


def _beside(root: Path, listed: Mapping[Path, None]) -> Iterator[Path]:
    """Yield what is beside the listed files: built modules, empty folders, and other links."""
    rules = IgnoreRules(root)
    parents = {parent for path in listed for parent in path.parents if parent.is_relative_to(root)}
    folders = sorted(parents | {root})
    for folder in folders:
        with suppress(OSError):
            for path in sorted(set(folder.iterdir()) - listed.keys() - parents):
                if path.is_file():
                    yield from [path] if path.suffix in _IMPORTABLE else ()
                elif path.is_symlink():
                    is_wanted = _is_copied_as_link(path, root) and not rules.ignores(path, False)
                    yield from [path] if is_wanted else ()
                elif path.is_dir() and not rules.ignores(path, True):
                    folders.append(path)
                    yield path


def _is_copied_as_link(path: Path, root: Path) -> bool:
    """Only a relative link within the project leads to the same place in the copy."""
    if not path.is_symlink():
        return False
    target = Path(os.path.normpath(path.parent.relative_to(root) / path.readlink()))
    return not target.is_absolute() and ".." not in target.parts


def _prepare_target(path: Path, root: Path, copy: Path) -> Path:
    """Return the file's path in the copy, and create its folders with their modes."""
    name = path.relative_to(root)
    if not (copy / name.parent).exists():
        for folder in reversed(name.parents[:-1]):
            (copy / folder).mkdir(exist_ok=True)
            (copy / folder).chmod((root / folder).stat().st_mode & 0o777 | 0o700)
    return copy / name
