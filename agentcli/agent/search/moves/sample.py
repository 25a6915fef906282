"""Asks for another answer from the start, with some randomness."""

from dataclasses import replace

from agentcli.agent.events import Running
from agentcli.agent.run import Run
from agentcli.agent.search.candidate import Candidate, Level


def anew(run: Run, candidate: Candidate) -> Candidate | None:
    # There is one set of drafts, so edits can have no rivals.
    if run.task.may_edit or all(fault.level == Level.UNCHECKED for fault in candidate.faults):
        return None
    run.log.add(Running("Trying another answer"))
    text = run.writer.rewrite(run.opening, must_vary=True)
    return replace(candidate.revised(text), repairs=()) if text else None


def after_cut(run: Run, candidate: Candidate) -> Candidate | None:
    """Code that ran on without end is of no use, and no hint can mend it."""
    return anew(run, candidate) if candidate.cut and run.strategy.prefill else None
