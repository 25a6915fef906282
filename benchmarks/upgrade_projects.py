"""Upgrades old releases of real projects: with no model, with one, and with other tools.

Usage: python -m benchmarks.upgrade_projects FOLDER ROW... [--names NAME...] [--jobs N]

Each project's line also lists the other lines that were changed. Diffs go to standard error.
"""

import argparse
import difflib
import json
import re
import shutil
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

from benchmarks.check_setup import Project, fetch, prepare_environment, read_table
from benchmarks.timing import AGENT

FLAGS = {
    "fix": ["--fix"],
    "unsafe": ["--fix", "--unsafe-fixes"],
    "model": ["--edit", "--unsafe-fixes"],
}
RUFF = "ruff check --isolated --select UP005,UP023,UP026,UP035,NPY001,NPY003,NPY201 --fix -q ."


def prepare(folder, name, case):
    project = Project(folder / name, case["version"], [], case["requirements"])
    if not project.root.exists():
        fetch(project)
    prepare_environment(project.root / ".venv", project.requirements.split(), sys.executable)
    return project.root


def upgrade(root, copy, case, *flags):
    command = [AGENT, "upgrade", "--json", "--yes", "--python", root / ".venv"]
    command += [*case["upgrade"].split(), *flags]
    return json.loads(subprocess.run(command, cwd=copy, capture_output=True).stdout)


def changed_lines(name, diff):
    """Yield `path:line` for each old line that a unified diff removes."""
    number = 0
    for line in diff.splitlines()[2:]:
        if hunk := re.match(r"@@ -(\d+)", line):
            number = int(hunk[1])
        elif line[:1] in "- ":
            yield from [f"{name}:{number}"] if line.startswith("-") else []
            number += 1


def with_ruff(root, copy):
    subprocess.run(RUFF.split(), cwd=copy, capture_output=True)
    for file in copy.rglob("*.py"):
        name = file.relative_to(copy).as_posix()
        old, new = (path.read_text("latin-1").splitlines(True) for path in (root / name, file))
        yield {"path": name, "diff": "".join(difflib.unified_diff(old, new))}


def measure(folder, row, name, case):
    """Return how many breaking lines were changed, how many there are, and if the tests pass."""
    root, test = prepare(folder, name, case), ["--test", case["test"]]
    with tempfile.TemporaryDirectory() as scratch:
        copy = Path(shutil.copytree(root, Path(scratch, name), ignore=shutil.ignore_patterns(".*")))
        (copy / ".git").mkdir()
        if row == "ruff":
            edits = list(with_ruff(root, copy))
            result = upgrade(root, copy, case, *test)
        else:
            result = upgrade(root, copy, case, *FLAGS[row], "--diff", *test)
            edits = result["edits"]
    code = [edit for edit in edits if edit["path"].endswith(".py") and edit["path"] != "setup.py"]
    changed = {line for edit in code for line in changed_lines(edit["path"], edit["diff"])}
    places = (entry.split(":") for entry in case["breaking"].split())
    breaking = {f"{path}:{line}" for path, lines in places for line in lines.split(",")}
    diffs = "".join(edit["diff"] for edit in code)
    sys.stderr.write(f"== {row} {name}\n{diffs}{result['run']['output']}\n")
    passes = result["run"]["status"] == "passed"
    others = " ".join(sorted(changed - breaking))
    print(f"{row} {name}: {len(changed & breaking)} of {len(breaking)}; passes {passes}; {others}")
    return len(changed & breaking), len(breaking), passes


def main():
    table, parser = read_table("upgrade_projects.toml"), argparse.ArgumentParser(__doc__)
    parser.add_argument("folder", type=lambda text: Path(text).absolute())
    parser.add_argument("rows", nargs="+", choices=[*FLAGS, "ruff"])
    parser.add_argument("--names", nargs="+", choices=table, default=list(table))
    parser.add_argument("--jobs", type=int, default=1)
    options = parser.parse_args()
    cases = [table[name] for name in options.names]
    with ThreadPoolExecutor(options.jobs) as pool:
        for row in options.rows:
            results = pool.map(partial(measure, options.folder, row), options.names, cases)
            mended, breaking, passing = map(sum, zip(*results, strict=True))
            print(f"{row}: {mended} of {breaking} lines changed; {passing} of {len(cases)} pass")


if __name__ == "__main__":
    main()
