"""Unpacks an npm tarball. Only plain files are written, and only inside the folder."""

import contextlib
import tarfile
import tempfile
import zlib
from collections.abc import Callable
from pathlib import Path, PureWindowsPath
from typing import IO

from agentcli.base.errors import ServiceError
from agentcli.base.text import MEGABYTE

MAX_FILES = 20_000
MAX_UNPACKED_BYTES = 500 * MEGABYTE


def unpack(file: IO[bytes], name: str, folder: Path, is_wanted: Callable[[str], bool]) -> None:
    """Make `folder` from the tarball's top folder. It appears whole or not at all."""
    try:
        folder.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=folder.parent) as temporary:
            (top := Path(temporary, "top")).mkdir()
            with tarfile.open(fileobj=file, mode="r|gz") as tarball:
                _extract(tarball, top, is_wanted)
            with contextlib.suppress(OSError):  # Another run was quicker.
                top.rename(folder)
    except (tarfile.TarError, zlib.error, EOFError) as error:
        hint = "Try again, or install the package."
        raise ServiceError(f"{name} is not a sound tarball.", hint) from error
    except OSError as error:
        cause = f"{name} cannot be unpacked: {error.strerror}."
        raise ServiceError(cause, f"Make room in {folder.parent}.") from error


def _extract(tarball: tarfile.TarFile, top: Path, is_wanted: Callable[[str], bool]) -> None:
    for count, member in enumerate(tarball):
        if count > MAX_FILES or member.offset_data + member.size > MAX_UNPACKED_BYTES:
            limit = MAX_UNPACKED_BYTES // MEGABYTE
            raise ServiceError(f"The tarball holds over {MAX_FILES:,} files or {limit} MB.")
        parts = PureWindowsPath(member.name).parts[1:]  # It splits at both kinds of slash.
        is_inside = parts and not any(part == ".." or ":" in part for part in parts)
        is_kept = is_inside and member.isfile() and is_wanted(member.name)
        if is_kept and (content := tarball.extractfile(member)):
            (path := top.joinpath(*parts)).parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(content.read())
            path.chmod(0o755 if member.mode & 0o100 else 0o644)
