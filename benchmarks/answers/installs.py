"""Installs what a run needs, once: the tasks' libraries, and a commit of agentcli."""

import hashlib
import shutil
import subprocess
import sys
import tempfile
import threading
from contextlib import contextmanager
from pathlib import Path

from uv import find_uv_bin

from benchmarks.answers.sets import FOLDER, STORE

_REPOSITORY = Path(__file__).parents[2]
_lock = threading.Lock()


def commit_id(revision):
    command = ["git", "-C", _REPOSITORY, "rev-parse", "--short", revision]
    return subprocess.check_output(command, text=True).strip()


def agent_at(commit):
    """Return the `agent` command of a commit, installed as a user would."""
    source = f"agentcli @ git+{_REPOSITORY.as_uri()}@{commit}"
    return _once(f"agent-{commit}", lambda folder: _venv(folder, source)) / "bin/agent"


def environment_for(task):
    return installed(task.language, FOLDER / task.requirements)


def project_for(task):
    return project_with(task.language, environment_for(task))


def installed(language, requirements):
    """Return a virtual environment, or else a folder with the package.json beside them."""
    language = "python" if language == "python" else "typescript"
    pins = requirements if language == "python" else requirements.with_name("package.json")

    def install(folder):
        if language == "python":
            _venv(folder, "-r", pins)
        else:
            shutil.copy(pins, folder)
            subprocess.run(["npm", "install", "-s", "--ignore-scripts"], cwd=folder, check=True)

    return _once(f"{language}-{hashlib.sha256(pins.read_bytes()).hexdigest()[:8]}", install)


@contextmanager
def project_with(language, environment):
    """Yield an empty project that has these libraries."""
    with tempfile.TemporaryDirectory() as scratch:
        project = Path(scratch)
        if language == "python":
            (project / ".venv").symlink_to(environment)
        else:
            (project / "node_modules").symlink_to(environment / "node_modules")
            shutil.copy(environment / "package.json", project)
            (project / "tsconfig.json").write_text('{"compilerOptions": {"module": "nodenext"}}')
        yield project


def _venv(folder, *requirements):
    uv = find_uv_bin()
    subprocess.run([uv, "venv", "-q", "--allow-existing", "-p", sys.executable, folder], check=True)
    install = [uv, "pip", "install", "-q", "--compile-bytecode", "-p", folder, *requirements]
    subprocess.run(install, check=True)


def _once(name, install):
    folder = STORE / "installed" / name
    with _lock:
        if not (folder / "done").exists():
            folder.mkdir(parents=True, exist_ok=True)
            install(folder)
            (folder / "done").touch()
    return folder
