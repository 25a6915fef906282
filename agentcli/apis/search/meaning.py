"""Compares a question with texts by meaning, if the user has the embedding model."""

from collections.abc import Sequence

from msgspec import Struct

from agentcli.base.cache import Cache
from agentcli.base.errors import UsageError


class Meaning(Struct, frozen=True):
    model: str  # as the setting names it

    @classmethod
    def off(cls) -> "Meaning":
        return cls("off")

    def similarities(self, question: str, texts: Sequence[str]) -> list[float]:
        """Return each text's similarity to the question, or nothing if there is no model."""
        from agentcli.sources.documents import models

        if self.model == models.OFF or not texts or not models.is_on_disk(self.model):
            return []
        cache, key = Cache("similarities-1"), (self.model, question, list(texts))
        if known := cache.load(key, list[float]):  # It saves loading the model.
            return known
        try:
            embedder = models.load(self.model)
        except UsageError:  # Words alone still rank well. `agent doctor` reports the cause.
            return []
        from agentcli.sources.documents.embedder import similarities

        asked, *vectors = embedder.embed([question, *texts])
        cache.store(key, found := similarities(asked, vectors))
        return found
