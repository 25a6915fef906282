"""How many short tasks pass their tests: from the bare model, and with each aid added in turn.

Usage: python -m benchmarks.end_to_end ENVIRONMENT SET [ROW...] [--model NAME] [--jobs N]

The model's code is run, in a scratch folder, so use a machine that you can spare. Each answer goes
to standard error as JSON. Times mean something only with one job. Replies are kept in the cache
folder, under `benchmark-replies-1`.
"""

import argparse
import json
import re
import statistics
import sys
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from contextlib import closing
from dataclasses import asdict, dataclass, replace
from functools import partial
from pathlib import Path

from agentcli.agent.question import Aids
from agentcli.base.http import Http
from agentcli.base.markdown import main_code
from agentcli.frontends.cli.options import ProjectOptions
from benchmarks.asking import answer_of, open_chat
from benchmarks.saved_replies import SavingProvider
from benchmarks.task_sets import SETS, read_tasks

BARE = Aids(
    tools=False, files=False, code=False, facts=False, opening=False, lesson=False, verify=False
)
ROWS = {  # the aids, and the options of `agent ask`
    "bare": (BARE, {}),
    "tools": (replace(BARE, tools=True), {}),
    "prompt": (Aids(lesson=False, verify=False), {}),
    "lesson": (Aids(choice=False, verify=False), {}),
    "choice": (Aids(verify=False), {}),
    "taught": (Aids(draft=False), {}),
    "normal": (Aids(), {}),
    "run": (Aids(), {"run": True}),  # The judging tests stay hidden.
    "thorough": (Aids(), {"run": True, "effort": "thorough"}),
}
FATAL_NAME = re.compile(
    r"(?:has no attribute|cannot import name|No module named|unexpected keyword argument"
    r"|NameError: name|by the name of) ['\"`]([\w.]+)|Attribute\w*Error: `?(\w+)(?:`|$)"
)


@dataclass
class Outcome:
    id: str
    kind: str
    failure: str
    seconds: float
    lacks_function: bool  # It does not define what was asked for.
    is_unwarned: bool  # It died of another wrong name, which no finding names.


def judge(task, answer, environment, seconds):
    failure = task.failure_of(main_code(answer["answer"]), environment)
    fatal = FATAL_NAME.search(failure)
    name = (fatal[1] or fatal[2]).rpartition(".")[2] if fatal else ""
    lacks_function = failure.startswith("NameError") and f"{name}(" in task.question
    is_named = any(name in re.findall(r"\w+", finding["name"]) for finding in answer["findings"])
    is_unwarned = bool(name) and not (lacks_function or is_named)
    return Outcome(task.id, task.kind, failure, seconds, lacks_function, is_unwarned)


def attempt(options, row, task):
    aids, chosen = ROWS[row]
    started, project = time.monotonic(), ProjectOptions(options.environment)
    with tempfile.TemporaryDirectory() as folder, closing(Http()) as http:
        chat = open_chat(
            http, Path(folder), options.model, aids, no_save=True, project=project, **chosen
        )
        chat.provider = provider = SavingProvider(chat.provider)
        answer = answer_of(chat, task.question)
    seconds = time.monotonic() - started + provider.seconds_saved
    outcome = judge(task, answer, options.environment, seconds)
    sys.stderr.write(json.dumps({"row": row} | asdict(outcome) | answer) + "\n")
    return outcome


def summary(outcomes):
    def passed(kind):
        chosen = [outcome for outcome in outcomes if kind in ("all", outcome.kind)]
        return f"{kind} {sum(not outcome.failure for outcome in chosen)}/{len(chosen)}"

    median = statistics.median(outcome.seconds for outcome in outcomes)
    unwarned = sum(outcome.is_unwarned for outcome in outcomes)
    counts = ", ".join(map(passed, ("all", "changed", "ordinary")))
    lacking = sum(outcome.lacks_function for outcome in outcomes)
    return f"{counts}; no function {lacking}; unwarned name {unwarned}; median {median:.1f} s"


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("environment", type=lambda text: Path(text).absolute())
    parser.add_argument("set", choices=SETS)
    parser.add_argument("rows", nargs="*", help=", ".join(ROWS))
    parser.add_argument("--model")
    parser.add_argument("--jobs", type=int, default=1, help="as many as the server has slots")
    parser.add_argument("--every", type=int, default=1, metavar="N", help="only each Nth task")
    options = parser.parse_args()
    tasks = read_tasks(options.set)[:: options.every]
    with ProcessPoolExecutor(options.jobs) as pool:
        for row in options.rows or ROWS:
            outcomes = list(pool.map(partial(attempt, options, row), tasks))
            print(f"{row}: {summary(outcomes)}", flush=True)


if __name__ == "__main__":
    main()
