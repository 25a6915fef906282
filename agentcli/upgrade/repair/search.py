"""Takes the first failure, tries its repairs, keeps one that ends it, and goes on."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import chain, islice

from agentcli.base.text import one_line, plural
from agentcli.check.documents import Document
from agentcli.check.findings import Finding
from agentcli.languages.repairs import Case, Failure, Repair
from agentcli.project.editing.diffs import LineMatcher
from agentcli.upgrade.repair.guard import Guard
from agentcli.upgrade.repair.suite import Run, Suite

MAX_RUNS = 60
MAX_REPAIRS = 12  # from one source, for one failure
MAX_DOUBTED = 2  # other repairs that are tried after a wrong result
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

    def has_written(self, path: str, code: str) -> bool:
        return path in self.after and code in self.after[path] and code not in self.seen[path].text


@dataclass(frozen=True)
class State:
    documents: Mapping[str, Document]  # with the steps made
    run: Run
    steps: Sequence[Step] = ()
    unproven: Mapping[object, Repair] = field(default_factory=dict)  # by the cause that each ends

    def blames(self, step: Step) -> list[Failure]:
        """Return the failures in code that a step has written."""
        failing = ((each, _code_of(each, self.documents)) for each in self.run.uncaught)
        return [each for each, code in failing if step.has_written(each.key[2], code)]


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
            return chain.from_iterable(islice(each(case), MAX_REPAIRS) for each in proposers)

        return replace(self._mend(state, propose, frozenset()), unproven=self.unproven)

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
                has_gained = _has_freed(state, after, end)
                is_shown = step.repair.basis == "library" and not failure.is_caught
                is_blamed = bool(end.blames(step))
                is_doubted = may_doubt and len(kept) < MAX_DOUBTED and _has_wrong_result(step, end)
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
                    is_better = _has_ended(after) and not _has_invented(after)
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


def _code_of(failure: Failure, documents: Mapping[str, Document]) -> str:
    """Return the expression that has failed, or else its line."""
    if not failure.places:
        return ""
    path, (line, start, end_line, end) = failure.places[0]
    lines = [each.encode(errors="replace") for each in documents[path].lines[line - 1 : end_line]]
    if end and lines:
        lines[-1] = lines[-1][:end]
    return b"\n".join(lines)[start:].decode(errors="replace")


def _has_ended(state: State) -> bool:
    """Return whether the last step's error is no longer raised where its code has gone."""
    step = state.steps[-1]
    *cause, path, line = step.failure.key
    lines = range(line, line + 1)
    if path in step.after:
        matcher = LineMatcher(step.before[path].split("\n"), step.after[path].split("\n"))
        for verb, first, last, start, stop in matcher.get_opcodes():
            if first < line <= last:
                moved = line + start - first
                lines = range(moved, moved + 1) if verb == "equal" else range(start + 1, stop + 1)
    old = _code_of(step.failure, step.seen)
    alike = (it for it in state.run.seen.failures if it.key[:3] == (*cause, path))
    codes = (_code_of(it, state.documents) for it in alike if it.key[3] in lines)
    return not any(code == old or step.has_written(path, code) for code in codes)


def _has_invented(state: State) -> bool:
    """Return whether a name that the last step has written is itself not there."""
    step = state.steps[-1]
    for failure in (each for each in state.blames(step) if each.missing):
        code = _code_of(failure, state.documents)
        names = re.findall(rf"\w*\.{re.escape(failure.missing)}\b", code)
        if names and names[-1] not in step.before[failure.key[2]]:
            return True
    return False


def _has_wrong_result(step: Step, end: State) -> bool:
    """Return whether a test that the step has let go on now fails in an assertion."""
    wrong = (each for each in end.run.uncaught if each.name == "AssertionError")
    return not step.repair.is_exact and any({*it.tests} & {*step.failure.tests} for it in wrong)


def _has_freed(state: State, after: State, end: State) -> bool:
    """Return whether more tests pass in the end, and the step to `after` has a share in that."""
    if tests := set(after.steps[-1].failure.tests) - {""}:
        return end.run.passes > state.run.passes and not tests <= end.run.seen.failed
    # The runner does not say which tests the failure has ended.
    before, now = state.run.tally, after.run.tally
    return bool(before and now and now.passed > before.passed and now.failed < before.failed)
