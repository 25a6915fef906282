"""Lets the user change a text in their own editor."""

import os
import shlex
import subprocess
import tempfile
from pathlib import Path

from agentcli.base.errors import UsageError
from agentcli.base.text import read_text


def edited(text: str, name: str) -> str:
    """The file has this name, so that the editor knows its language."""
    usual = "notepad" if os.name == "nt" else "vi"
    editor = os.environ.get("VISUAL") or os.environ.get("EDITOR") or usual
    with tempfile.TemporaryDirectory(prefix="agentcli-") as folder:
        file = Path(folder, name)
        file.write_text(text, encoding="utf-8")
        quoted = f'"{file}"' if os.name == "nt" else shlex.quote(str(file))
        if subprocess.run(f"{editor} {quoted}", shell=True).returncode:
            raise UsageError(f"{editor} failed, so the text is unchanged.", "EDITOR names another.")
        return read_text(file, name) if file.stat().st_size else ""
