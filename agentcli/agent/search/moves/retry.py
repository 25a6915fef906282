"""Shows the model how its code or its edits have failed, and lets it work on."""

from dataclasses import replace

from agentcli.agent import prompts
from agentcli.agent.events import Said
from agentcli.agent.run import Run
from agentcli.agent.search.candidate import Candidate, Level
from agentcli.agent.steps import object_to, take_steps
from agentcli.models.providers.base import Retraction


def after_failure(run: Run, candidate: Candidate) -> Candidate | None:
    # The values of a made-up call may be at fault, so that is told only once.
    is_first = not any(each.is_tried for each in candidate.ancestors)
    failures = candidate.faults_at(Level.FAILURE, *[Level.SUSPICION] * is_first)
    if not failures or run.repairs_in_place:
        return None
    failure, trial = failures[0], candidate.trial
    if candidate.refusal and any(it.message.content == failure.message for it in run.log.of(Said)):
        return None  # It was told so before, and each try writes all the code again.
    if trial and trial.status == "failed" and trial is not run.tests.first_failure:
        run.log.add(trial)
    run.log.add(Retraction())
    # A model that saw an answer which changed nothing would repeat it.
    if not (is_unchanged := failure.message == prompts.FIND_BUG):
        object_to(run, candidate.text, failure.message)
    must_vary = is_unchanged or not is_first
    # To mend an edit, the model may now reason a little before it writes.
    prefill = run.fence if run.strategy.prefill else ""
    if prefill and run.task.may_edit:
        prefill = run.reasoned_opening()
    reply = take_steps(run, prefill, must_vary)
    return replace(candidate.revised(""), repairs=()).from_reply(reply)
