"""Tokens a second on real Ollama while we draw them, against a client that only prints them."""

import json
import os
import sys
import time
from contextlib import closing
from pathlib import Path

import httpx

from agentcli.models.setup.host import parse_host
from agentcli.models.setup.models import FALLBACK
from benchmarks.speed.processes import in_terminal
from benchmarks.speed.result import Result
from benchmarks.timing import AGENT, medians
from tests.support.server import Reply, Server

ROUNDS = 9
QUESTION = "Write a Python class for a queue, with docstrings, then explain each method in a list."
PROMPT_LIMIT = 600
BARE_CLIENT = """
import json, os, pathlib, urllib.request
body = pathlib.Path("request.json").read_bytes()
for line in urllib.request.urlopen(os.environ["OLLAMA_HOST"] + "/api/chat", body):
    print(json.loads(line)["message"]["content"], end="", flush=True)
"""


class Relay(Server):
    """Stands before Ollama for both clients, to note the request and to time its tokens."""

    def __init__(self):
        super().__init__()
        self.chats = []
        address = parse_host(os.environ.get("OLLAMA_HOST", ""))
        self._ollama = httpx.Client(base_url=address, timeout=900, trust_env=False)

    def respond(self, request):
        if request.path == "/api/chat":
            return Reply(self._timed(request.body))
        reply = self._ollama.request(request.method, request.path, content=request.body)
        return Reply(reply.content, reply.status_code)

    def first_chat_of(self, command):
        self.chats.clear()
        in_terminal(command, self)
        return self.chats[0]

    def _timed(self, body):
        first = None
        with self._ollama.stream("POST", "/api/chat", content=body) as reply:
            for line in reply.iter_lines():
                first = first or time.perf_counter()
                if (piece := json.loads(line))["done"]:
                    rate = (piece["eval_count"] - 1) / (time.perf_counter() - first)
                    self.chats.append(piece | {"body": body, "rate": rate})
                yield f"{line}\n".encode()


def measure():
    ask = [AGENT, "ask", "-m", FALLBACK]
    with closing(Relay()) as relay:
        tokens = relay.first_chat_of([*ask, "Hi"])["prompt_eval_count"]
        yield Result("The default prompt and tools", "the limit", tokens, PROMPT_LIMIT, "tokens", 1)
        Path("request.json").write_bytes(relay.first_chat_of([*ask, QUESTION])["body"])
        runs = {
            "ours": lambda: relay.first_chat_of([*ask, QUESTION])["rate"],
            "bare": lambda: relay.first_chat_of([sys.executable, "-c", BARE_CLIENT])["rate"],
        }
        ours, bare = medians(runs, ROUNDS).values()
    yield Result("Streaming to a terminal", "a bare client", ours, bare, "tokens/s", 0.95, True)
