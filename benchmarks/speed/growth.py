"""Work of some size against a tenth of it. If it grows linearly, it takes at most ten times."""

import random
import shutil
import subprocess
import time
from contextlib import closing
from dataclasses import replace
from functools import partial
from pathlib import Path

import agentcli
from agentcli.agent.sessions import store
from benchmarks.speed.processes import cpu_in_terminal, in_pipe
from benchmarks.speed.result import Result
from benchmarks.timing import AGENT, medians, seconds
from tests.support.ollama import FakeOllama, delta, done, lines, prose, say
from tests.support.server import Reply

ROUNDS = 3
TOKENS = 12_000
TOKENS_A_SECOND = 500  # Text that came at once would be drawn only once.
COPIES = 10
TURNS = 5000
SOURCES = Path(agentcli.__file__).parent / "languages" / "python"


def measure():
    with closing(FakeOllama()) as server:
        Path(".agent.toml").write_text("[providers.ollama]\ncontext = 32768")
        files = COPIES * len(list(SOURCES.rglob("*.py")))
        for work, prepare, size, unit in [
            (f"Drawing {TOKENS:,} tokens", partial(_drawing, server), TOKENS, "s of CPU"),
            (f"Checking {files} files", _checking, COPIES, "s"),
            (f"Resuming {TURNS:,} turns", partial(_resuming, server), TURNS, "s"),
        ]:
            runs = {count: prepare(count) for count in (size, size // 10)}
            large, small = medians(runs, ROUNDS).values()
            yield Result(work, "a tenth", large, small, unit, 10)


def _drawing(server, tokens):
    def run():
        server.will(Reply(_paced(_long_answer(tokens))))
        return cpu_in_terminal([AGENT, "ask", "--no-save", "Go on."], server)

    return run


def _long_answer(tokens):
    """One list and one block of code, since a block that stays open is the hardest to draw."""
    rows, number = range(tokens // 20), partial(random.Random(tokens).randrange, 10**6)
    items = [f"- {prose(6)} {number()} `it`\n" for _ in rows]
    code = [f"rows = [{number()}, 'a', {number()}] + [1, 2, 3]\n" for _ in rows]
    return "".join([*items, "\n```python\n", *code, "```"]).split(" ")


def _paced(words):
    for line in lines(*(delta(content=f"{word} ") for word in words), done()).body:
        time.sleep(1 / TOKENS_A_SECOND)
        yield line


def _checking(copies):
    for copy in range(copies):
        shutil.copytree(SOURCES, f"{copies}/{copy}", ignore=shutil.ignore_patterns("__pycache__"))
    return partial(seconds, [AGENT, "check", "--offline", str(copies)], stdin=subprocess.DEVNULL)


def _resuming(server, turns):
    """It has no digest yet, so every run reads it whole and compacts it."""
    server.routes["/api/chat"] = lambda _: say(prose(150))
    in_pipe([AGENT, "ask", "Go on."], server)
    folder = store.latest(Path.cwd().resolve())
    (turn,) = folder.readable_turns(folder.turn_ids())
    for count in range(1, turns):
        folder.write(replace(turn, id=f"{count:020}-0", model="another"), str)
    return partial(in_pipe, [AGENT, "ask", "--no-save", "--session", folder.id, "And?"], server)
