"""Asks for another whole answer. More samples alone gain little, so new examples lead."""

from dataclasses import replace

from agentcli.agent.events import Running
from agentcli.agent.run import Run
from agentcli.agent.search.candidate import Candidate, Level
from agentcli.agent.search.moves.hint import hide_wrong_lines
from agentcli.base.markdown import main_code
from agentcli.languages.common.signatures import defined_on_top

MAX_TOGETHER = 3  # Two rounds then give about as many samples as are allowed.


def with_other_examples(run: Run, candidate: Candidate) -> Candidate | None:
    """The faulty code tells what the model was looking for, and in English."""
    if not (run.repairs_in_place and _can_be_bettered(run, candidate)):
        return None
    # After a mere crash, a new answer tends to run and be wrong, so it is seldom worth its time.
    has_error = any(fault.level <= Level.ERROR for fault in candidate.faults)
    if not (has_error or run.context.settings.agent.effort == "thorough"):
        return None
    is_only_doubted = all(fault.level == Level.DOUBT for fault in candidate.faults)
    if is_only_doubted and (candidate.has_run or not candidate.is_tried):  # A run may settle it.
        return None
    run.log.add(Running("Trying another answer, with other examples"))
    drafts = [candidate, *candidate.ancestors]
    wrong = [finding for draft in drafts for finding in draft.wrong_uses]
    members = [draft.crash.missing for draft in drafts if draft.crash and draft.crash.missing]
    old, new = run.retriever.docs, run.retriever.docs_after(drafts[-1].text, wrong, members)
    run.prompt.question = run.prompt.question.replace(old.text, new.text, bool(old.text))
    hide_wrong_lines(run, candidate)
    return _sample(run, candidate, must_vary=new.text == old.text)


def anew(run: Run, candidate: Candidate) -> Candidate | None:
    if not _can_be_bettered(run, candidate):
        return None
    run.log.add(Running("Trying another answer"))
    count = min(run.model.provider.profile.slots, run.model.budget.requests, MAX_TOGETHER)
    if count > 1 and not run.spare_samples:
        first = candidate.first.text
        run.spare_samples = run.writer.samples(_opening(run, first), first, count)
        if not run.spare_samples:
            return None
    if run.spare_samples:
        return _as_sample(candidate, run.spare_samples.pop(0))
    return _sample(run, candidate, must_vary=True)


def _can_be_bettered(run: Run, candidate: Candidate) -> bool:
    """There is one set of drafts, so edits can have no rivals."""
    return not run.task.may_edit and any(it.level != Level.UNCHECKED for it in candidate.faults)


def _sample(run: Run, candidate: Candidate, must_vary: bool) -> Candidate | None:
    first = candidate.first.text
    text = run.writer.rewrite(_opening(run, first), like=first, must_vary=must_vary)
    return _as_sample(candidate, text) if text else None


def _opening(run: Run, first: str) -> str:
    name = next(iter([*run.task.pasted, *reversed(defined_on_top(main_code(first)))]), "")
    return run.opening(name) if run.strategy.prefill else run.fence * run.task.wants_function


def _as_sample(candidate: Candidate, text: str) -> Candidate:
    return replace(candidate.revised(text), repairs=())
