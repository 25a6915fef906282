"""Puts the sources of repairs in order, and makes sure that the tests can be trusted."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

from agentcli.base.errors import AgentError, ServiceError
from agentcli.base.text import listed
from agentcli.check.documents import changed_texts
from agentcli.check.findings import Finding
from agentcli.languages.repairs import Case, Failure, Repair
from agentcli.upgrade.repair.checked import CheckedRepairs
from agentcli.upgrade.repair.guard import Guard
from agentcli.upgrade.repair.search import Proposer, Search
from agentcli.upgrade.repair.steps import State
from agentcli.upgrade.repair.suite import Run, Suite

REPEATS_IF_FAILING = 2  # A flaky test may well fail twice.


class UnsteadyTestsError(AgentError):
    """The tests cannot judge a repair."""


@dataclass(frozen=True)
class Loop:
    suite: Suite
    checked: CheckedRepairs
    open_model: Callable[[], Proposer] | None = None  # It is called only if something is left.

    def mend(
        self, start: State, known: Sequence[Failure] = (), old_warnings: Sequence[Finding] = ()
    ) -> State:
        """Raise `UnsteadyTestsError` if the tests do not end, or differ from run to run.

        The `known` failures are left alone.
        """
        _require_end(start.run)
        if start.run.trial.status != "failed":
            return start
        suite = self.suite
        search = Search(suite, Guard(suite.repairer, suite.command), known, old_warnings)
        state = search.mend(start, self._repairs)
        state = search.mend(state, self._repairs, self._codemods)
        if self.open_model and search.open_failures(state):
            try:
                state = search.mend(state, self._repairs, self.open_model())
            except ServiceError as error:  # What needed no model is not lost.
                suite.sandbox.feedback.notice(f"The model could not be asked. {error}")
        for _ in range(1 if state.run.has_passed else REPEATS_IF_FAILING):
            suite.sandbox.feedback.status("Running the tests again, to see that they are steady")
            _require_same(state.run, suite.run(changed_texts(state.documents, suite.documents)))
        return state

    def _repairs(self, case: Case) -> Iterator[Repair]:
        """Yield those that need no model, the best founded first."""
        checked, repairer, less_sure = self.checked, self.suite.repairer, []
        yield from checked.repairs(case, "safe")
        yield from checked.repairs(case, "unsafe")
        for repair in repairer.advised(case):
            if repair.basis == "library":
                yield repair
            else:
                less_sure.append(repair)
        yield from checked.repairs(case, "copy")
        yield from less_sure
        yield from checked.repairs(case, "guess", "model")
        yield from repairer.guessed(case)

    def _codemods(self, case: Case) -> Iterator[Repair]:
        return self.suite.repairer.codemods(case, self.suite.sandbox)


def _require_end(run: Run) -> None:
    if run.stopped:
        raise UnsteadyTestsError(
            f"The tests were stopped, since {run.stopped}. No file was changed.",
            "Leave out any test that hangs, or raise `test_timeout` or `memory_mb` under [run].",
        )


def _require_same(first: Run, second: Run) -> None:
    _require_end(second)
    names = sorted(filter(None, first.seen.failed ^ second.seen.failed))
    if names or first.trial.status != second.trial.status:
        raise UnsteadyTestsError(
            f"The tests are flaky: {listed(names, 3) or 'the command'} both passed and failed "
            "on the same code. No file was changed.",
            "Mend that, or leave it out of the command.",
        )
