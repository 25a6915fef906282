"""The candidates for one answer. Each is judged as it comes in."""

from dataclasses import replace

from agentcli.agent.run import Run
from agentcli.agent.search.candidate import Candidate
from agentcli.agent.search.judges import check, edits, omissions, trial, types

JUDGES = (check.judge, omissions.judge)
# These wait until no move can mend what the others see.
COSTLY_JUDGES = (edits.judge, trial.judge, types.judge)


class Pool:
    def __init__(self, run: Run) -> None:
        self._run = run
        self._candidates: list[Candidate] = []
        self._revision = 0

    @property
    def best(self) -> Candidate:
        """Of equals, the earliest."""
        return min(self._candidates, key=lambda candidate: candidate.rank)

    @property
    def latest(self) -> Candidate:
        return self._candidates[-1]

    @property
    def is_outdated(self) -> bool:
        """Whether the drafts have changed since the last candidate came in."""
        return self._run.revision != self._revision

    def add(self, candidate: Candidate) -> None:
        run = self._run
        if run.strategy.prefill and not run.task.is_closed_book:
            candidate = replace(candidate, text=run.retriever.with_needed_imports(candidate.text))
        for judge in JUDGES if run.checker else ():
            candidate = judge(run, candidate)
        self._keep(candidate)

    def try_best(self) -> None:
        index = self._candidates.index(tried := self.best)
        for judge in COSTLY_JUDGES:
            tried = judge(self._run, tried)
        self._candidates[index] = tried = replace(tried, is_tried=True, revision=self._run.revision)
        if self.is_outdated:
            self._keep(tried)

    def _keep(self, candidate: Candidate) -> None:
        if self.is_outdated:  # There is one set of drafts, and earlier answers do not tell of it.
            self._candidates, self._revision = [], self._run.revision
        self._candidates.append(candidate)
