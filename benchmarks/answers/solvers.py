"""The ways of answering a task. Each returns what `agent ask --json` would print."""

import json
import os
import subprocess
import time
from typing import NamedTuple

import httpx

from benchmarks.answers.installs import agent_at, commit_id, project_for
from benchmarks.answers.sets import STORE

BARE_TOKENS = 1024
PATIENCE = 3600  # seconds; a request may wait behind those of all other jobs
SETTINGS = """
provider = "benchmark"
search.backend = "off"
packages.advisories = false

[providers.benchmark]
type = "{model.type}"
base_url = "{url}"
model = "{model.name}"
timeout = {patience}
reply_timeout = {patience}
"""
WITHOUT_MOVES = """
import runpy, sys
from agentcli.agent.search import search
left_out = set(sys.argv.pop(1).split(","))
if unknown := left_out - {move.make.__name__ for move in search.MOVES}:
    sys.exit(f"There is no move {unknown.pop()}.")
search.MOVES = tuple(move for move in search.MOVES if move.make.__name__ not in left_out)
runpy.run_module("agentcli", run_name="__main__")
"""


class Model(NamedTuple):
    type: str
    name: str


class Reference:
    """The task's own solution, which shows that its test can be passed."""

    label = "reference"

    def __init__(self, *_):
        pass

    def solve(self, task, _):
        return {"answer": f"```{task.language}\n{task.reference}\n```"}


class Bare:
    """The model alone, told only the project's language."""

    def __init__(self, model, *_):
        self.label = f"bare-{model.name}"
        self._model = model

    def solve(self, task, url):
        system = (
            f"You are a coding assistant in a {task.language} project. "
            "Answer briefly, with code in fenced blocks."
        )
        messages = [
            {"role": "system", "content": system},
            {"role": "user", "content": task.question},
        ]
        request = {"model": self._model.name, "messages": messages, "temperature": 0}
        request["max_tokens"], started = BARE_TOKENS, time.monotonic()
        address = f"{url}/v1/chat/completions"
        reply = httpx.post(address, json=request, timeout=PATIENCE, trust_env=False)
        reply = reply.raise_for_status().json()
        return {
            "answer": reply["choices"][0]["message"]["content"],
            "usage": reply["usage"],
            "seconds": time.monotonic() - started,
        }


class Agent:
    """`agent ask`, as a commit has it, or `without` some of its moves."""

    def __init__(self, model, revision, flags, without):
        self._commit, self._model, self._flags = commit_id(revision), model, flags
        self._without = without
        words = [*(flag.lstrip("-") for flag in flags), *(["without", without] if without else [])]
        self.label = "-".join([self._commit, model.name, *words])

    def solve(self, task, url):
        program = [agent := agent_at(self._commit)]
        if self._without:
            program = [agent.with_name("python"), "-Ic", WITHOUT_MOVES, self._without]
        command = [*program, "ask", "--json", "--no-save", "--yes", *self._flags]
        url += "/v1" if self._model.type == "openai" else ""
        with project_for(task) as project:
            settings = project / ".settings.toml"
            settings.write_text(SETTINGS.format(model=self._model, url=url, patience=PATIENCE))
            variables = {"AGENTCLI_HOME": STORE / "home", "AGENTCLI_CONFIG": settings}
            started = time.monotonic()
            done = subprocess.run(
                [*command, "-"],
                input=task.question,
                cwd=project,
                env=os.environ | variables | {"VIRTUAL_ENV": ""},
                capture_output=True,
                encoding="utf-8",
            )
        outcome = {"code": done.returncode, "log": done.stderr}
        outcome["seconds"] = time.monotonic() - started
        return {"answer": ""} | json.loads(done.stdout or "{}") | outcome


SOLVERS = {"reference": Reference, "bare": Bare, "agent": Agent}
