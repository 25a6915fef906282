"""The model calls tools and reads their results, until it answers or its steps run out."""

from dataclasses import replace

from agentcli.agent import prompts
from agentcli.agent.events import Notice, Said, Steered, Step, ToolStarted
from agentcli.agent.run import Run
from agentcli.agent.writer import NoUsableReplyError
from agentcli.base.messages import Message, ToolCall
from agentcli.models.providers.base import Reply, Retraction

MAX_CALLS_PER_STEP = 8
MAX_IDLE_STEPS = 2  # that only repeat earlier calls. For a capable model, they must be in a row.


def take_steps(run: Run, prefill: str = "", must_vary: bool = False) -> Reply:
    """Return the model's answer. All the answers to one question share its `max_steps`."""
    log, idle_steps = run.log, 0
    while sum(bool(said.message.calls) for said in log.of(Said)) < run.max_steps:
        budget = replace(run.model.budget)
        _steer(run)
        try:
            reply = run.writer.reply(prefill, may_call=True, must_vary=must_vary)
        except NoUsableReplyError as error:
            log.add(Notice(f"{error.message} Asking for an answer without tools."))
            break
        run.toolbox.allow_fetching(reply.found)
        if not reply.calls:
            if not _steer(run, reply):
                return reply
            run.model.budget = budget
            continue
        if all(_calls_code(run, call) for call in reply.calls) and not run.task.may_edit:
            log.add(Retraction())
            run.writer.withdraw_tools()
            return run.writer.reply(prefill, may_call=False, must_vary=must_vary)
        run.model.budget = budget  # A round of calls has its own limit, and covers its mishaps.
        is_idle = all(map(run.prompt.has_result, reply.calls))
        idle_steps = idle_steps + is_idle if is_idle or run.context.is_model_small else 0
        make_calls(run, reply)
        if idle_steps == MAX_IDLE_STEPS:
            log.add(Notice("The model repeats its calls. Asking for an answer without tools."))
            break
    else:
        if run.max_steps:
            log.add(Notice(f"The limit of {run.max_steps} steps is reached. Asking for an answer."))
    if run.max_steps:
        log.add(Said(Message("user", prompts.LAST_ANSWER)))
    return run.writer.reply(prefill, may_call=False, must_vary=must_vary)


def _calls_code(run: Run, call: ToolCall) -> bool:
    """A small model may take code that it was shown, or was asked to write, for a tool."""
    texts = [run.task.text, *(code.name for code in (*run.task.symbols, *run.task.matches))]
    is_shown = any(call.name in text for text in texts)
    return is_shown and run.context.is_model_small and not run.toolbox.has(call.name)


def object_to(run: Run, answer: str, objection: str) -> None:
    run.log.add(Said(Message("assistant", answer)), Said(Message("user", objection)))


def _steer(run: Run, overtaken: Reply | None = None) -> bool:
    """Add what the user has said meanwhile, after the answer that it has `overtaken`."""
    if not (text := run.host.steering()):
        return False
    if overtaken:
        run.log.add(Said(Message("assistant", overtaken.text, verbatim=overtaken.verbatim)))
    run.log.add(Steered(run.context.project.files.masks.hide_typed(text)))
    if run.context.pages:
        run.context.pages.supply(text)
    run.keep_progress()
    return True


def make_calls(run: Run, reply: Reply) -> None:
    calls = reply.calls
    run.log.add(Said(Message("assistant", reply.text, calls, verbatim=reply.verbatim)))
    for position, call in enumerate(map(run.toolbox.in_order, calls), 1):
        meant = run.toolbox.as_meant(call)
        if run.prompt.has_result(call):
            step = Step(call, prompts.REPEATED_CALL, ok=False, is_skipped=True)
        elif position > MAX_CALLS_PER_STEP:
            step = Step(call, prompts.TOO_MANY_CALLS, ok=False, is_skipped=True)
            if run.toolbox.edits(meant.name):
                run.refusals.note(meant, "The model made too many calls at once.")
        else:
            run.log.add(ToolStarted(call))
            if run.toolbox.changes_state(meant.name) and not run.toolbox.edits(meant.name):
                run.keep_progress()  # If it is stopped, what it has done so far may last.
            result, changes = run.toolbox.run(meant), run.toolbox.changes_state(meant.name)
            run.refusals.note(meant, result.refusal)
            step = Step(call, result.text, result.ok, result.readings, result.leads, False, changes)
            if result.may_have_installed:
                run.notice_installs()
        run.prompt.add_step(step, max(min(len(calls), MAX_CALLS_PER_STEP) - position, 0))
        run.keep_progress()
