"""Adds our hooks to another agent's settings, and keeps all that is there."""

import json
import os
import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

from agentcli.base.errors import UsageError
from agentcli.base.text import read_json
from agentcli.frontends.hooks.hosts import HOSTS
from agentcli.project.editing.saved import FileEdit, SavedFile


def settings_edit(name: str, file: Path) -> FileEdit | None:
    """Return `None` if the hooks are already there."""
    host, saved = HOSTS[name], SavedFile.read(file, str(file))
    settings = read_json(file) if saved.text.strip() else {}
    hook = {"type": "command", "command": f"{_program()} hook {name}", "timeout": host.timeout}
    is_changed = False
    for event, tools in ((host.before, [host.shell]), (host.after, host.editors)):
        hooks = settings.setdefault("hooks", {})
        groups = hooks.setdefault(event, []) if isinstance(hooks, dict) else None
        if not isinstance(groups, list):
            raise UsageError(f"{file}: its hooks have an unknown shape.", "Correct them first.")
        if f" hook {name}" not in json.dumps(groups):
            groups.append({"matcher": "|".join(tools), "hooks": [hook]})
            is_changed = True
    indent = found[1] if (found := re.search(r'\n([ \t]+)"', saved.text)) else "  "
    text = json.dumps(settings, indent=indent, ensure_ascii=False) + "\n"
    return FileEdit(saved, text) if is_changed else None


def _program() -> str:
    """Prefer the plain name, which also works for whoever else has the project."""
    if (found := shutil.which("agent")) and Path(found).resolve() == Path(sys.argv[0]).resolve():
        return "agent"
    words = [sys.executable, "-P", "-m", "agentcli"]
    return subprocess.list2cmdline(words) if os.name == "nt" else shlex.join(words)
