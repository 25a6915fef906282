"""Takes the first failure, tries its repairs, keeps one that ends it, and goes on."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import chain, islice

from agentcli.base.text import one_line, plural
from agentcli.check.documents import Document, changed_texts
from agentcli.check.findings import Finding
from agentcli.languages.repairs import Case, Failure, Repair
from agentcli.upgrade.repair.guard import Guard
from agentcli.upgrade.repair.steps import (
    State,
    Step,
    has_ended,
    has_freed,
    has_invented,
    has_wrong_result,
)
from agentcli.upgrade.repair.suite import Run, Suite

MAX_RUNS = 60
MAX_HANGS = 2  # runs that a limit has ended
MAX_REPAIRS = 12  # from one source, for one failure
MAX_DOUBTED = 2  # other repairs that are tried after a wrong result
MAX_CAUSES = 40  # that are looked into
Proposer = Callable[[Case], Iterable[Repair]]


@dataclass(eq=False)
class Search:
    suite: Suite
    guard: Guard
    known: Sequence[Failure] = ()  # They are left alone.
    old_warnings: Sequence[Finding] = ()
    unproven: dict[object, Repair] = field(default_factory=dict)  # guesses that gained no test
    _runs: dict[object, Run] = field(default_factory=dict)
    _barren: set[object] = field(default_factory=set)  # failures that have no repair at all

    def mend(self, state: State, *proposers: Proposer) -> State:
        """Return the best state that is found."""
        self._barren.clear()

        def propose(case: Case) -> Iterator[Repair]:
            return chain.from_iterable(
                islice(_distinct(each(case)), MAX_REPAIRS) for each in proposers
            )

        return replace(self._mend(state, propose, frozenset()), unproven=self.unproven)

    def open_failures(self, state: State) -> list[Failure]:
        known = {failure.key[:3] for failure in self.known}
        return [failure for failure in state.run.seen.failures if failure.key[:3] not in known]

    def run(self, documents: Mapping[str, Document]) -> Run:
        texts = changed_texts(documents, self.suite.documents)
        if (key := frozenset(texts.items())) not in self._runs:
            run = self._runs[key] = self.suite.run(texts)
            notice = self.suite.sandbox.feedback.notice
            if run.stopped:
                notice(f"With one change, the tests were stopped, since {run.stopped}.", once=True)
            if self._is_spent:
                notice(f"No more changes are tried, after {self.suite.runs} runs.", once=True)
        return self._runs[key]

    @property
    def _is_spent(self) -> bool:
        hangs = sum(bool(run.stopped) for run in self._runs.values())
        return self.suite.runs >= MAX_RUNS or hangs >= MAX_HANGS

    def case_of(self, failure: Failure, state: State) -> Case:
        seen = state.run.seen
        warnings = [*seen.warnings, *self.old_warnings]
        return Case(failure, seen.failures, state.documents, self.guard.assertions, warnings)

    def _mend(
        self, state: State, propose: Proposer, given_up: frozenset[object], may_doubt: bool = True
    ) -> State:
        """One failure often hides the next, so a repair is judged by where it leads.

        A wrong result may come from any step. With `may_doubt`, each is replaced in turn.
        """
        for failure in self.open_failures(state):
            cause = failure.key[:3]
            if cause in given_up or cause in self._barren or len(self._barren) >= MAX_CAUSES:
                continue
            kept: list[State] = []
            for after in self._attempts(state, failure, propose):
                end = self._mend(after, propose, given_up, may_doubt and not kept)
                step = after.steps[-1]
                has_gained = has_freed(state, after, end)
                is_shown = step.repair.basis == "library" and not failure.is_caught
                is_blamed = bool(end.blames(step))
                is_doubted = may_doubt and len(kept) < MAX_DOUBTED and has_wrong_result(step, end)
                if end.run.has_passed:
                    return end
                if has_gained or (is_shown and not is_blamed):
                    kept.append(end)
                    if not (is_blamed or is_doubted):
                        break
                elif not is_blamed:
                    self.unproven.setdefault(cause, step.repair)
            if kept:
                return max(kept, key=lambda each: each.run.passes)
            given_up |= {cause}
        return state

    def _attempts(self, state: State, failure: Failure, propose: Proposer) -> Iterator[State]:
        """Yield the state after each repair that ends the failure and fails no other test."""
        suite, tried = self.suite, set[object]()
        feedback = suite.sandbox.feedback
        feedback.status(f"Looking into {one_line(str(failure), 70)}")
        for repair in propose(self.case_of(failure, state)) if not self._is_spent else ():
            for texts in (repair.texts, repair.narrow):
                texts = self._writable(texts, state)
                key = frozenset(texts.items())
                if not texts or not self.guard.allows(repair, texts, state.documents):
                    continue
                if key in tried:
                    break
                tried.add(key)
                passing = f"{plural(state.run.passes, 'test')} passing"
                feedback.status(f"Run {suite.runs + 1}, {passing}: {one_line(repair.summary, 60)}")
                after = self._after(state, failure, repair, texts)
                if not after.run.harms(state.run):
                    is_better = has_ended(after) and not has_invented(after)
                    yield from [after] if is_better else []
                    break
            if self._is_spent:
                return
        self._barren |= set() if tried else {failure.key[:3]}

    def _writable(self, texts: Mapping[str, str], state: State) -> dict[str, str]:
        allows, saved = self.suite.rewritable.allows_or_says_why, self.suite.documents
        return {
            name: text
            for name, text in texts.items()
            if text != state.documents[name].text
            if allows(saved[name]) and allows(replace(saved[name], text=text))
        }

    def _after(
        self, state: State, failure: Failure, repair: Repair, texts: Mapping[str, str]
    ) -> State:
        old = state.documents
        documents = {**old, **{name: replace(old[name], text=it) for name, it in texts.items()}}
        step = Step(failure, repair, old, texts)
        return State(documents, self.run(documents), [*state.steps, step])


def _distinct(repairs: Iterable[Repair]) -> Iterator[Repair]:
    """Several notes may advise the same."""
    seen = set()
    for repair in repairs:
        if (key := frozenset(repair.texts.items())) not in seen:
            seen.add(key)
            yield repair
