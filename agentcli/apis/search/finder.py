"""Answers a question from the manuals of some libraries: their APIs, guides and examples."""

import math
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import islice
from typing import NamedTuple

from agentcli.apis.entry import Entry
from agentcli.apis.manual import Manual, presented
from agentcli.apis.search.index import SearchIndex
from agentcli.apis.search.meaning import Meaning
from agentcli.apis.search.ranking import Match, Query, Ranking

MAX_BATCHES = 3
FOR_A_MODEL = 3
SPARE_CANDIDATES = 5
# These are shares of the best result's score.
FIRST_STEPS_SCORE = 0.9
NEW_NAME_WORTH = 0.25
LINE_COST = 0.008
UNPROVED_COST = 0.15


class Question(NamedTuple):
    topic: str
    meant: Sequence[Manual]  # the libraries that it names
    is_task: bool  # It is told in the words of the user's data, so no result is held irrelevant.


def find(
    question: Question, manuals: Sequence[Manual], meaning: Meaning, count: int
) -> list[Entry]:
    """Return the relevant results, ready to be shown."""
    fetched = question.meant or _with_best_api(question.topic, manuals)
    with_guides = [each for each in manuals if each in fetched or each.guides.is_at_hand]
    owners = {each.guides.index: each for each in with_guides} | {it.api(): it for it in manuals}
    favoured = [index for index, manual in owners.items() if manual in question.meant]
    ranking = Ranking([*owners], Query(question.topic, favoured), meaning)
    if question.is_task:
        return _for_task(ranking, owners, fetched, count)
    waiting = ((each.entry, owners[each.source]) for each in _distinct(ranking.relevant()))
    results: list[Entry] = []
    for _ in range(MAX_BATCHES):
        for entry in presented(list(islice(waiting, count - len(results))), ranking.terms):
            is_shown = entry.example and entry.example.code in _codes(results)
            if _adds_something(entry, results):
                results.append(replace(entry, example=None) if is_shown else entry)
    return results


def examples_for(
    task: str, apis: Sequence[Entry], manuals: Sequence[Manual], meaning: Meaning
) -> list[Entry]:
    """Return the APIs, and then the results for a task, all ready to be shown."""
    owners = {index: it for it in manuals for index in (it.guides.index, it.api())}
    ranking = Ranking([*owners], Query(task, [*owners]), meaning)
    given = [(api, it) for api in apis for it in manuals if it.guides.package == api.package]
    return [*presented(given, ranking.terms), *_for_task(ranking, owners, manuals, FOR_A_MODEL)]


def _with_best_api(topic: str, manuals: Sequence[Manual]) -> list[Manual]:
    """A project has too many libraries to fetch the guides of all."""
    owners = {manual.api(): manual for manual in manuals}
    return [owners[it.source] for it in Ranking([*owners], Query(topic), Meaning.off()).best()[:1]]


def _for_task(
    ranking: Ranking, owners: Mapping[SearchIndex, Manual], meant: Sequence[Manual], count: int
) -> list[Entry]:
    """A task has several steps, so each result is chosen for the names that its example adds."""
    matches = list(islice(_distinct(ranking.best()), count + SPARE_CANDIDATES))
    found = [(each.entry, owners[each.source]) for each in matches]
    scores = [each.score / max(matches[0].score, 1) for each in matches]
    for manual in meant[:2]:
        found += [(entry, manual) for entry in manual.guides.first_steps[:1]]
    scores += [FIRST_STEPS_SCORE] * (len(found) - len(scores))
    waiting = dict(zip(presented(found, ranking.terms), scores, strict=True))
    results: list[Entry] = []
    while len(results) < count and (
        useful := [it for it in waiting if _adds_something(it, results)]
    ):
        known = set().union(*map(_calls_in, results))
        results.append(max(useful, key=lambda it: waiting[it] + _worth(it, known)))
        del waiting[results[-1]]
    return results


def _calls_in(entry: Entry) -> set[str]:
    return set(re.findall(r"([\w$]+)\(", entry.example.code)) if entry.example else set()


def _worth(entry: Entry, known: set[str]) -> float:
    """An example is worth more for each new name, and for being short and proved."""
    if not (example := entry.example):
        return 0
    cost = LINE_COST * example.code.count("\n") + UNPROVED_COST * bool(example.note)
    return NEW_NAME_WORTH * math.log1p(len(_calls_in(entry) - known)) - cost


def _distinct(matches: Sequence[Match]) -> Iterator[Match]:
    """Skip a name's further declarations, and one object under another path."""
    seen: set[object] = set()
    for match in matches:
        entry = match.entry
        keys = {(entry.name.rpartition(".")[2], entry.text or entry.location)}
        keys |= {(entry.name, "")} if entry.kind == "api" else set()
        if seen.isdisjoint(keys):
            yield match
        seen |= keys


def _adds_something(entry: Entry, earlier: Sequence[Entry]) -> bool:
    """A test is nothing without its example, and a section's further part needs one of its own."""
    if entry.example:
        return entry.kind == "api" or entry.example.code not in _codes(earlier)
    is_mere_lead = (
        entry.kind != "api" and entry.text.count("\n") < 2 and entry.excerpt.endswith(":")
    )
    return not (
        entry.kind == "example" or is_mere_lead or entry.name in (it.name for it in earlier)
    )


def _codes(entries: Sequence[Entry]) -> list[str]:
    return [each.example.code for each in entries if each.example]
