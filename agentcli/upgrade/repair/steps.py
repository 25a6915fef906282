"""The repairs that are made so far, and what the runs of the tests say of each."""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from agentcli.check.documents import Document
from agentcli.languages.repairs import Failure, Repair
from agentcli.project.editing.diffs import LineMatcher
from agentcli.upgrade.repair.suite import Run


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


def _code_of(failure: Failure, documents: Mapping[str, Document]) -> str:
    """Return the expression that has failed, or else its line."""
    if not failure.places:
        return ""
    path, (line, start, end_line, end) = failure.places[0]
    lines = [each.encode(errors="replace") for each in documents[path].lines[line - 1 : end_line]]
    if end and lines:
        lines[-1] = lines[-1][:end]
    return b"\n".join(lines)[start:].decode(errors="replace")


def has_ended(state: State) -> bool:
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


def has_invented(state: State) -> bool:
    """Return whether a name that the last step has written is itself not there."""
    step = state.steps[-1]
    for failure in (each for each in state.blames(step) if each.missing):
        code = _code_of(failure, state.documents)
        names = re.findall(rf"\w*\.{re.escape(failure.missing)}\b", code)
        if names and names[-1] not in step.before[failure.key[2]]:
            return True
    return False


def has_wrong_result(step: Step, end: State) -> bool:
    """Return whether a test that the step has let go on now fails in an assertion."""
    wrong = (each for each in end.run.uncaught if each.name == "AssertionError")
    return not step.repair.is_exact and any({*it.tests} & {*step.failure.tests} for it in wrong)


def has_freed(state: State, after: State, end: State) -> bool:
    """Return whether more tests pass in the end, and the step to `after` has a share in that."""
    if tests := set(after.steps[-1].failure.tests) - {""}:
        return end.run.passes > state.run.passes and not tests <= end.run.seen.failed
    # The runner does not say which tests the failure has ended.
    before, now = state.run.tally, after.run.tally
    return bool(before and now and now.passed > before.passed and now.failed < before.failed)
