"""Sends one request to the model, within the budget, and logs the reply."""

import random
import re
from collections.abc import Mapping, Sequence
from contextlib import closing
from dataclasses import replace
from functools import partial
from time import monotonic, sleep

from agentcli.agent.budget import Budget
from agentcli.agent.events import Notice, Replied, Revised, Running
from agentcli.agent.log import Log
from agentcli.agent.tokens import count_tokens
from agentcli.base.errors import ServiceError
from agentcli.base.messages import Message
from agentcli.base.text import duration
from agentcli.base.threads import in_parallel
from agentcli.models.providers.base import (
    BrokenCallError,
    Pieces,
    Provider,
    QueueFullError,
    Reply,
    Request,
    Retraction,
)
from agentcli.models.providers.cleaning import clean_stream
from agentcli.models.providers.repetition import bounded_stream

QUEUE_PAUSE_SECONDS, MAX_QUEUE_PAUSE_SECONDS = 0.5, 5.0
MAX_CHOICE_TOKENS = 40


class Model:
    def __init__(self, provider: Provider, budget: Budget, log: Log) -> None:
        self.provider = provider
        self.budget = budget
        self.log = log
        self._replies: dict[tuple[str, str], str] = {}

    def send(self, request: Request, shown: str | None = "") -> Reply:
        """Return the reply. The user sees it after the text `shown`, or with `None`, not at all."""
        if self.budget.is_spent:
            cause = "The model has given no usable answer within the budget."
            raise ServiceError(cause, "Raise --effort, or try another model with --model.")
        request = replace(request, max_tokens=min(request.max_tokens, self.budget.tokens))
        started = monotonic()
        try:
            reply = self._when_there_is_room(request, shown)
        except BrokenCallError:
            self.budget.spend(0, monotonic() - started)
            raise
        self._record(reply, monotonic() - started)
        return reply

    def send_together(self, request: Request, count: int) -> list[Reply]:
        """Return several replies to one request, which the user does not see."""
        share = replace(self.budget, tokens=self.budget.tokens // count)
        # Only this thread may touch the log and the budget.
        models = [Model(self.provider, replace(share), Log(lambda _: None)) for _ in range(count)]
        started = monotonic()
        replies = list(in_parallel([partial(it.send, request, None) for it in models], count))
        seconds = (monotonic() - started) / count
        for reply in replies:
            self._record(reply, seconds)
        return replies

    def choose(self, system: str, question: str, examples: Mapping[str, str]) -> str:
        """Return the model's choice among the answers of the examples, or ""."""
        known = list(dict.fromkeys(examples.values()))
        words = re.findall(r"\w+", self.ask(system, question, examples, known).lower())
        return next((word for word in words if word in known), "")

    def ask(
        self, system: str, question: str, examples: Mapping[str, str], choices: Sequence[str] = ()
    ) -> str:
        """Ask a question apart from the conversation, once. Return a short reply, or ""."""
        if (system, question) not in self._replies:
            messages = [Message("system", system)]
            for asked, answer in examples.items():
                messages += Message("user", asked), Message("assistant", f'"{answer}"')
            messages.append(Message("user", question))
            request = Request(messages, (), MAX_CHOICE_TOKENS, False, False, choices=choices)
            request = request if choices else replace(request, stops=['" '])  # It would explain.
            try:
                self._replies[system, question] = self.send(request, shown=None).text
            except ServiceError:  # The request for the answer will say what is wrong.
                return ""
        return self._replies[system, question]

    def _record(self, reply: Reply, seconds: float) -> None:
        self.log.add(Replied(reply))
        self.budget.spend(reply.usage.completion_tokens or count_tokens(reply.text), seconds)

    def _when_there_is_room(self, request: Request, shown: str | None) -> Reply:
        """While the server's queue is full, wait, for at most `timeout`."""
        waited, pause = 0.0, QUEUE_PAUSE_SECONDS
        while True:
            self.log.add(Running(f"{self.provider.model.rpartition('/')[2]} is loading or reading"))
            try:
                return self._stream(request, shown)
            except QueueFullError as error:
                if waited >= self.provider.settings.timeout:
                    cause = f"The server has been full for {duration(waited)}. {error.message}"
                    raise ServiceError(cause, error.hint) from error
            if shown == "":
                self.log.add(Retraction())
            if not waited:
                self.log.add(Notice("The server is busy. Waiting for a turn."))
            sleep(seconds := pause * random.uniform(0.5, 1.5))  # Those who wait must not collide.
            waited, pause = waited + seconds, min(pause * 1.5, MAX_QUEUE_PAUSE_SECONDS)

    def _stream(self, request: Request, shown: str | None) -> Reply:
        # A reply that goes on from a prefill has no reasoning or calls to take out.
        stream = (bounded_stream if request.prefill else clean_stream)(self.provider, request)
        start = [Revised(shown)] if shown else []  # Until the model writes, it is shown as reading.
        with closing(Pieces(stream)) as pieces:
            for piece in pieces:
                if shown is not None:
                    self.log.add(*start, piece)
                    start = []
        return pieces.reply
