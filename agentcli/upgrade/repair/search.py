"""Takes the first failure, tries its repairs, keeps one that ends it, and goes on."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import chain, islice

from agentcli.base.text import one_line, plural
from agentcli.check.documents import Document
from agentcli.check.findings import Finding
from agentcli.languages.repairs import Case, Failure, Repair
from agentcli.project.editing.diffs import LineMatcher, changed_ranges
from agentcli.upgrade.repair.guard import Guard
from agentcli.upgrade.repair.suite import Run, Suite

MAX_RUNS = 60
MAX_REPAIRS = 12  # from one source, for one failure
MAX_CAUSES = 40  # that are looked into
Proposer = Callable[[Case], Iterable[Repair]]


@dataclass(frozen=True)
class Step:
    """A repair that is kept, with the failure that it has ended."""

    failure: Failure
    repair: Repair
    seen: Mapping[str, Document]  # all documents, as the repair has seen them
    after: Mapping[str, str]  # the texts that it has changed

    @property
    def before(self) -> dict[str, str]:
        return {name: self.seen[name].text for name in self.after}

    @cached_property
    def written(self) -> set[tuple[str, str]]:
        """The lines that it has written, each with its document."""
        found = set()
        for name, text in self.after.items():
            lines = text.split("\n")
            for *_, start, stop in changed_ranges(self.before[name].split("\n"), lines):
                found |= {(name, line) for line in lines[start:stop]}
        return found


@dataclass(frozen=True)
class State:
    documents: Mapping[str, Document]  # with the steps made
    run: Run
    steps: Sequence[Step] = ()

    def line_of(self, failure: Failure) -> tuple[str, str]:
        path, line = failure.key[2:]
        return path, "".join(self.documents[path].lines[line - 1 : line] if path else ())


@dataclass(eq=False)
class Search:
    suite: Suite
    guard: Guard
    known: Sequence[Failure] = ()  # They are left alone.
    old_warnings: Sequence[Finding] = ()
    _runs: dict[object, Run] = field(default_factory=dict)
    _barren: set[object] = field(default_factory=set)  # failures that have no repair at all

    def mend(self, state: State, *proposers: Proposer) -> State:
        """Return the best state that is found."""
        self._barren.clear()

        def propose(case: Case) -> Iterator[Repair]:
            return chain.from_iterable(islice(each(case), MAX_REPAIRS) for each in proposers)

        return self._mend(state, propose, frozenset())

    def open_failures(self, state: State) -> list[Failure]:
        known = {failure.key[:3] for failure in self.known}
        return [failure for failure in state.run.seen.failures if failure.key[:3] not in known]

    def run(self, documents: Mapping[str, Document]) -> Run:
        texts = self.texts_of(documents)
        if (key := frozenset(texts.items())) not in self._runs:
            self._runs[key] = self.suite.run(texts)
        return self._runs[key]

    def texts_of(self, documents: Mapping[str, Document]) -> dict[str, str]:
        saved = self.suite.documents
        return {name: it.text for name, it in documents.items() if it.text != saved[name].text}

    def case_of(self, failure: Failure, state: State) -> Case:
        seen = state.run.seen
        warnings = [*seen.warnings, *self.old_warnings]
        return Case(failure, seen.failures, state.documents, self.guard.assertions, warnings)

    def _mend(self, state: State, propose: Proposer, given_up: frozenset[object]) -> State:
        """One failure often hides the next, so a repair is judged by where it leads."""
        for failure in self.open_failures(state):
            cause = failure.key[:3]
            if cause in given_up or cause in self._barren or len(self._barren) >= MAX_CAUSES:
                continue
            kept: list[State] = []
            for after in self._attempts(state, failure, propose):
                end, step = self._mend(after, propose, given_up), after.steps[-1]
                has_gained = end.run.passes > state.run.passes and _has_freed(step, end)
                is_blamed = any(end.line_of(each) in step.written for each in end.run.uncaught)
                is_shown = step.repair.basis == "library" and not failure.is_caught
                if end.run.has_passed or (not is_blamed and (has_gained or is_shown)):
                    return end
                kept += [end] if has_gained else []
            if kept:
                return max(kept, key=lambda each: each.run.passes)
            given_up |= {cause}
        return state

    def _attempts(self, state: State, failure: Failure, propose: Proposer) -> Iterator[State]:
        """Yield the state after each repair that ends the failure and fails no other test."""
        suite, tried = self.suite, set[object]()
        feedback = suite.sandbox.feedback
        feedback.status(f"Looking into {one_line(str(failure), 70)}")
        for repair in propose(self.case_of(failure, state)) if suite.runs < MAX_RUNS else ():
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
                    is_better = _has_ended(after.steps[-1], after.run) and not _has_invented(after)
                    yield from [after] if is_better else []
                    break
            if suite.runs >= MAX_RUNS:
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


def _has_ended(step: Step, run: Run) -> bool:
    """Return whether the same error is no longer raised where its line has gone."""
    *cause, path, line = step.failure.key
    lines = range(line, line + 1)
    if path in step.after:
        matcher = LineMatcher(step.before[path].split("\n"), step.after[path].split("\n"))
        for verb, first, last, start, stop in matcher.get_opcodes():
            if first < line <= last:
                moved = line + start - first
                lines = range(moved, moved + 1) if verb == "equal" else range(start + 1, stop + 1)
    keys = (failure.key for failure in run.seen.failures)
    return not any(key[:3] == (*cause, path) and key[3] in lines for key in keys)


def _has_invented(state: State) -> bool:
    """Return whether a name that the last step has written is itself not there."""
    step = state.steps[-1]
    for failure in state.run.uncaught:
        if failure.missing and state.line_of(failure) in step.written:
            path, word = failure.key[2], f".{failure.missing}"
            if step.after[path].count(word) > step.before[path].count(word):
                return True
    return False


def _has_freed(step: Step, end: State) -> bool:
    """Return whether any of the tests that the failure had ended no longer fails."""
    tests = set(step.failure.tests) - {""}
    return not tests or not tests <= end.run.seen.failed
