"""The CPU time and peak memory of `agent check` on whole projects, against `ty check`.

Usage: python -m benchmarks.check_speed FOLDER tuning|held-out [NAME...] [--rounds 5]

Both check the same paths of a copy of each project, in turn, and the medians are compared.
Child processes count. This needs Linux or macOS.
"""

import argparse
import ast
import os
import shutil
import statistics
import subprocess
import sys
import time
from bisect import bisect
from collections import Counter
from contextlib import suppress
from functools import partial
from itertools import accumulate, count
from pathlib import Path
from typing import NamedTuple

import psutil

from benchmarks.check_setup import (
    TY,
    add_project_arguments,
    copy_of,
    fresh_home,
    prepare_projects,
    run_check,
)
from benchmarks.timing import AGENT, compile_bytecode

# Each case, with the most CPU time that it may take as a multiple of ty's.
TARGETS = {"warm": 3, "nothing changed": 1, "a body changed": 1, "a function added": 1}
MEMORY_TARGET_MEGABYTES = 400
SAMPLE_SECONDS = 0.05
OF_THE_PROJECT = ["results-*", "encodings-*", "fix-levels-*"]  # caches that an edit outdates


class Cost(NamedTuple):
    seconds: float
    megabytes: float


def cost_of(command, folder, variables):
    """Run a command. Its memory is the larger of one process's peak and all its processes' sum."""
    quiet = subprocess.DEVNULL
    process = psutil.Popen(command, cwd=folder, env=variables, stdout=quiet, stderr=quiet)
    peak = 0
    while not (ended := os.wait4(process.pid, os.WNOHANG))[0]:
        with suppress(psutil.Error):
            family = [process, *process.children(recursive=True)]
            peak = max(peak, sum(member.memory_info().rss for member in family))
        time.sleep(SAMPLE_SECONDS)
    _, status, usage = ended
    if (code := os.waitstatus_to_exitcode(status)) not in (0, 1):
        raise RuntimeError(f"{command[0]} ended with {code} in {folder}.")
    peak = max(peak, usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024))
    return Cost(usage.ru_utime + usage.ru_stime, peak / 1e6)


def forget(caches, variables):
    for pattern in caches:
        for folder in Path(variables["AGENTCLI_HOME"], "cache").glob(pattern):
            shutil.rmtree(folder)


class Changes:
    """Makes a new edit each time, so that no earlier result fits."""

    def __init__(self, project):
        trees = {}
        for path in project.files():
            with suppress(SyntaxError):
                trees[path] = ast.parse((project.root / path).read_bytes())
        importers = Counter(name for path in trees for name in imported_by(path, trees[path]))
        editable = [path for path in trees if last_statement(trees[path])]
        self.edited = typical({path: (project.root / path).stat().st_size for path in editable})
        self.imported = max(trees, key=lambda path: importers[module_name(path)])
        self._statement = last_statement(trees[self.edited])
        self._root, self._numbers = project.root, count()

    def change_body(self):
        file = self._root / self.edited
        lines = file.read_bytes().splitlines(keepends=True)
        added = f"{' ' * self._statement.col_offset}print({next(self._numbers)})\n"
        lines.insert(self._statement.lineno - 1, added.encode())
        file.write_bytes(b"".join(lines))

    def add_function(self):
        with (self._root / self.imported).open("a", encoding="utf-8") as file:
            file.write(f"\n\ndef added_{next(self._numbers)}(value):\n    return value\n")


def typical(sizes):
    """Return the file of such a size that half of the code is in smaller files."""
    paths = sorted(sizes, key=sizes.get)
    return paths[bisect(list(accumulate(map(sizes.get, paths))), sum(sizes.values()) / 2)]


def last_statement(tree):
    """Return a simple statement that ends a function and has its own line, if there is one."""
    functions = (node for node in ast.walk(tree) if isinstance(node, ast.FunctionDef))
    ends = (node.body[-1] for node in functions if node.body[-1].col_offset == node.col_offset + 4)
    return next((end for end in ends if not hasattr(end, "body")), None)


def module_name(path):
    return ".".join(Path(path.removeprefix("src/")).with_suffix("").parts).removesuffix(".__init__")


def imported_by(path, tree):
    """Return the dotted names that a file imports, and imports from."""
    package, names = Path(path.removeprefix("src/")).parts, set()
    for node in ast.walk(tree):
        if isinstance(node, ast.Import):
            names.update(alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            base = package[: -node.level] if node.level else ()
            module = ".".join(filter(None, [*base, node.module]))
            names.update([module], (f"{module}.{alias.name}" for alias in node.names))
    return names


def measure(project, rounds):
    """Return the median cost of each case, and that of ty."""
    changes = Changes(project)
    print(f"{project.name}: a body in {changes.edited}, a function in {changes.imported}")
    with fresh_home() as variables:
        forget_results = partial(forget, OF_THE_PROJECT, variables)
        steps = (forget_results, lambda: None, changes.change_body, changes.add_function)
        ours, theirs = [AGENT, "check", *project.paths], [TY, "check", *project.paths]
        run_check(project.root, project.paths, variables)  # This fills the caches.
        samples = {case: [] for case in (*TARGETS, "ty")}
        for _ in range(rounds):
            for case, prepare in zip(TARGETS, steps, strict=True):
                prepare()
                samples[case].append(cost_of(ours, project.root, variables))
            samples["ty"].append(cost_of(theirs, project.root, variables))
    return {
        case: Cost(*map(statistics.median, zip(*costs, strict=True)))
        for case, costs in samples.items()
    }


def print_costs(costs):
    for case, cost in costs.items():
        ratio = f"{cost.seconds / costs['ty'].seconds:6.2f} of ty's (target {TARGETS.get(case)})"
        line = f"  {case:18}{cost.seconds:7.2f} s{cost.megabytes:6.0f} MB"
        print(line + (ratio if case in TARGETS else ""), flush=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    add_project_arguments(parser)
    parser.add_argument("--rounds", type=int, default=5)
    options = parser.parse_args()
    compile_bytecode()
    results = []
    for project in prepare_projects(options.folder, options.set, options.names, options.python):
        with copy_of(project) as copy:
            results.append(measure(copy, options.rounds))
        print_costs(results[-1])
    print(f"All: the sum of the times, and the most memory (target {MEMORY_TARGET_MEGABYTES} MB)")
    print_costs(
        {
            case: Cost(
                sum(costs[case].seconds for costs in results),
                max(costs[case].megabytes for costs in results),
            )
            for case in results[0]
        }
    )


if __name__ == "__main__":
    main()
