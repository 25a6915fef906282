"""What the benchmarks of `agent check` share: pinned projects, environments and the command."""

import json
import os
import shutil
import subprocess
import sys
import tarfile
import tempfile
import tomllib
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path

from benchmarks.timing import AGENT

TY = str(Path(sys.executable).with_name("ty"))
SETS = {"tuning": "check_projects.toml", "held-out": "check_projects_held_out.toml"}
ONLY_PYTHON = '[packages]\nadvisories = false\n[check]\nexclude = ["*.js", "*.mjs", "*.ts"]\n'


@dataclass
class Project:
    """A release's source distribution, unpacked in `root`, with its environment in `.venv`."""

    root: Path
    version: str
    paths: list[str]  # its source and its tests
    requirements: str
    true_findings: list[dict] = field(default_factory=list)

    @property
    def name(self):
        return self.root.name

    def files(self):
        """Return its Python files, relative to its root."""
        found = (file for path in self.paths for file in (self.root / path).rglob("*.py"))
        return sorted(file.relative_to(self.root).as_posix() for file in found)

    def line_count(self):
        return sum(len((self.root / file).read_bytes().splitlines()) for file in self.files())


def add_project_arguments(parser):
    parser.add_argument("folder", type=Path, help="where the projects are, or will be put")
    parser.add_argument("set", choices=SETS)
    parser.add_argument("names", nargs="*", help="only these projects")
    parser.add_argument("--python", default="python3.12", help="for environments not yet made")


def read_table(name):
    return tomllib.loads(Path(__file__).with_name(name).read_text(encoding="utf-8"))


def prepare_projects(folder, set_name, names=(), python=sys.executable):
    """Return a set's projects. Fetch and install those that are not in the folder yet."""
    table = read_table(SETS[set_name])
    if strangers := set(names) - set(table):
        sys.exit(f"The {set_name} set has no {', '.join(sorted(strangers))}.")
    projects = [Project(folder.resolve() / name, **table[name]) for name in names or table]
    for project in projects:
        if not project.root.exists():
            fetch(project)
        prepare_environment(
            project.root / ".venv", [*project.requirements.split(), "-e", project.root], python
        )
        (project.root / ".git").mkdir(exist_ok=True)  # It marks the project's root.
    return projects


def fetch(project):
    project.root.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=project.root.parent) as scratch:
        pin = f"{project.name}=={project.version}"
        pip("download", "--no-deps", "--no-binary", project.name, "--dest", scratch, pin)
        [download] = Path(scratch).iterdir()
        with tarfile.open(download) as archive:
            archive.extractall(Path(scratch, "unpacked"), filter="data")
        [unpacked] = Path(scratch, "unpacked").iterdir()
        unpacked.rename(project.root)


def prepare_environment(folder, requirements, python):
    """Make a virtual environment with exactly these requirements, unless it exists."""
    if folder.exists():
        return
    subprocess.run([python, "-m", "venv", "--without-pip", folder], check=True)
    try:
        pip("--python", interpreter(folder), "install", "--no-deps", "--no-compile", *requirements)
    except BaseException:
        shutil.rmtree(folder)  # Half an environment must not pass for a whole one.
        raise


def interpreter(environment):
    return environment / ("Scripts/python.exe" if os.name == "nt" else "bin/python")


def pip(*arguments):
    subprocess.run([sys.executable, "-m", "pip", "--quiet", *arguments], check=True)


@contextmanager
def copy_of(project):
    """Yield a copy that may be changed. Its environment imports the copy's code."""
    with tempfile.TemporaryDirectory(dir=project.root.parent, prefix=".copy-") as scratch:
        root = Path(scratch, project.name)
        shutil.copytree(project.root, root, ignore=shutil.ignore_patterns(".venv", ".git"))
        (root / ".git").mkdir()
        shutil.copytree(project.root / ".venv", root / ".venv", True, copy_function=os.link)
        site = next(root.glob(".venv/**/site-packages"))
        for pattern in ("*.pth", "__editable__*.py", "*.dist-info/direct_url.json"):
            for file in site.glob(pattern):
                text = file.read_text(encoding="utf-8")
                file.unlink()  # It is a hard link to the original.
                file.write_text(text.replace(str(project.root), str(root)), encoding="utf-8")
        yield Project(root, project.version, project.paths, project.requirements)


def plain_variables():
    """Return the process's variables, less those that choose settings or an environment."""
    unwanted = ("AGENTCLI_", "VIRTUAL_ENV", "CONDA_PREFIX", "PYTHONDONTWRITEBYTECODE")
    return {name: value for name, value in os.environ.items() if not name.startswith(unwanted)}


@contextmanager
def fresh_home(settings=ONLY_PYTHON):
    """Yield variables that give `agent` these settings and an empty cache."""
    with tempfile.TemporaryDirectory() as home:
        Path(home, "config.toml").write_text(settings, encoding="utf-8")
        yield plain_variables() | {"AGENTCLI_HOME": home}


def run_check(folder, arguments, variables):
    """Run `agent check --json` in a folder, and return its report."""
    command = [AGENT, "check", "--json", *arguments]
    done = subprocess.run(command, cwd=folder, env=variables, capture_output=True, encoding="utf-8")
    report = json.loads(done.stdout or "{}")
    if "findings" not in report:
        raise RuntimeError(f"The check failed in {folder}:\n{done.stdout}{done.stderr}")
    return report
