"""How many short tasks pass their tests: from the bare model, and with each aid in turn.

Usage: python -m benchmarks.end_to_end ENVIRONMENT [MODE...]

The model's code is run, in a scratch folder, so use a machine that you can spare.
"""

import json
import os
import re
import statistics
import subprocess
import sys
import tempfile
import time
import tomllib
from dataclasses import dataclass
from pathlib import Path

from agentcli.agent.loop import Aids
from agentcli.base.markdown import main_code
from agentcli.models.setup.models import FALLBACK
from benchmarks.asking import ask

MODES = {  # the aids, and whether the code is run
    "bare": (Aids(tools=False, facts=False, verify=False), False),
    "tools": (Aids(facts=False, verify=False), False),
    "grounded": (Aids(verify=False), False),
    "repaired": (Aids(), False),
    "run": (Aids(), True),  # The judging tests stay hidden.
}
MISSING_NAME = re.compile(r"AttributeError|ImportError|ModuleNotFound|NameError|unexpected keyword")
# The answer's own demonstration is left out, since it may read files that are not there.
RUNNER = """
import ast, sys
tree = ast.parse(sys.argv[1])
definitions = (ast.FunctionDef, ast.ClassDef)
first = next((index for index, node in enumerate(tree.body) if isinstance(node, definitions)), 0)
kept = (ast.Import, ast.ImportFrom, *definitions)
tree.body[first:] = [node for node in tree.body[first:] if isinstance(node, kept)]
exec(compile(tree, "answer", "exec"), answer := {})
import numpy as np, pandas as pd
exec(sys.argv[2], answer | {"np": np, "pd": pd})
"""


@dataclass
class Outcome:
    passed: bool
    seconds: float
    is_silent_miss: bool  # It failed on a missing name, and the user was not warned.


def attempt(mode, folder, environment, question, test):
    aids, is_run = MODES[mode]
    started = time.monotonic()
    reply = ask(folder, FALLBACK, question, aids, environment, is_run)
    seconds = time.monotonic() - started
    fault = run(environment, main_code(reply["answer"]), test)
    shown = {"mode": mode, "question": question, "seconds": round(seconds), "fault": fault}
    print(json.dumps(shown | reply), file=sys.stderr, flush=True)
    return Outcome(not fault, seconds, bool(MISSING_NAME.search(fault)) and not reply["findings"])


def run(environment, code, test):
    """The last line of the failure, or nothing."""
    with tempfile.TemporaryDirectory() as folder:
        command = [environment / "bin/python", "-c", RUNNER, code, test]
        try:
            done = subprocess.run(command, cwd=folder, capture_output=True, text=True, timeout=30)
        except subprocess.TimeoutExpired:
            return "It hung."
    faults = re.findall(r"^[\w.]+(?:Error|Exception)\b.*", done.stderr, re.MULTILINE)
    return (faults or ["It failed."])[-1] if done.returncode else ""


def main(environment, *modes):
    environment = Path(environment).absolute()
    tasks = tomllib.loads(Path(__file__).with_name("tasks.toml").read_text(encoding="utf-8"))
    os.environ["AGENTCLI_WEB_SEARCH"] = "off"
    with tempfile.TemporaryDirectory() as no_project:
        folder = Path(no_project)
        for mode in modes or MODES:
            everything = []
            for kind, rows in tasks.items():
                outcomes = [attempt(mode, folder, environment, *row) for row in rows]
                print(f"{mode}, {kind}: {sum(outcome.passed for outcome in outcomes)}/{len(rows)}")
                everything += outcomes
            median = statistics.median(outcome.seconds for outcome in everything)
            silent = sum(outcome.is_silent_miss for outcome in everything)
            total = sum(outcome.seconds for outcome in everything)
            times = f"median {median:.1f} s, in all {total:.0f} s"
            print(f"{mode}: {times}; missing names unwarned: {silent}", flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
