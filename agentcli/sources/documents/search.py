"""Finding passages by meaning and by keyword, with the two rankings fused."""

from __future__ import annotations

import heapq
import re
from collections.abc import Iterator
from itertools import islice
from typing import TYPE_CHECKING

from msgspec import Struct

from agentcli.base.errors import UsageError
from agentcli.base.feedback import Feedback
from agentcli.base.messages import Reading, Source
from agentcli.base.text import plural, printable
from agentcli.project.files.access import ProjectFiles
from agentcli.sources.documents import models, store
from agentcli.sources.documents.store import Stamp, Store
from agentcli.sources.documents.words import keywords_of

if TYPE_CHECKING:
    from agentcli.sources.documents.embedder import Embedder

MAX_QUERY_LENGTH = 1000
CANDIDATES = 100
KEYWORD_WEIGHT = 0.05
KEYWORD_WEIGHT_FOR_NAMES = 0.5
RELATED_SIMILARITY = 0.25
SURE_SIMILARITY = 0.5
_NAME = re.compile(r"[A-Za-z][\d_]|[a-z][A-Z]|\w\w\.\w\w|\d{3}|`")
Scores = dict[int, float]  # by the chunk's number


class Passage(Struct, frozen=True):
    """A chunk of a document that a search found, with how well it matches the query."""

    file: str
    location: str  # with its line or page
    heading: str
    text: str
    similarity: float | None  # None if the search was by keyword alone
    coverage: float  # the share of the query's words that it has

    def as_reading(self) -> Reading:
        source = Source(self.heading or self.location, self.location)
        return Reading(source, f"{self.heading}\n{self.text}".lstrip())

    @property
    def is_related(self) -> bool:
        """Whether it matches the query well enough to be a search result."""
        if self.similarity is None:
            return self.coverage > 0
        return self.similarity >= RELATED_SIMILARITY or self.coverage >= 0.5

    @property
    def is_sure(self) -> bool:
        """Whether it matches well enough to give to a model that did not ask for it.

        The bar is high, because a poor passage makes the answer worse.
        """
        if self.similarity is None:
            return self.coverage > 0.6
        return self.similarity + self.coverage / 4 >= SURE_SIMILARITY


class OwnDocuments:
    """Searches the index of the project's documents."""

    def __init__(self, files: ProjectFiles, model: str, feedback: Feedback) -> None:
        self._files = files
        self._model = model
        self._feedback = feedback

    @property
    def has_index(self) -> bool:
        return store.exists(self._files.root)

    def search(self, query: str, count: int) -> list[Passage]:
        """Return up to `count` passages that are related to the query, best first."""
        if not 0 < len(query := printable(query).strip()) <= MAX_QUERY_LENGTH:
            raise UsageError(
                f"A query takes from 1 to {MAX_QUERY_LENGTH:,} characters.",
                "Give a few words or a short question.",
            )
        if not self.has_index:
            raise UsageError("This project has no index.", "Make one: agent index PATH")
        words = keywords_of(query) or query.split()
        with store.opened(store.path_for(self._files.root)) as index:
            embedder = self._embedder(index)
            index.begin_reading()
            by_word = index.matches(words, CANDIDATES)
            by_meaning = nearest(index, embedder.embed([query])[0], by_word) if embedder else {}
            passages = self._passages(index, fused(query, by_word, by_meaning), by_meaning, words)
            return list(islice((passage for passage in passages if passage.is_related), count))

    def _embedder(self, index: Store) -> Embedder | None:
        """Return the model for search by meaning, or None to search by keyword only."""
        if self._model == models.OFF:
            return None
        try:
            embedder = models.load(self._model)
            if index.fingerprint and not embedder.made(index.fingerprint):
                cause = f"The index was made with another model, {index.summary().model}."
                raise UsageError(cause, "`agent index` renews it.")
            if waiting := index.count_unembedded():
                cause = f"The index has {plural(waiting, 'passage')} yet to embed."
                if not index.fingerprint:
                    raise UsageError(cause, "`agent index` does that.")
                self._feedback.notice(f"{cause} `agent index` does that.", once=True)
        except UsageError as error:
            self._feedback.notice(f"Searching by keyword only. {error}", once=True)
            return None
        return embedder

    def _passages(
        self, index: Store, ranked: list[int], by_meaning: Scores, words: list[str]
    ) -> Iterator[Passage]:
        from agentcli.sources.documents.formats.reading import is_paged

        for number in ranked:
            chunk, path, stamp = index.chunk(number)
            file = printable(self._files.name_of(path))
            if not path.is_file():
                continue
            place = f"{file}#page={chunk.place}" if is_paged(path) else f"{file}:{chunk.place}"
            coverage = sum(index.has_word(number, word) for word in words) / len(words)
            passage = Passage(
                file, place, chunk.heading, chunk.text, by_meaning.get(number), coverage
            )
            if passage.is_related and Stamp.of(path) != stamp:
                self._feedback.notice(f"{file} has changed; `agent index` renews it.", once=True)
            yield passage


def nearest(index: Store, query: bytes, also: Scores) -> Scores:
    """Return the similarity to the query of the closest chunks, and of the chunks in `also`."""
    from agentcli.sources.documents.embedder import similarities

    best: list[tuple[float, int]] = []
    wanted: Scores = {}
    for numbers, vectors in index.vectors():
        scores = dict(zip(numbers, similarities(query, vectors), strict=True))
        best = heapq.nlargest(CANDIDATES, [*best, *zip(scores.values(), scores, strict=True)])
        wanted |= {number: scores[number] for number in also if number in scores}
    return {number: score for score, number in best} | wanted


def fused(query: str, by_word: Scores, by_meaning: Scores) -> list[int]:
    """Rank the chunks by a weighted sum of their keyword and meaning scores, best first.

    Scores are added rather than ranks, so that a clear winner of either kind stays on top.
    """
    total = dict.fromkeys([*by_word, *by_meaning], 0.0)
    # Embeddings match codes and identifiers poorly, so keywords count for more there.
    seeks_name = len(keywords_of(query)) <= 2 or _NAME.search(query)
    share = KEYWORD_WEIGHT_FOR_NAMES if seeks_name else KEYWORD_WEIGHT
    for scores, weight in ((by_word, share), (by_meaning, 1 - share)):
        top = max(scores.values(), default=0)
        for number, score in scores.items() if top > 0 else ():
            total[number] += weight * score / top
    return sorted(total, key=total.__getitem__, reverse=True)
