"""How many short tasks pass their tests: from the bare model, and with each aid in turn.

Usage: python -m benchmarks.end_to_end ENVIRONMENT [MODE...]

The model's code is run, in a scratch folder, so use a machine that you can spare.
"""

import contextlib
import io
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
from unittest import mock

from agentcli.cli.main import main as agent
from agentcli.markdown import main_code
from agentcli.runtime.models import FALLBACK

NO_TOOLS, NO_FACTS = "agentcli.tools.toolbox.TOOLS", "agentcli.agent.loop.facts_for"
MODES = {  # what is switched off, and the flags
    "bare": ({NO_TOOLS: (), NO_FACTS: lambda *_: []}, ["--no-verify"]),
    "tools": ({NO_FACTS: lambda *_: []}, ["--no-verify"]),
    "grounded": ({}, ["--no-verify"]),
    "repaired": ({}, []),
    "run": ({}, ["--run"]),  # The judging tests stay hidden.
}
MISSING_NAME = re.compile(r"AttributeError|ImportError|ModuleNotFound|NameError|unexpected keyword")
# The answer's own demonstration is left out, since it may read files that are not there.
RUNNER = """
import ast, sys
tree = ast.parse(sys.argv[1])
definitions = (ast.FunctionDef, ast.ClassDef)
first = next((at for at, node in enumerate(tree.body) if isinstance(node, definitions)), 0)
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


def attempt(mode, environment, question, test):
    patches, flags = MODES[mode]
    with contextlib.ExitStack() as stack:
        out = stack.enter_context(contextlib.redirect_stdout(io.StringIO()))
        stack.enter_context(contextlib.redirect_stderr(io.StringIO()))
        for target, value in {**patches, "sys.stdin": None}.items():
            stack.enter_context(mock.patch(target, value))
        started = time.monotonic()
        agent(
            [
                "ask",
                "--json",
                "--no-save",
                "-m",
                FALLBACK,
                "--python",
                str(environment),
                *flags,
                question,
            ]
        )
        seconds = time.monotonic() - started
    reply = {"answer": "", "findings": [], "repairs": []} | json.loads(out.getvalue())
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
    with tempfile.TemporaryDirectory() as no_project, contextlib.chdir(no_project):
        for mode in modes or MODES:
            everything = []
            for kind, rows in tasks.items():
                outcomes = [attempt(mode, environment, *row) for row in rows]
                print(f"{mode}, {kind}: {sum(it.passed for it in outcomes)}/{len(rows)}")
                everything += outcomes
            median = statistics.median(it.seconds for it in everything)
            silent = sum(it.is_silent_miss for it in everything)
            total = sum(it.seconds for it in everything)
            times = f"median {median:.1f} s, in all {total:.0f} s"
            print(f"{mode}: {times}; missing names unwarned: {silent}", flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
