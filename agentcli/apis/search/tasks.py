"""Chooses the results for a task. It has several steps, so no one example is likely to do.

A name is wanted as far as the best matches are about it or call it. Each result is the one that
adds the most of what is wanted.
"""

import math
import re
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import islice

from agentcli.apis.entry import Entry, Example
from agentcli.apis.manual import Manual, presented
from agentcli.apis.search.index import SearchIndex
from agentcli.apis.search.ranking import Ranking
from agentcli.apis.search.results import adds_something, distinct
from agentcli.apis.search.terms import Terms

CANDIDATES = 15
SPARES = 3  # An example may fail when it is run.
OWN_NAME_WEIGHT = 3  # of an API's name, beside the calls in its example
# These are shares of the best match's score.
HALVING = 0.2  # A match that is worse by this much has half the say.
FIRST_STEPS_SCORE = 0.9
LINE_COST = 0.02
UNPROVED_COST = 0.3
NO_EXAMPLE_COST = 0.6


@dataclass(frozen=True, eq=False)
class _Candidate:
    entry: Entry
    manual: Manual
    score: float

    @property
    def calls(self) -> set[str]:
        example = self.entry.example
        return set(re.findall(r"([\w$]+)\(", example.code)) if example else set()

    @property
    def own_name(self) -> set[str]:
        return {self.entry.name.rpartition(".")[2]} if self.entry.kind == "api" else set()

    @property
    def shown_names(self) -> set[str]:
        return self.calls or self.own_name

    @property
    def cost(self) -> float:
        if not (example := self.entry.example):
            return NO_EXAMPLE_COST
        return LINE_COST * example.code.count("\n") + UNPROVED_COST * bool(example.note)


def results_for_task(
    ranking: Ranking, owners: Mapping[SearchIndex, Manual], meant: Sequence[Manual], count: int
) -> list[Entry]:
    """Choose by the drafts first, so that only a few examples need to be run."""
    drafted = [_with_draft(each, ranking.terms) for each in _candidates(ranking, owners, meant)]
    wanted = _wanted_names(drafted)
    likely = list(islice(_most_adding(drafted, wanted), count + SPARES))
    entries = presented([(each.entry, each.manual) for each in likely], ranking.terms)
    ready = [replace(each, entry=entry) for each, entry in zip(likely, entries, strict=True)]
    results: list[Entry] = []
    for candidate in _most_adding(ready, wanted):
        results += [candidate.entry] if adds_something(candidate.entry, results) else []
    return results[:count]


def _candidates(
    ranking: Ranking, owners: Mapping[SearchIndex, Manual], meant: Sequence[Manual]
) -> Iterator[_Candidate]:
    matches = list(islice(distinct(ranking.best()), CANDIDATES))
    for match in matches:
        yield _Candidate(match.entry, owners[match.source], match.score / max(matches[0].score, 1))
    for manual in meant[:2]:
        yield from (
            _Candidate(it, manual, FIRST_STEPS_SCORE) for it in manual.guides.first_steps[:1]
        )


def _with_draft(candidate: _Candidate, terms: Terms) -> _Candidate:
    if not (draft := next(candidate.manual.drafts(candidate.entry, terms), None)):
        return candidate
    code = "\n".join(each.text for each in draft.statements)
    example = Example(code, note=" ".join(draft.unbound))
    return replace(candidate, entry=replace(candidate.entry, example=example))


def _wanted_names(candidates: Sequence[_Candidate]) -> defaultdict[str, float]:
    wanted = defaultdict[str, float](float)
    for candidate in candidates:
        say, calls = 2 ** ((candidate.score - 1) / HALVING), candidate.calls
        for name in calls:
            wanted[name] += say / math.sqrt(len(calls))
        for name in candidate.own_name:
            wanted[name] += say * OWN_NAME_WEIGHT
    return wanted


def _most_adding(
    candidates: Sequence[_Candidate], wanted: defaultdict[str, float]
) -> Iterator[_Candidate]:
    waiting, known = list(candidates), set[str]()

    def worth(candidate: _Candidate) -> float:
        added = math.fsum(wanted[name] for name in candidate.shown_names - known)
        return candidate.score + math.log1p(added) - candidate.cost

    while waiting:
        waiting.remove(best := max(waiting, key=worth))
        known |= best.shown_names
        yield best
