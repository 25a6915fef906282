"""Answers a question from the manuals of some libraries: their APIs, guides and examples."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import islice
from typing import NamedTuple

from agentcli.apis.entry import Entry
from agentcli.apis.manual import Manual, presented
from agentcli.apis.search.meaning import Meaning
from agentcli.apis.search.ranking import Query, Ranking
from agentcli.apis.search.results import adds_something, distinct, repeats_example
from agentcli.apis.search.tasks import results_for_task

MAX_BATCHES = 3


class Question(NamedTuple):
    topic: str
    meant: Sequence[Manual]  # the libraries that it names
    is_task: bool  # It is told in the words of the user's data, so no result is held irrelevant.


def find(
    question: Question, manuals: Sequence[Manual], meaning: Meaning, count: int
) -> list[Entry]:
    """Return the relevant results, ready to be shown."""
    fetched = question.meant or _with_best_api(question.topic, manuals)
    owners = {each.guides.index: each for each in fetched} | {it.api(): it for it in manuals}
    favoured = [index for index, manual in owners.items() if manual in question.meant]
    ranking = Ranking([*owners], Query(question.topic, favoured), meaning)
    if question.is_task:
        return results_for_task(ranking, owners, fetched, count)
    waiting = ((each.entry, owners[each.source]) for each in distinct(ranking.relevant()))
    results: list[Entry] = []
    for _ in range(MAX_BATCHES):
        for entry in presented(list(islice(waiting, count - len(results))), ranking.terms):
            if adds_something(entry, results):
                is_shown = repeats_example(entry, results)
                results.append(replace(entry, example=None) if is_shown else entry)
    return results


def _with_best_api(topic: str, manuals: Sequence[Manual]) -> list[Manual]:
    """The guides of every library would take long to fetch, and crowd out its APIs."""
    owners = {manual.api(): manual for manual in manuals}
    return [owners[it.source] for it in Ranking([*owners], Query(topic), Meaning.off()).best()[:1]]
