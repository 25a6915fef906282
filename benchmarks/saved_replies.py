"""Keeps a model's replies on disk, so that rows which share a request pay for it once."""

import time
from dataclasses import dataclass

from agentcli.base.cache import Cache
from agentcli.models.providers.base import Reply, Text


@dataclass
class Saved:
    reply: Reply
    seconds: float


class SavingProvider:
    """Wraps a provider. `seconds_saved` is the time that the replies from disk once took."""

    def __init__(self, provider):
        self.seconds_saved = 0.0
        self._provider = provider
        self._cache = Cache("benchmark-replies-1")
        self._sent = []

    def __getattr__(self, name):
        return getattr(self._provider, name)

    def stream(self, request):
        # The same request may be made again for another sample.
        key = self.model, self.settings.temperature, request, self._sent.count(request)
        self._sent.append(request)
        if saved := self._cache.load(key, Saved):
            self.seconds_saved += saved.seconds
            yield Text(saved.reply.text)
            return saved.reply
        started = time.monotonic()
        reply = yield from self._provider.stream(request)
        self._cache.store(key, Saved(reply, time.monotonic() - started))
        return reply
