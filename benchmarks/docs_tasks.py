"""How often `agent docs`, given a task's question, lists an API that the task needs.

Usage: python -m benchmarks.docs_tasks ENVIRONMENT tuning|more-tuning|held-out

An API counts if it is the task's library's, is no module, and the task's reference uses its name.
"""

import sys

from agentcli.languages.python.docs.lookup import look_up
from benchmarks.libraries import open_library
from benchmarks.task_sets import read_tasks

RESULTS = 5


def rank_of_needed(libraries, task):
    """Return the place of the first result that the task needs, or 0 if there is none."""
    package = libraries.installed_package(task.library)
    entries = look_up(libraries, task.question, None, RESULTS).entries
    for rank, entry in enumerate(entries, 1):
        is_needed = entry.name.rpartition(".")[2] in task.needed_names
        if is_needed and entry.package == package.name and not package.api.module(entry.name):
            return rank
    return 0


def main(environment, name):
    libraries = open_library(environment)
    ranks = [rank_of_needed(libraries, task) for task in read_tasks(name)]
    found = sum(map(bool, ranks))
    print(f"{name}: first for {ranks.count(1)}, among the first {RESULTS} for {found}", end=" ")
    print(f"of {len(ranks)} ({found / len(ranks):.0%}; target 75%)")


if __name__ == "__main__":
    main(*sys.argv[1:])
