"""Adds our hooks to another agent's settings, and keeps all that is there."""

import json
import re
import shlex
import shutil
import subprocess
import sys
from collections.abc import Sequence
from copy import deepcopy
from pathlib import Path, PureWindowsPath
from typing import Any

from agentcli.base.errors import UsageError
from agentcli.base.json_edits import with_additions, without_comments
from agentcli.base.text import json_object
from agentcli.frontends.hooks.hosts import HOSTS, Host, Json
from agentcli.project.editing.saved import FileEdit, SavedFile


def settings_edit(name: str, file: Path) -> FileEdit | None:
    """Return `None` if the hooks are already there."""
    host, saved = HOSTS[name], SavedFile.read(file, str(file))
    text = saved.text if without_comments(saved.text).strip() else f"{saved.text}{{}}\n"
    old = json_object(without_comments(text), file)
    settings = deepcopy(old)
    hook = {"type": "command", "command": f"{_program(host)} hook {name}", "timeout": host.timeout}
    for event, tools in ((host.before, host.shells), (host.after, host.editors)):
        hooks = settings.setdefault("hooks", {})
        groups = hooks.setdefault(event, []) if isinstance(hooks, dict) else None
        if not isinstance(groups, list):
            raise UsageError(f"{file}: its hooks have an unknown shape.", "Correct them first.")
        _add(groups, tools, hook, f" hook {name}")
    return saved.edited(with_additions(text, old, settings)) if settings != old else None


def _add(groups: list[Any], tools: Sequence[str], hook: Json, mark: str) -> None:
    """Hook the tools that are not hooked yet."""
    ours = [group for group in groups if isinstance(group, dict) and mark in json.dumps(group)]
    for entry in (it for group in ours for it in group.get("hooks", ()) if isinstance(it, dict)):
        if entry.get("command") == f"agent{mark}":  # Other tools have that name too.
            entry["command"] = hook["command"]
    matchers = [str(group.get("matcher") or "*") for group in ours]
    hooked = {tool.strip() for matcher in matchers for tool in re.split(r"[|,]", matcher)}
    if hooked & {"*", ".*"} or not (missing := [tool for tool in tools if tool not in hooked]):
        return
    # Another hook in the same group must not begin to run for more tools.
    if alone := next((group for group in ours if len(group.get("hooks", ())) == 1), None):
        alone["matcher"] = "|".join([alone["matcher"], *missing])
    else:
        groups.append({"matcher": "|".join(missing), "hooks": [hook]})


def _program(host: Host) -> str:
    """Prefer the plain name, which also works for whoever else has the project."""
    found, running = shutil.which("agentcli"), Path(sys.argv[0]).resolve()
    if found and Path(found).resolve().parent == running.parent:
        return "agentcli"
    if sys.platform != "win32":
        return shlex.join([sys.executable, "-P", "-m", "agentcli"])
    # Git Bash drops backslashes, and every shell of Windows takes slashes.
    python = subprocess.list2cmdline([PureWindowsPath(sys.executable).as_posix()])
    needs_operator = python.startswith('"') and host.shells == (host.powershell,)
    return f"{'& ' * needs_operator}{python} -P -m agentcli"
