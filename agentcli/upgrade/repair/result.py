"""What the loop has mended, and what it has left and why."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby

from msgspec.structs import replace

from agentcli.base.text import one_line
from agentcli.check.findings import Finding
from agentcli.check.spans import Span
from agentcli.languages.repairs import Case
from agentcli.project.editing.diffs import Alignment
from agentcli.project.editing.saved import FileEdit
from agentcli.upgrade.repair.guard import Guard
from agentcli.upgrade.repair.loop import Loop
from agentcli.upgrade.repair.steps import State, Step
from agentcli.upgrade.repair.suite import Run, Suite

MAX_EXPLAINED = 10  # failures


@dataclass(frozen=True)
class Change:
    """One cause, with its own part of the diff."""

    step: Step
    edits: Sequence[FileEdit]


@dataclass(frozen=True)
class Result:
    first: Run
    last: Run  # with the edits made
    runs: int
    changes: Sequence[Change]
    edits: Sequence[FileEdit]
    left: Sequence[Finding]  # The `help` of each says why.

    @classmethod
    def of(cls, loop: Loop, first: Run, end: State) -> "Result":
        suite = loop.suite
        by_cause = groupby(end.steps, key=lambda step: step.repair.summary)
        changes = [_change(list(steps), suite) for _, steps in by_cause]
        texts = {name: end.documents[name].text for step in end.steps for name in step.after}
        failures = list(_failures(loop, end))
        others = {(it.path, it.line): it for it in (*_passed_over(end), *_found(texts, loop, end))}
        failing = {(each.path, each.line) for each in failures}
        left = [*failures, *(others[place] for place in others if place not in failing)]
        return cls(first, end.run, suite.runs, changes, suite.edits(texts), left)

    @property
    def has_model_edits(self) -> bool:
        return any(change.step.repair.basis == "model" for change in self.changes)


def _change(steps: Sequence[Step], suite: Suite) -> Change:
    before, after = steps[0].seen, {name: it for step in steps for name, it in step.after.items()}
    files = ((suite.rewritable.files[name].edited(before[name].text).after, name) for name in after)
    return Change(steps[0], [file.edited(after[name]) for file, name in files])


def _failures(loop: Loop, end: State) -> Iterator[Finding]:
    guard = Guard(loop.suite.repairer, loop.suite.command)
    for number, failure in enumerate(end.run.uncaught):
        case = Case(failure, end.run.seen.failures, end.documents, guard.assertions)
        yield replace(failure.finding, help=_why(case, loop, end) if number < MAX_EXPLAINED else "")


def _why(case: Case, loop: Loop, end: State) -> str:
    failure = case.failure
    found = loop.checked.at(case)
    notes = [*(each.advice for each in found), *loop.suite.repairer.advice(case).notes][:1]
    if failure.name == "AssertionError":
        reason = "A result has changed, and an assertion is never bent to fit."
    elif not failure.places:
        reason = "No line of the project leads to it, so a library itself may need upgrading."
    elif case.is_asserted(case.documents[failure.places[0].path], failure.places[0].span):
        reason = "It lies in an assertion, and those are never changed here."
        reason += " `agent check --fix` has a fix." * any(each.fix for each in found)
    elif guess := end.unproven.get(failure.key[:3]):
        reason = f"A guess was tried and dropped, since no more tests passed: {guess.summary}"
    elif needed := next((each.fix.needs for each in found if each.fix and each.fix.needs), ""):
        reason = f"Install {needed}, and run this again."
    elif failure.name == "ModuleNotFoundError" and not ("." in failure.missing or notes):
        reason = "If that is a package, install it."
    else:
        reason = "No change was found that mends it."
    return " ".join([reason, *notes])


def _found(names: Iterable[str], loop: Loop, end: State) -> Iterator[Finding]:
    """Yield the errors that the check still finds in the changed files."""
    findings = (each for name in names for each in loop.checked.findings_in(end.documents[name]))
    for finding in (
        each for each in findings if each.severity == "error" and each.kind != "undefined-name"
    ):
        yield replace(finding, help="No test fails here. `agent check` reads the other files too.")


def _passed_over(end: State) -> Iterator[Finding]:
    """Yield the places that may need a change too, unless their lines have changed since."""
    for step in end.steps:
        for path, span in step.repair.passed_over:
            now = end.documents[path].lines
            then = step.seen[path].lines
            if (line := Alignment(then, now).place(span.line - 1, span.line)) is not None:
                message = f"The same cause may break this: {one_line(str(step.failure), 200)}"
                place = Span(line + 1, 0, line + 1, 0)
                why = "No test fails here, and nothing else shows which change fits."
                yield Finding(path, place, "", "test-failure", "warning", message, help=why)
