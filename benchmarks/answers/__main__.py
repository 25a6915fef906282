"""Usage: python -m benchmarks.answers COMMAND

  serve PROGRAM MODEL.gguf   Start llama-server in the way that gets through a set most quickly.
  add SET FILE               Keep the published file of a public set, for later runs.
  run SET SOLVER             Answer each task, score the answers, and store the run.
  compare RUN RUN...         Compare stored runs with the first, task by task.
  failures RUN               Show the answers that failed, unless the set is held out.

A run that was interrupted goes on where it stopped. Answers are tested in bubblewrap.
"""

import argparse
import os
import shlex
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

from benchmarks.answers import report, sets
from benchmarks.answers.public import READERS
from benchmarks.answers.relay import Relay
from benchmarks.answers.runs import Run
from benchmarks.answers.scorers import score
from benchmarks.answers.solvers import SOLVERS, Model, Reference

PORT = 8080
SLOTS = 4
WINDOW = 8192


def serve(options):
    """Thinking is off, since it would take most of the time."""
    command = [options.program, "--model", options.model, "--port", PORT, "--jinja"]
    command += ["--parallel", SLOTS, "--ctx-size", WINDOW * SLOTS, "--reasoning", "off"]
    os.execvp(options.program, [*map(str, command), *options.flags])


def add(options):
    sets.add(options.set, options.file)


def run(options):
    tasks = [task for task in sets.read(options.set) if options.only in task.id]
    tasks = tasks[options.first :: options.every]
    if options.set in READERS:  # Their libraries have moved on since they were written.
        tasks = [task for task in tasks if score(task, Reference().solve(task, ""))["passed"]]
    model = Model(options.type, options.model)
    solver = SOLVERS[options.solver](
        model, options.commit, shlex.split(options.flags), options.without
    )
    stored = Run.named(options.set, solver.label)

    def attempt(task):
        with relay.recording() as recording:
            answer = solver.solve(task, recording.url)
        stored.add(task, answer, score(task, answer), recording.exchanges)
        print(".", end="", file=sys.stderr, flush=True)

    done = stored.records()
    with closing(Relay(options.server)) as relay, ThreadPoolExecutor(options.jobs) as pool:
        list(pool.map(attempt, [task for task in tasks if task.id not in done]))
    print(f"\n{report.table([stored])}")


def compare(options):
    runs = [Run(name) for name in options.runs]
    for each in runs if options.rescore else ():
        each.rescore(score)
    print(report.table(runs))


def failures(options):
    if (stored := Run(options.run)).set == sets.HELD_OUT:
        sys.exit("The failures of the held-out set are not to be read.")
    print(report.failures(stored))


def main():
    parser = argparse.ArgumentParser(usage=__doc__.removeprefix("Usage: "))
    commands = parser.add_subparsers(required=True)

    def command(function):
        added = commands.add_parser(function.__name__, prog=function.__name__)
        added.set_defaults(function=function)
        return added.add_argument

    option = command(serve)
    option("program")
    option("model")
    option("flags", nargs=argparse.REMAINDER, help="for the server, such as --no-repack")
    option = command(add)
    option("set", choices=READERS)
    option("file")
    option = command(run)
    option("set", choices=sets.SETS)
    option("solver", choices=SOLVERS)
    option("--commit", default="HEAD", help="the version of agentcli to install and run")
    option("--flags", default="", help='for `agent ask`, such as --flags="--effort quick"')
    option("--without", default="", metavar="MOVE,...", help="repairs that are left out")
    option("--server", default=f"http://127.0.0.1:{PORT}")
    option("--type", choices=["openai", "ollama"], default="openai", help="the server's API")
    option("--model", default="model", help="its name, which also tells stored replies apart")
    option("--jobs", type=int, default=SLOTS, help="times mean something only with one")
    option("--only", default="", metavar="TEXT", help="only the tasks with this in their id")
    option("--every", type=int, default=1, metavar="N", help="only each Nth task")
    option("--first", type=int, default=0, metavar="N", help="skip this many tasks before that")
    option = command(compare)
    option("runs", nargs="+")
    option("--rescore", action="store_true", help="score the stored answers again")
    command(failures)("run")
    options = parser.parse_args()
    options.function(options)


if __name__ == "__main__":
    main()
