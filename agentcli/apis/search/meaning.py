"""Compares a question with entries by meaning, if the user has the embedding model."""

from collections.abc import Sequence

from msgspec import Struct

from agentcli.apis.entry import Entry
from agentcli.base.errors import UsageError

MAX_SUMMARY_LENGTH = 200


class Meaning(Struct, frozen=True):
    model: str  # as the setting names it

    def similarities(self, question: str, entries: Sequence[Entry]) -> list[float]:
        """Return each entry's similarity to the question, or nothing if there is no model."""
        from agentcli.sources.documents import models

        if self.model == models.OFF or not entries or not models.is_on_disk(self.model):
            return []
        try:
            embedder = models.load(self.model)
        except UsageError:  # Words alone still rank well. `agent doctor` reports the cause.
            return []
        from agentcli.sources.documents.embedder import similarities

        asked, *vectors = embedder.embed([question, *map(_description, entries)])
        return similarities(asked, vectors)


def _description(entry: Entry) -> str:
    from agentcli.apis.search.words import split_names  # Most commands need no SQLite.

    name = split_names(" ".join(entry.name.split(".")[-2:]))
    return f"{name}: {entry.summary[:MAX_SUMMARY_LENGTH]}"
