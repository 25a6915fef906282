"""Adds our hooks to another agent's settings, and keeps all that is there."""

import json
import os
import re
import shlex
import shutil
import subprocess
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from agentcli.base.errors import UsageError
from agentcli.base.text import read_json
from agentcli.frontends.hooks.hosts import HOSTS, Json
from agentcli.project.editing.saved import FileEdit, SavedFile


def settings_edit(name: str, file: Path) -> FileEdit | None:
    """Return `None` if the hooks are already there."""
    host, saved = HOSTS[name], SavedFile.read(file, str(file))
    settings = read_json(file) if saved.text.strip() else {}
    hook = {"type": "command", "command": f"{_program()} hook {name}", "timeout": host.timeout}
    is_changed = False
    for event, tools in ((host.before, host.shells), (host.after, host.editors)):
        hooks = settings.setdefault("hooks", {})
        groups = hooks.setdefault(event, []) if isinstance(hooks, dict) else None
        if not isinstance(groups, list):
            raise UsageError(f"{file}: its hooks have an unknown shape.", "Correct them first.")
        is_changed |= _add(groups, tools, hook, f" hook {name}")
    indent = found[1] if (found := re.search(r'\n([ \t]+)"', saved.text)) else "  "
    text = json.dumps(settings, indent=indent, ensure_ascii=False) + "\n"
    return saved.edited(text) if is_changed else None


def _add(groups: list[Any], tools: Sequence[str], hook: Json, mark: str) -> bool:
    """Hook the tools that are not hooked yet. Return whether there were any."""
    ours = [group for group in groups if isinstance(group, dict) and mark in json.dumps(group)]
    matchers = [str(group.get("matcher") or "*") for group in ours]
    hooked = {tool.strip() for matcher in matchers for tool in re.split(r"[|,]", matcher)}
    if hooked & {"*", ".*"} or not (missing := [tool for tool in tools if tool not in hooked]):
        return False
    # Another hook in the same group must not begin to run for more tools.
    if alone := next((group for group in ours if len(group.get("hooks", ())) == 1), None):
        alone["matcher"] = "|".join([alone["matcher"], *missing])
    else:
        groups.append({"matcher": "|".join(missing), "hooks": [hook]})
    return True


def _program() -> str:
    """Prefer the plain name, which also works for whoever else has the project."""
    if (found := shutil.which("agent")) and Path(found).resolve() == Path(sys.argv[0]).resolve():
        return "agent"
    words = [sys.executable, "-P", "-m", "agentcli"]
    return subprocess.list2cmdline(words) if os.name == "nt" else shlex.join(words)
