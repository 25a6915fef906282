"""Runs the user's tests on a candidate, or else its own code, in a sandbox."""

from dataclasses import replace
from itertools import islice

from agentcli.agent import prompts
from agentcli.agent.events import Notice
from agentcli.agent.prefill import is_closed
from agentcli.agent.run import Run
from agentcli.agent.search.candidate import Candidate, Fault, Level
from agentcli.agent.work.tests import shortened
from agentcli.base.errors import DeclinedError, UsageError
from agentcli.base.markdown import has_program
from agentcli.languages.protocol import Runtime
from agentcli.languages.trial import Trial

_LEVELS = {"failed": Level.FAILURE, "raised": Level.SUSPICION}


def judge(run: Run, candidate: Candidate) -> Candidate:
    trial = (_on_project if run.context.sandbox else _without_project)(run, candidate)
    tried = replace(candidate, trial=trial)
    if candidate.faults_at(Level.FAILURE):
        return tried
    if trial and trial.status in _LEVELS:
        notes = (*trial.crash.signatures, *trial.crash.values) if trial.crash else ()
        told = "\n".join([shortened(trial.output, run.context), *notes, *_call_of(trial)])
        has_tools = trial.command and run.task.may_edit and not run.context.is_model_small
        objection = (prompts.TESTS_FAIL if has_tools else prompts.FAILED).format(told)
        return tried.with_faults(Fault(_LEVELS[trial.status], objection))
    # Code that no longer gets as far as a failure has not mended it.
    has_loaded = trial and trial.status == "loaded" and not trial.example
    is_shown = tried.has_run or has_loaded or run.revision or not candidate.parent
    earlier = (it for each in candidate.ancestors for it in each.faults_at(*_LEVELS.values()))
    lasting = (it for it in earlier if it.message != prompts.UNCHANGED)
    return tried if is_shown else tried.with_faults(*islice(lasting, 1))


def _call_of(trial: Trial) -> list[str]:
    return [f"It was called as:\n{trial.example}"] if trial.example else []


def _without_project(run: Run, candidate: Candidate) -> Trial | None:
    """Nobody has asked for this trial, so what stands in its way is no error."""
    task, is_wanted = run.task, run.context.settings.run.trial
    if not (is_wanted and task.verify and has_program(candidate.text)):
        return None
    is_unfinished = candidate.cut and not is_closed(candidate.text)
    if task.may_edit or task.is_closed_book or candidate.report.errors or is_unfinished:
        return None
    from agentcli.agent.search.calls import try_code

    try:
        runtime = run.context.languages.main.runtime
        sandbox = runtime.empty_sandbox() if runtime else None
        return try_code(run, candidate, runtime, sandbox) if runtime and sandbox else None
    except UsageError as error:
        return Trial("not-run", "", error.message)


def _on_project(run: Run, candidate: Candidate) -> Trial | None:
    if not (runtime := run.context.languages.main.runtime):
        return None
    if candidate.faults_at(Level.FAILURE):
        untried = Trial("not-run", "", candidate.refusal or "Its edits have faults.")
        return run.tests.first_failure or untried
    try:
        return _tests_or_code(run, runtime, candidate)
    except DeclinedError as error:
        return Trial("not-run", "", error.message)


def _tests_or_code(run: Run, runtime: Runtime, candidate: Candidate) -> Trial | None:
    from agentcli.agent.search.calls import try_code

    sandbox, command = run.context.sandbox, run.context.test_command
    assert sandbox, "The judge has seen to that."
    if (drafts := run.context.project.drafts) and drafts.edits:
        untested = Trial("not-run", "", "--test names a check for the edits.")
        return run.tests.run(sandbox, runtime) if command else untested
    code = runtime.code_of(candidate.text)
    if command and code.is_valid and not code.is_empty:
        trial = runtime.tests_can_use_answer(command) and run.tests.run(sandbox, runtime, code.text)
        if trial and trial.status != "not-run":
            return trial
        run.log.add(
            Notice("Your tests do not apply: they import no `answer`, and no file changes.")
        )
    return try_code(run, candidate, runtime, sandbox)
