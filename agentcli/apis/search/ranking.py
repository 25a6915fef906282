"""Ranks entries for a plain question: BM25 over fields, times how much each API is used."""

import math
from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence

from agentcli.apis.entry import Entry
from agentcli.apis.search.index import SearchIndex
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
NAMED_PACKAGE_WEIGHT = 1.5
TYPICAL_LENGTH = 400
Key = tuple[SearchIndex, int]


def search(
    indexes: Sequence[SearchIndex], query: str, favoured: Collection[SearchIndex] = ()
) -> Iterator[Entry]:
    """Yield the entries whose names end in the query, then those that share a word, best first."""
    named = [found for index in indexes for found in index.named(query)]
    yield from (entry for _, entry in sorted(named, key=lambda found: -found[0]))
    total = sum(index.size() for index in indexes)
    scores: dict[Key, float] = defaultdict(float)
    for stems in stems_with_synonyms(question_words(query)):
        for key, score in _scores_for_word(indexes, stems, total).items():
            scores[key] += score * (NAMED_PACKAGE_WEIGHT if key[0] in favoured else 1)
    for index, row in sorted(scores, key=scores.__getitem__, reverse=True):
        yield index.entry(row)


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
