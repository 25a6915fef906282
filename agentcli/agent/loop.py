"""The way from a question to its answer."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

from agentcli.agent import prompts
from agentcli.agent.answer import Answer, Exchange
from agentcli.agent.briefing import add_question
from agentcli.agent.budget import Budget
from agentcli.agent.context.attachments import with_images, without_secrets
from agentcli.agent.context.history import History
from agentcli.agent.context.prompt import Prompt
from agentcli.agent.events import Chosen, Notice, Replied
from agentcli.agent.goal import ask_goal, must_pass
from agentcli.agent.host import Host
from agentcli.agent.log import Log
from agentcli.agent.model import Model
from agentcli.agent.question import Question
from agentcli.agent.rename import renamed, renamed_as_shown
from agentcli.agent.run import Run
from agentcli.agent.search.candidate import Candidate, Level
from agentcli.agent.search.search import best_candidate
from agentcli.agent.steps import take_steps
from agentcli.agent.strategy import RENAME, REWRITE, choose_strategy
from agentcli.agent.task import read_task
from agentcli.agent.tokens import cost_of
from agentcli.agent.tools.base import Context
from agentcli.agent.tools.toolbox import asks_for_editing
from agentcli.agent.work.tests import Tests
from agentcli.base.markdown import main_code
from agentcli.base.messages import Attachment, Message
from agentcli.base.text import listed
from agentcli.models.providers.base import Provider, Reply

_STOPPED = Message("assistant", prompts.STOPPED)


def answer(
    question: Question,
    provider: Provider,
    context: Context,
    history: History,
    host: Host,
    keep: Callable[[Exchange], None],
) -> Answer:
    """`keep` is given all that is done so far, at the start and after each step."""
    log, settings = Log(host.emit), context.settings.agent
    prompt = Prompt(question.system, history, log)
    prompt.require_fit(question.text)  # first, since masking a huge one is slow
    question = without_secrets(question, context.project.files, log)
    question = with_images(question, context.project.files, provider, log)
    prompt.question, prompt.images = question.text, question.images
    keep(Exchange(tuple(question.given), prompt.to_save(_STOPPED), (), 0, tuple(question.drafts)))
    prompt.question = ""

    budget = Budget.for_effort(settings.effort, prompt.reply_tokens, provider.settings)
    model = Model(provider, budget, log)
    tests = Tests(context, log, partial(must_pass, model, history.with_unfinished(question.text)))
    tests.run_before()
    question = _with_earlier_drafts(question, context, log)
    task = tests.added_to(read_task(question, context, history, log))
    strategy, reason = choose_strategy(provider.profile, task, settings.mode)
    if strategy.needs_goal:
        task = replace(task, goal=ask_goal(model, task))
        strategy, reason = choose_strategy(provider.profile, task, settings.mode)
    log.add(Chosen(strategy.name, reason))

    def keep_progress() -> None:
        keep(_exchange(run, question, _STOPPED))

    run = Run(task, strategy, context, prompt, model, tests, host, keep_progress)
    add_question(run)
    best = best_candidate(run, Candidate().from_reply(_first_reply(run, question)))
    return _as_answer(best, run, question)


def _first_reply(run: Run, question: Question) -> Reply:
    if run.strategy.name == RENAME.name and (reply := renamed(run)):
        return reply
    reply = take_steps(run, run.first_opening(), question.is_retry)
    is_rewrite = run.strategy.name == REWRITE.name
    return (renamed_as_shown(run, reply) if is_rewrite else None) or reply


def _with_earlier_drafts(question: Question, context: Context, log: Log) -> Question:
    if not (question.drafts and context.may_edit):
        return question
    if not (lost := context.drafts.restore(question.drafts)):
        return question
    log.add(Notice(f"The drafts of {listed(lost, 5)} are dropped: they no longer fit."))
    return replace(
        question, given=[Attachment(prompts.LOST_EDITS, "\n".join(lost)), *question.given]
    )


def _exchange(run: Run, question: Question, answer: Message) -> Exchange:
    searches = tuple(
        Message("tool", search.result, answers=search.call)
        for event in run.log.of(Replied)
        for search in event.reply.searches
    )
    drafts = run.context.drafts.patches if run.task.may_edit else tuple(question.drafts)
    tokens = run.prompt.used + cost_of([answer])
    return Exchange(tuple(question.given), run.prompt.to_save(answer), searches, tokens, drafts)


def _as_answer(best: Candidate, run: Run, question: Question) -> Answer:
    drafts, log = run.context.project.drafts, run.log
    edits = drafts.edits if drafts and run.task.may_edit else ()
    is_asked_for = any(asks_for_editing(step.call) for step in log.steps)
    is_faulty = best.faults_at(Level.UNREADABLE, Level.OMISSION, Level.ERROR) or best.crash
    has_failed = bool(is_faulty) and not (run.task.may_edit or run.task.is_closed_book)
    return Answer(
        text=best.text,
        model=run.model.provider.model,
        report=best.report if run.checker else None,
        repairs=best.repairs,
        omissions=tuple(fault.message for fault in best.faults_at(Level.OMISSION)),
        is_cut=bool(best.cut),
        trial=best.trial,
        example=run.retriever.best_example(main_code(best.text)) if has_failed else None,
        stronger_model=_stronger_model(run.model.provider) if has_failed else "",
        edits=edits,
        edit_findings=best.edit_findings if edits else (),
        refusals=(*run.refusals.reasons, *filter(None, [best.refusal])),
        wants_editing=run.context.can_offer_editing and is_asked_for,
        steps=tuple(log.steps),
        sources=log.sources,
        readings=tuple(log.readings),
        usage=log.usage,
        exchange=_exchange(run, question, Message("assistant", best.text, verbatim=best.verbatim)),
    )


def _stronger_model(provider: Provider) -> str:
    from agentcli.models.setup.stronger import stronger_than

    is_here = provider.profile.is_small and not provider.place
    return stronger_than(provider.profile.billions) if is_here else ""
