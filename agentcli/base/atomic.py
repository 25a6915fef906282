"""Writes a file so that readers see the old content or the new, and never a part."""

import os
import stat
from pathlib import Path


def write_atomically(path: Path, data: bytes, *, is_users_file: bool = False) -> None:
    """Write `data` beside `path`, then move it into place.

    Our own files are readable only by their owner. A user's file keeps its mode, and is flushed
    to the disk first, since it cannot be made again.
    """
    path.parent.mkdir(parents=True, exist_ok=True)
    temporary = path.with_name(f".agent-{os.urandom(6).hex()}.tmp")
    keeps_mode = is_users_file and path.exists()
    mode = 0o666 if is_users_file and not keeps_mode else 0o600
    try:
        with open(temporary, "xb", opener=lambda name, flags: os.open(name, flags, mode)) as file:
            file.write(data)
            if is_users_file:
                file.flush()
                os.fsync(file.fileno())
        if keeps_mode:
            temporary.chmod(stat.S_IMODE(path.stat().st_mode))
        temporary.replace(path)
    finally:
        temporary.unlink(missing_ok=True)
