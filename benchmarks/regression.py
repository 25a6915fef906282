"""Start-up and the checker's speed at one commit, as ratios to an earlier one.

Usage: python -m benchmarks.regression FOLDER EARLIER [LATER] [--rounds 5]

Both commits are installed as a user would, and take turns. LATER is HEAD unless it is named. The
projects are the tuning set of `check_projects`, in FOLDER. This needs Linux or macOS.
"""

import argparse
import os
import sys
import tempfile
from collections import Counter
from contextlib import chdir, closing
from functools import partial
from pathlib import Path
from subprocess import check_output
from unittest.mock import patch

from benchmarks.answers.installs import agent_at, commit_id
from benchmarks.check_setup import fresh_home, prepare_projects
from benchmarks.check_speed import OF_THE_PROJECT, cost_of, forget
from benchmarks.speed.processes import in_pipe, in_terminal
from benchmarks.speed.start_up import CODE, PROSE
from benchmarks.timing import medians
from tests.support.ollama import FakeOllama, say

START_UP_ROUNDS = 21
QUESTION = "How does a tuple differ from a list?"


def start_up(programs):
    """Yield each case, with the median seconds of each program. The server answers at once."""
    with closing(FakeOllama()) as server, tempfile.TemporaryDirectory() as homes:
        model = next(iter(server.models))
        server.loaded[model] = 8192  # as after any earlier question
        ask = ["ask", "-m", model, QUESTION]
        trying = [it for it in programs if b"--no-run" in check_output([it, "ask", "--help"])]

        def run(way, program, arguments):
            if program not in trying:
                arguments = [it for it in arguments if it != "--no-run"]
            home = str(Path(homes, program.parents[1].name))
            with patch.dict(os.environ, AGENTCLI_HOME=home, VIRTUAL_ENV=sys.prefix):
                return way([program, *arguments], server)

        for case, way, arguments, answer in [
            ("--help", in_pipe, ["--help"], ""),
            ("ask, into a pipe", in_pipe, ask, PROSE),
            ("ask, in a terminal", in_terminal, ask, PROSE),
            ("ask, with code to check and to try", in_pipe, ask, CODE),
            ("ask, with code to check alone", in_pipe, [*ask, "--no-run"], CODE),
        ]:
            server.routes["/api/chat"] = lambda _, answer=answer: say(answer)
            runs = {program: partial(run, way, program, arguments) for program in programs}
            with tempfile.TemporaryDirectory() as project, chdir(project):
                yield case, medians(runs, START_UP_ROUNDS)


def checking(programs, projects, rounds):
    """Yield each case, with the CPU seconds of each program for all the projects."""
    cases = {"check, cold": ["*"], "check, libraries read": OF_THE_PROJECT, "check, unchanged": []}
    totals = {case: Counter() for case in cases}
    for project in projects:
        with fresh_home() as earlier, fresh_home() as later:
            homes = dict(zip(programs, (earlier, later), strict=True))
            for case, forgotten in cases.items():
                runs = {it: partial(check, it, project, homes[it], forgotten) for it in programs}
                totals[case].update(medians(runs, rounds))
    yield from totals.items()


def check(program, project, variables, forgotten):
    forget(forgotten, variables)
    return cost_of([program, "check", *project.paths], project.root, variables).seconds


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("earlier")
    parser.add_argument("later", nargs="?", default="HEAD")
    parser.add_argument("--rounds", type=int, default=5)
    parser.add_argument("--python", default="python3.12", help="for environments not yet made")
    options = parser.parse_args()
    os.environ.pop("AGENTCLI_CONFIG", None)
    earlier, later = programs = [agent_at(commit_id(it)) for it in (options.earlier, options.later)]
    projects = prepare_projects(options.folder, "tuning", python=options.python)
    for results in (start_up(programs), checking(programs, projects, options.rounds)):
        for case, seconds in results:
            ratio = seconds[later] / seconds[earlier]
            print(f"{case}: {seconds[later]:.3f} s against {seconds[earlier]:.3f} s = {ratio:.2f}")


if __name__ == "__main__":
    main()
