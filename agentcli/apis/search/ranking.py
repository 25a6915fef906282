"""Ranks entries for a plain question, by its words, by its meaning and by how much each is used."""

import math
from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from itertools import islice

from agentcli.apis.entry import Entry
from agentcli.apis.search.index import SearchIndex
from agentcli.apis.search.meaning import Meaning
from agentcli.apis.search.words import question_words, stems_with_synonyms

FIELD_WEIGHTS = {
    "leaf": 3.0,
    "fragment": 1.0,
    "context": 1.0,
    "summary": 1.5,
    "parameters": 0.4,
    "body": 0.3,
}
SYNONYM_WEIGHT = 0.8
SATURATION = 1.2
NAMED_PACKAGE_WEIGHT = 6.0
TYPICAL_LENGTH = 400
RERANKED = 100
# What each adds to the score by words, which is 1 for the best entry.
MEANING_WEIGHT = 1.5
FAME_WEIGHT = 0.1
PRIOR_WEIGHT = 0.15  # Only beside meaning, which knows nothing of how much a name is used.
Key = tuple[SearchIndex, int]


@dataclass(frozen=True)
class Query:
    """What to search for. Entries of the `favoured` indexes count for more."""

    text: str
    favoured: Collection[SearchIndex] = ()


def search(indexes: Sequence[SearchIndex], query: Query, meaning: Meaning) -> Iterator[Entry]:
    """Yield the entries whose names end in the query, then those that share a word, best first."""
    named = [found for index in indexes for found in index.named(query.text)]
    yield from (entry for _, entry in sorted(named, key=lambda found: -found[0]))
    scores = _scores_by_words(indexes, query)
    keys = iter(sorted(scores, key=scores.__getitem__, reverse=True))
    best = {key: scores[key] for key in islice(keys, RERANKED)}
    yield from _reranked(best, query, meaning)
    yield from (index.entry(row) for index, row in keys)


def _scores_by_words(indexes: Sequence[SearchIndex], query: Query) -> dict[Key, float]:
    """Score by BM25 over the fields, times each entry's weight."""
    total = sum(index.size() for index in indexes)
    scores: dict[Key, float] = defaultdict(float)
    for stems in stems_with_synonyms(question_words(query.text)):
        for key, score in _scores_for_word(indexes, stems, total).items():
            scores[key] += score * (NAMED_PACKAGE_WEIGHT if key[0] in query.favoured else 1)
    return scores


def _reranked(scores: dict[Key, float], query: Query, meaning: Meaning) -> list[Entry]:
    entries = {(index, row): index.entry(row) for index, row in scores}
    similarities = dict(
        zip(entries, meaning.similarities(query.text, list(entries.values())), strict=False)
    )
    highest = max(scores.values(), default=1)

    def score(key: Key) -> float:
        index, row = key
        weight, fame = index.standing(row)
        is_asked_for = index in query.favoured or not query.favoured
        total = scores[key] / highest + FAME_WEIGHT * math.log1p(fame * is_asked_for)
        if similarities:
            total += MEANING_WEIGHT * similarities[key] + PRIOR_WEIGHT * math.log(weight)
        return total

    return [entries[key] for key in sorted(entries, key=score, reverse=True)]


def _scores_for_word(
    indexes: Sequence[SearchIndex], stems: list[str], total: int
) -> dict[Key, float]:
    """Score the entries for one word, by their best match among its stem and its synonyms'."""
    best: dict[Key, float] = defaultdict(float)
    ceiling = math.inf
    for position, stem in enumerate(stems):
        counts: dict[Key, float] = defaultdict(float)
        weights = {}
        for index in indexes:
            for hit in index.occurrences(stem):
                is_body = hit.field == "body"
                times = hit.times / max(hit.length / TYPICAL_LENGTH, 1) if is_body else 1
                counts[index, hit.row] += FIELD_WEIGHTS[hit.field] * times
                weights[index, hit.row] = hit.weight
        rarity = min(math.log(1 + total / (len(counts) + 1)), ceiling)
        ceiling = ceiling if position else rarity  # A synonym never outweighs the word.
        worth = rarity * (SYNONYM_WEIGHT if position else 1)
        for key, count in counts.items():
            best[key] = max(best[key], weights[key] * worth * count / (count + SATURATION))
    return best
