"""Judges the drafted edits, after making edits of the functions that a candidate has rewritten."""

from dataclasses import replace

from agentcli.agent import prompts
from agentcli.agent.events import Notice
from agentcli.agent.goal import ask_goal
from agentcli.agent.run import Run
from agentcli.agent.search.candidate import Candidate, Fault, Level
from agentcli.agent.strategy import REWRITE
from agentcli.base.errors import UsageError
from agentcli.base.markdown import code_blocks


def judge(run: Run, candidate: Candidate) -> Candidate:
    if not (drafts := run.context.project.drafts):
        return candidate
    from agentcli.agent.work.review import review
    from agentcli.agent.work.rewrites import answer_to_edits

    has_code, has_used_tools = code_blocks(candidate.text), run.revision != candidate.revision
    if has_code and not has_used_tools and _takes_code_as_edit(run, candidate):
        read = "\n".join(it.content for it in run.prompt.messages if it.role != "assistant")
        try:
            if names := answer_to_edits(candidate.text, run.context, run.task, read):
                run.log.add(Notice(f"The edit leaves out the answer's {', '.join(names)}."))
        except UsageError as error:
            run.log.add(Notice(str(error)))
            candidate = replace(candidate, refusal=error.message if run.task.may_edit else "")
            candidate = _objecting(candidate, prompts.FAILED.format(error))
    if drafts.edits:
        return _reviewed(replace(candidate, edit_findings=tuple(review(run.context))))
    if candidate.faults_at(Level.FAILURE):
        return candidate
    if run.task.failing_tests and ask_goal(run.model, run.task) == "change":
        return _objecting(candidate, prompts.FIND_BUG)
    is_first = not any(each.is_tried for each in candidate.ancestors)
    if run.strategy.name == REWRITE.name and has_code and is_first:
        return _objecting(candidate, prompts.UNCHANGED)  # Only once, since the model may be right.
    return candidate


def _takes_code_as_edit(run: Run, candidate: Candidate) -> bool:
    """Without --edit, it is only for the tests to run. A capable model makes its edits by tools."""
    if not run.task.may_edit or run.strategy.name == REWRITE.name:
        return True
    if run.context.drafts.edits:  # Then a failure of the tests has asked for the function.
        return any(each.trial and each.trial.status == "failed" for each in candidate.ancestors)
    may_rewrite = run.context.is_model_small or bool(run.task.failing_tests)
    return may_rewrite and ask_goal(run.model, run.task) == "change"


def _reviewed(candidate: Candidate) -> Candidate:
    """Mere doubts are told once, since the model may be right."""
    found = candidate.edit_findings
    was_told = any(each.edit_findings for each in candidate.ancestors)
    if not (any(each.severity == "error" for each in found) or (found and not was_told)):
        return candidate
    faults = [f"{each.path}:{each.line}: {each.advice} {each.help}" for each in found]
    return _objecting(candidate, prompts.BROKEN_EDITS.format(prompts.first_faults(faults)))


def _objecting(candidate: Candidate, objection: str) -> Candidate:
    return candidate.with_faults(Fault(Level.FAILURE, objection))
