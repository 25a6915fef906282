"""Small changes to real projects, judged by hidden tests: by `agent ask --edit`, and by aider.

Usage: python -m benchmarks.repository_edits FOLDER SET SOLVER... [--aider COMMAND] [--only TEXT]

The solvers take turns at each project, so each keeps its prompt in the server's cache. A task's
`bug` is put in first. aider is told which files to change, and is spared its map of the repository,
its summary and its commit; give it its model in COMMAND. `nothing` must fail every task, and
`reference` must pass those that have a `solution`. The edited code is run, so use a machine that
you can spare.
"""

import argparse
import json
import os
import shlex
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from itertools import groupby, product
from pathlib import Path

from benchmarks.check_setup import interpreter, read_table
from benchmarks.timing import AGENT, compile_bytecode
from benchmarks.upgrade_projects import prepare

SETS = {"tuning": "edits_tuning.jsonl", "held-out": "edits_held_out.jsonl"}
SOLVERS = ("agent", "aider", "reference", "nothing")
TEST_SECONDS = 60
PYTEST = "pytest pluggy iniconfig packaging pygments"
PROJECTS = {  # beside those of `upgrade_projects`
    "Flask-Login": (
        "0.6.2",
        "flask==2.1.3 werkzeug==2.1.2 jinja2 markupsafe itsdangerous click",
    ),
    "backoff": ("2.2.1", PYTEST),
    "itsdangerous": ("2.2.0", PYTEST),
    "python-dotenv": ("1.0.1", PYTEST),
    "pyotp": ("2.9.0", PYTEST),
    "tenacity": ("9.0.0", PYTEST),
    "validators": ("0.34.0", PYTEST),
}
AIDER_OPTIONS = """--yes-always --no-check-update --no-analytics --no-show-model-warnings
    --map-tokens 0 --no-auto-commits --no-dirty-commits --no-gitignore --no-show-release-notes
    --no-stream --no-pretty --no-detect-urls --no-suggest-shell-commands
    --max-chat-history-tokens 65536 --message""".split()


def replace(copy, edits):
    for path, old, new in edits:
        file = copy / path
        file.write_text(file.read_text("utf-8").replace(old, new), "utf-8")


def run(command, copy, **options):
    return subprocess.run(
        command, cwd=copy, stdin=subprocess.DEVNULL, capture_output=True, text=True, **options
    )


def solve(solver, task, copy, environment, aider):
    """Change the copy, and return what the solver has printed."""
    if solver == "agent":
        command = [AGENT, "ask", "--edit", "--yes", "--no-save", "--python", environment]
        done = run([*command, task["request"]], copy)
    elif solver == "aider":
        done = run([*shlex.split(aider), *AIDER_OPTIONS, task["request"], *task["files"]], copy)
    else:
        replace(copy, task.get("solution", []) if solver == "reference" else [])
        return ""
    return done.stdout + done.stderr


def failure(task, copy, environment):
    """Return the last line of the test's error, or "" if it passes."""
    variables = os.environ | {"PYTHONPATH": os.pathsep.join([".", "src"])}
    command = [interpreter(environment), "-B", "-c", task["test"]]
    try:
        test = run(command, copy, env=variables, timeout=TEST_SECONDS)
    except subprocess.TimeoutExpired:
        return "It hung."
    return test.stderr.splitlines()[-1] if test.returncode else ""


def attempt(solver, task, root, aider):
    """Return whether the task was solved, and the seconds that the solver took."""
    with tempfile.TemporaryDirectory() as scratch:
        copy = Path(shutil.copytree(root, Path(scratch, "p"), ignore=shutil.ignore_patterns(".*")))
        replace(copy, [task["bug"]] if "bug" in task else [])
        for step in ("init", "add ."):  # Without git, aider takes a file's folder for the root.
            run(["git", *step.split()], copy, check=True)
        started = time.monotonic()
        output = solve(solver, task, copy, root / ".venv", aider)
        seconds = time.monotonic() - started
        error = failure(task, copy, root / ".venv")
    title = f"{solver} {'fails' if error else 'passes'} in {seconds:.0f} s"
    print(f"== {title}: {task['request']}\n{output}{error}", file=sys.stderr, flush=True)
    return not error, seconds


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=lambda text: Path(text).absolute())
    parser.add_argument("set", choices=SETS)
    parser.add_argument("solvers", nargs="+", choices=SOLVERS)
    parser.add_argument("--aider", default="aider", metavar="COMMAND")
    parser.add_argument("--only", default="", metavar="TEXT", help="only tasks that hold this")
    options = parser.parse_args()
    lines = Path(__file__).with_name("tasks").joinpath(SETS[options.set]).read_text("utf-8")
    tasks = [json.loads(line) for line in lines.splitlines() if options.only in line]
    table = read_table("upgrade_projects.toml") | {
        name: {"version": version, "requirements": requirements}
        for name, (version, requirements) in PROJECTS.items()
    }
    compile_bytecode()
    results = {solver: [] for solver in options.solvers}
    for project, group in groupby(tasks, lambda task: task["project"]):
        root = prepare(options.folder, project, table[project])
        for solver, task in product(options.solvers, group):
            results[solver].append(attempt(solver, task, root, options.aider))
    for solver, outcomes in results.items():
        passes, times = zip(*outcomes, strict=True)
        print(
            f"{solver}: {sum(passes)} of {len(tasks)} pass, in {sum(times):.0f} s;"
            f" the median task takes {statistics.median(times):.0f} s"
        )


if __name__ == "__main__":
    main()
