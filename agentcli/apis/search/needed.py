"""Finds the APIs that a task is likely to need, with short examples of them for a model.

A task is told in the words of the user's data, so its words alone rank badly. How often the
library's own guides call a name says at least as much.
"""

import math
import re
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

from agentcli.apis.entry import Entry
from agentcli.apis.guides.catalogue import CALL
from agentcli.apis.manual import Manual, presented
from agentcli.apis.search.meaning import Meaning
from agentcli.apis.search.ranking import Match, Query, Ranking
from agentcli.apis.search.tasks import results_for_task
from agentcli.apis.search.words import split_names

MOST_CALLED = 40  # They are weighed even if no word matches.
MAX_CALLS = 100
# What each adds to the score by words, which is 1 for the best entry.
CALLS_WEIGHT = 0.25
PRIOR_WEIGHT = 0.7
IN_CODE_BONUS = 2
GUIDE_RESULTS = 2
MAX_RESULTS_SHOWN = 3  # in one example
_METHOD = re.compile(r"^ +def ", re.MULTILINE)


@dataclass(frozen=True)
class TaskSearch:
    topic: str
    manuals: Sequence[Manual]
    meaning: Meaning
    is_usable: Callable[[Entry], bool]

    def apis(self, code: str = "", wrong_names: Sequence[str] = ()) -> list[Entry]:
        """Return the best entry for each name, best first.

        The names that `code` calls come first. A wrong name says what a model has meant.
        """
        words = " ".join([*map(split_names, wrong_names), self.topic])
        in_code, calls = set(CALL.findall(code)), self._calls
        names = [*sorted(in_code), *(name for name, _ in calls.most_common(MOST_CALLED))]
        indexes = [manual.api() for manual in self.manuals]
        matches = Ranking(indexes, Query(words, indexes, names), self.meaning).best()

        def score(match: Match) -> float:
            return (
                match.score + self._usualness(match) + IN_CODE_BONUS * (match.entry.leaf in in_code)
            )

        best: dict[str, Entry] = {}
        for entry in (match.entry for match in sorted(matches, key=score, reverse=True)):
            if not entry.deprecated and self.is_usable(entry):
                best.setdefault(entry.leaf, entry)
        return list(best.values())

    def meant_by(self, wrong_name: str) -> list[Entry]:
        """Return the entries that have the words of an invented name, the fittest first."""
        indexes = [manual.api() for manual in self.manuals]
        ranking = Ranking(indexes, Query(split_names(wrong_name), indexes), Meaning.off())
        matches = [it for it in ranking.best() if it.relevance and not it.entry.deprecated]

        def score(match: Match) -> float:
            fit = self._ranking.terms.share_in(f"{match.entry.name} {match.entry.summary}")
            return match.score + fit + self._usualness(match)

        return [match.entry for match in sorted(matches, key=score, reverse=True)]

    def named(self, name: str) -> Entry | None:
        """Return the entry whose name ends so, or else another with the same last part."""
        owner, _, leaf = name.rpartition(".")
        found = [it for manual in self.manuals for _, it in manual.api().named(leaf)]
        exact = (entry for entry in found if entry.leaf == leaf)
        ending = f".{owner.rpartition('.')[2]}.{leaf}"
        return max(exact, key=lambda entry: entry.name.endswith(ending), default=None)

    def with_examples(self, apis: Sequence[Entry]) -> list[Entry]:
        owners = {manual.guides.package: manual for manual in self.manuals}
        known = [api for api in apis if api.package in owners]
        ready = presented([(api, owners[api.package]) for api in known], self._ranking.terms)
        by_api = dict(zip(known, map(self._shortened, ready), strict=True))
        return [by_api.get(api, api) for api in apis]

    def from_guides(self) -> list[Entry]:
        """Return passages whose examples show several steps together."""
        owners = {manual.guides.index: manual for manual in self.manuals}
        ranking = Ranking([*owners], Query(self.topic, [*owners]), self.meaning)
        found = results_for_task(ranking, owners, self.manuals, GUIDE_RESULTS)
        return [entry for entry in map(self._shortened, found) if entry.example]

    def _usualness(self, match: Match) -> float:
        calls = min(self._calls[match.entry.leaf], MAX_CALLS)
        return CALLS_WEIGHT * math.log1p(calls) + PRIOR_WEIGHT * math.log(match.prior)

    @cached_property
    def _calls(self) -> Counter[str]:
        return sum((manual.guides.calls for manual in self.manuals), Counter())

    @cached_property
    def _ranking(self) -> Ranking:
        return Ranking([it.api() for it in self.manuals], Query(self.topic), Meaning.off())

    def _shortened(self, entry: Entry) -> Entry:
        """Keep the results that bear most on the task. The first line of one shows its shape."""
        # A class with methods extends the library, which a task seldom needs.
        if not entry.example or _METHOD.search(entry.example.code):
            return replace(entry, example=None)
        mark = self.manuals[0].dialect.comment
        code = re.sub(rf"(?m)^({mark} .*)(?:\n{mark}.*)+", r"\1", entry.example.code)
        code = re.sub(rf"(?m)^ +{mark}.*\n", "", code)
        results = re.findall(rf"(?m)^(?![\w$ ]+ = )[\w$].*\S(?:  |\n){mark} .*\n?", code)
        results.sort(key=lambda it: (entry.leaf not in it, -self._ranking.terms.share_in(it)))
        for result in results[MAX_RESULTS_SHOWN:]:
            code = code.replace(f"\n{result}", "\n", 1)
        return replace(entry, example=replace(entry.example, code=code.rstrip()))
