"""What a follow-up waits for on real Ollama, against the same request with nothing cached.

Usage: python -m benchmarks.follow_up [MODEL]

Each question is a run of its own with -c, so the conversation is read back from the disk.
"""

import contextlib
import io
import itertools
import os
import sys
import tempfile
import time
from dataclasses import dataclass
from unittest import mock

from agentcli.cli.main import main as agent
from agentcli.messages import Message
from agentcli.providers.base import Request
from agentcli.providers.ollama import OllamaProvider
from agentcli.runtime.models import FALLBACK

QUESTIONS = [
    "Write a Python function that counts the words in a string.",
    "Make it ignore letter case.",
    "Now return only the three most common words.",
    "Add a docstring.",
    "What does it return for an empty string?",
]


@dataclass
class Timed:
    first_token_seconds: float
    prompt_tokens: int
    completion_tokens: int


def timed(provider, request, log, stream=OllamaProvider.stream):
    started, pieces = time.monotonic(), stream(provider, request)
    first = next(pieces)
    seconds = time.monotonic() - started
    yield first
    reply = yield from pieces
    usage = reply.usage
    log.append(Timed(seconds, usage.prompt_tokens, usage.completion_tokens))
    return reply


def again_cold(provider, request, log):
    """Another prompt first takes the server's one slot."""
    list(timed(provider, Request([Message("user", "Say hi.")], (), 1), []))
    list(timed(provider, Request(request.messages, request.tools, 1), log))


def main(model=FALLBACK):
    os.environ["AGENTCLI_WEB_SEARCH"] = "off"
    log, cold = [], []

    def stream(provider, request):
        reply = yield from timed(provider, request, log)
        if request.messages[-1].content == QUESTIONS[-1]:
            again_cold(provider, request, cold)
        return reply

    with contextlib.ExitStack() as stack:
        stack.enter_context(contextlib.chdir(stack.enter_context(tempfile.TemporaryDirectory())))
        stack.enter_context(contextlib.redirect_stdout(io.StringIO()))
        stack.enter_context(mock.patch("sys.stdin", None))
        stack.enter_context(mock.patch.object(OllamaProvider, "stream", stream))
        for position, question in enumerate(QUESTIONS):
            agent(["ask", "-q", "--no-verify", "-m", model, *["-c"] * bool(position), question])
        (again,) = cold
    rate = again.prompt_tokens / again.first_token_seconds
    print(f"Cold: {again.prompt_tokens} tokens in {again.first_token_seconds:.1f} s")
    for before, it in itertools.pairwise(log):
        new = it.prompt_tokens - before.prompt_tokens - before.completion_tokens
        print(
            f"{it.prompt_tokens} tokens, {new} new: {it.first_token_seconds:.1f} s, "
            f"{it.first_token_seconds * rate / it.prompt_tokens:.3f} of cold; "
            f"the new share is {new / it.prompt_tokens:.3f}"
        )


if __name__ == "__main__":
    main(*sys.argv[1:])
