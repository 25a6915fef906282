"""Small changes to real projects, judged by hidden tests: by `agent ask --edit`, and by aider.

Usage: python -m benchmarks.repository_edits FOLDER [--aider COMMAND] [--jobs N] [--only PROJECT...]

The projects are those of `upgrade_projects`, with their old libraries. A task's `bug` is put in
first. aider is also told which files to change; give it its model in COMMAND. The edited code is
run, so use a machine that you can spare.
"""

import argparse
import json
import os
import shlex
import shutil
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

from benchmarks.check_setup import interpreter, read_table
from benchmarks.timing import AGENT
from benchmarks.upgrade_projects import prepare

FLASK_LOGIN = {
    "version": "0.6.2",
    "requirements": "flask==2.1.3 werkzeug==2.1.2 jinja2 markupsafe itsdangerous click",
}
AIDER_OPTIONS = """--yes-always --no-git --no-check-update --no-analytics --no-show-model-warnings
    --no-stream --no-pretty --no-detect-urls --no-suggest-shell-commands --message""".split()


def attempt(options, root, task):
    with tempfile.TemporaryDirectory() as scratch:
        copy = Path(shutil.copytree(root, Path(scratch, "p"), ignore=shutil.ignore_patterns(".*")))
        if bug := task.get("bug"):
            file = copy / bug[0]
            file.write_text(file.read_text("utf-8").replace(*bug[1:], 1), "utf-8")
        command = [AGENT, "ask", "--edit", "--yes", "--no-save", "--python", root / ".venv"]
        command += [task["request"]]
        if options.aider:
            command = [*shlex.split(options.aider), *AIDER_OPTIONS, task["request"], *task["files"]]
        run = partial(
            subprocess.run, cwd=copy, stdin=subprocess.DEVNULL, capture_output=True, text=True
        )
        done = run(command)
        variables = os.environ | {"PYTHONPATH": os.pathsep.join([".", "src"])}
        test = run(
            [interpreter(root / ".venv"), "-B", "-c", task["test"]], env=variables, timeout=60
        )
    outcome = test.stderr.splitlines()[-1] if test.returncode else "passed"
    sys.stderr.write(f"== {task['request']} {outcome}\n{done.stdout}{done.stderr}\n")
    return not test.returncode


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=lambda text: Path(text).absolute())
    parser.add_argument("--aider", metavar="COMMAND")
    parser.add_argument("--jobs", type=int, default=1)
    parser.add_argument("--only", nargs="+", metavar="PROJECT")
    options = parser.parse_args()
    lines = (
        Path(__file__).with_name("tasks").joinpath("edits.jsonl").read_text("utf-8").splitlines()
    )
    tasks = [
        task
        for task in map(json.loads, lines)
        if task["project"] in (options.only or [task["project"]])
    ]
    table = read_table("upgrade_projects.toml") | {"Flask-Login": FLASK_LOGIN}
    roots = [prepare(options.folder, task["project"], table[task["project"]]) for task in tasks]
    started = time.monotonic()
    with ThreadPoolExecutor(options.jobs) as pool:
        passed = sum(pool.map(partial(attempt, options), roots, tasks))
    print(f"{passed} of {len(tasks)} pass, in {time.monotonic() - started:.0f} s")


if __name__ == "__main__":
    main()
