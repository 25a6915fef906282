"""Ranks entries for a plain question, by its words, by its meaning and by how much each is used."""

import math
from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from itertools import product
from typing import NamedTuple

from agentcli.apis.entry import Entry
from agentcli.apis.search.excerpts import rough_excerpt
from agentcli.apis.search.index import Facts, SearchIndex
from agentcli.apis.search.meaning import Meaning
from agentcli.apis.search.terms import Terms
from agentcli.apis.search.words import (
    names_spelt_out,
    question_words,
    split_names,
    stems_with_synonyms,
)

FIELD_WEIGHTS = {
    "leaf": 3.0,
    "fragment": 1.0,
    "context": 1.0,
    "summary": 1.5,
    "parameters": 0.4,
    "body": 0.7,
    "passage": 1.0,  # A guide has no summary.
}
SYNONYM_WEIGHT = 0.8
SATURATION = 1.2
NAMED_PACKAGE_WEIGHT = 6.0
TYPICAL_LENGTH = 1000
RERANKED = 50
FOREMOST = 15
# What each adds to the score by words, which is 1 for the best entry.
MEANING_WEIGHT = 2.0
FAME_WEIGHT = 0.1
CODE_WEIGHT = 0.3  # for a text that shows code, in a library that is asked about
SPELT_WEIGHT = 1.0  # for a name that the question spells out, times its share of the question
PRIOR_WEIGHT = 0.15  # Only beside meaning, which knows nothing of how much a name is used.
# What is enough for relevance: the share of the question's words, or else the similarity plus half
# of that share. Words that the libraries never use tell of another subject, and count against it.
ENOUGH_WORDS, ENOUGH_WITH_MEANING = 0.47, 0.46
UNKNOWN_WORDS_COST = 1 / 3
LEAST_RELEVANCE = 0.6  # for a further result, once one is relevant
Key = tuple[SearchIndex, int]


@dataclass(frozen=True)
class Query:
    """What to search for. Entries of the `favoured` indexes count for more."""

    text: str
    favoured: Collection[SearchIndex] = ()
    names: Sequence[str] = ()  # that are weighed even if no word matches


class Match(NamedTuple):
    entry: Entry
    source: SearchIndex
    score: float
    relevance: float = 1  # From 1 on, it is likely to answer the question.
    prior: float = 1  # how likely it is to be wanted, whatever the question


def search(indexes: Sequence[SearchIndex], query: Query, meaning: Meaning) -> Iterator[Entry]:
    """Yield the entries whose names end in the query, then those that share a word, best first."""
    ranking = Ranking(indexes, query, meaning)
    yield from (match.entry for match in [*ranking.named(), *ranking.best()])
    yield from ranking.rest()


class Ranking:
    def __init__(self, indexes: Sequence[SearchIndex], query: Query, meaning: Meaning) -> None:
        self._indexes = indexes
        self._query = query
        self._meaning = meaning
        self._scores: dict[Key, float] = defaultdict(float)
        total = sum(index.size() for index in indexes)
        words = stems_with_synonyms(question_words(query.text))
        self._unknown_rarity = 0.0
        weighted = [(stems, self._add_word(stems, total)) for stems in words]
        self.terms = Terms(weighted)
        self._unknown_share = self._unknown_rarity / (sum(rarity for _, rarity in weighted) or 1)
        self._keys = sorted(self._scores, key=self._scores.__getitem__, reverse=True)

    def named(self) -> list[Match]:
        """Return the entries whose names end in the query."""
        text = self._query.text
        found = (
            Match(it, index, weight) for index in self._indexes for weight, it in index.named(text)
        )
        return sorted(found, key=lambda match: -match.score)

    def best(self) -> list[Match]:
        query = self._query
        # The meaning may fit where no word does, so the most used names are weighed too.
        likely = query.favoured or self._indexes
        foremost = [(index, row) for index in likely for row in index.foremost(FOREMOST)]
        spelt = names_spelt_out(query.text)
        pairs = product(likely, [*query.names, *spelt])
        named = [(index, row) for index, name in pairs for row, _ in index.rows_named(name)[:2]]
        keys = list(dict.fromkeys([*self._keys[:RERANKED], *foremost[:RERANKED], *named]))
        entries = [index.entry(row) for index, row in keys]
        facts = [index.facts(row) for index, row in keys]
        similarities = self._meaning.similarities(query.text, list(map(self._gist, entries, facts)))
        matches = []
        for position, (index, row) in enumerate(keys):
            weight, fame, *_ = facts[position]
            is_asked_for = index in query.favoured or not query.favoured
            score = self._scores[index, row] / (self._scores[keys[0]] or 1)
            score += FAME_WEIGHT * math.log1p(fame * is_asked_for)
            entry, part = entries[position], facts[position]
            score += CODE_WEIGHT * (index in query.favoured and entry.has_code)
            leaf = entry.name.rpartition(".")[2].lower()
            if entry.kind == "api" and is_asked_for and leaf in spelt:
                score += SPELT_WEIGHT * self.terms.share_in(spelt[leaf])
            text = f"{entry.name} {entry.signature[:1000]} {entry.text[part.start : part.stop]}"
            relevance = (coverage := self.terms.coverage_by(text)) / ENOUGH_WORDS
            if similarities:
                score += MEANING_WEIGHT * similarities[position] + PRIOR_WEIGHT * math.log(weight)
                doubt = UNKNOWN_WORDS_COST * self._unknown_share
                relevance = (similarities[position] + coverage / 2 - doubt) / ENOUGH_WITH_MEANING
            matches.append(Match(entry, index, score, relevance, weight))
        return sorted(matches, key=lambda match: -match.score)

    def rest(self) -> Iterator[Entry]:
        return (index.entry(row) for index, row in self._keys[RERANKED:])

    def relevant(self) -> list[Match]:
        """Return nothing unless some entry is likely to answer the question."""
        matches = [*self.named(), *self.best()]
        is_answered = any(match.relevance >= 1 for match in matches)
        return [match for match in matches if is_answered and match.relevance >= LEAST_RELEVANCE]

    def _gist(self, entry: Entry, facts: Facts) -> str:
        name = " ".join(entry.name.split(".")[-2:]) if entry.kind == "api" else entry.name
        part = entry.text[facts.start : facts.stop]
        return f"{split_names(name)}: {rough_excerpt(part, self.terms)}"

    def _add_word(self, stems: list[str], total: int) -> float:
        """Add BM25 for the best of a stem and its synonyms. Return the word's rarity."""
        best: dict[Key, float] = defaultdict(float)
        ceiling = math.inf
        for position, stem in enumerate(stems):
            counts: dict[Key, float] = defaultdict(float)
            weights = {}
            for index in self._indexes:
                for hit in index.occurrences(stem):
                    is_body = hit.field in ("body", "passage")
                    times = hit.times / max(hit.length / TYPICAL_LENGTH, 1) if is_body else 1
                    counts[index, hit.row] += FIELD_WEIGHTS[hit.field] * times
                    weights[index, hit.row] = hit.weight
            rarity = min(math.log(1 + total / (len(counts) + 1)), ceiling)
            ceiling = ceiling if position else rarity  # A synonym never outweighs the word.
            worth = rarity * (SYNONYM_WEIGHT if position else 1)
            for key, count in counts.items():
                best[key] = max(best[key], weights[key] * worth * count / (count + SATURATION))
        for key, score in best.items():
            self._scores[key] += score * (
                NAMED_PACKAGE_WEIGHT if key[0] in self._query.favoured else 1
            )
        self._unknown_rarity += 0 if best else ceiling
        return ceiling
