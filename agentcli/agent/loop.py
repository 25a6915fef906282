"""ReAct: the model calls tools and reads their results until it answers or its steps run out."""

from collections.abc import Generator, Iterator, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

from agentcli.agent import prompts
from agentcli.agent.attachments import hidden_notices, without_secrets
from agentcli.agent.briefing import Briefing
from agentcli.agent.candidates import ANSWER, Candidate, best_of, is_settled
from agentcli.agent.claims import claims_an_edit
from agentcli.agent.continuations import is_closed
from agentcli.agent.conversation import Conversation
from agentcli.agent.effort import BUDGETS
from agentcli.agent.events import (
    Answer,
    Event,
    Notice,
    Repair,
    Retraction,
    Revised,
    Running,
    Step,
    ToolStarted,
)
from agentcli.agent.prose import with_agreeing_prose
from agentcli.agent.question import Aids, Question
from agentcli.agent.refusals import Refusals
from agentcli.agent.repair import Repairer
from agentcli.agent.replies import NoUsableReplyError, Replies
from agentcli.agent.tools.base import Context, Result
from agentcli.agent.tools.toolbox import Toolbox
from agentcli.agent.writer import Writer
from agentcli.base.errors import ServiceError
from agentcli.base.messages import Message, Reading, Source, ToolCall
from agentcli.check.references import Reference, Report
from agentcli.models.providers.base import Provider, Reply

if TYPE_CHECKING:
    from agentcli.agent.trials import Objection, Trials

MAX_CALLS_PER_STEP = 8
MAX_IDLE_STEPS = 2  # steps that only repeat earlier calls


class Agent:
    """Answers one question."""

    def __init__(
        self,
        provider: Provider,
        context: Context,
        conversation: Conversation,
        question: Question,
        aids: Aids,
    ) -> None:
        conversation.require_fit(question.text)  # first, since masking a huge one is slow
        self._aids = aids
        self._question = without_secrets(question, context.project.files)
        self._hidden = list(hidden_notices(question, self._question))
        self.given = self._question.given
        self._provider = provider
        self._context = context
        self._toolbox = Toolbox(context, question.text)
        self._conversation = conversation
        self._max_steps = 0 if question.is_closed_book else context.settings.agent.max_steps
        tools = self._toolbox.specs if self._max_steps and aids.tools else ()
        self._replies = Replies(provider, conversation, tools, must_vary=question.is_retry)
        self._writer = Writer(self._replies)
        self._briefing = Briefing(context, conversation, aids, provider.window)
        self._budget = BUDGETS[context.settings.agent.effort]
        self._steps: list[Step] = []
        self._sources: dict[str, Source] = {}
        self._readings: list[Reading] = []
        self._refusals = Refusals(context.project.drafts)
        self._trials = _trials_for(context, self._replies)

    def answer(self) -> Iterator[Event]:
        """Yield the events of answering the question. The last one is the `Answer`."""
        yield from self._hidden
        yield from self._briefing.add_notes()
        yield from self._briefing.add_question(self._question, self._writer, self._trials)
        self._sources |= {source.location: source for source in self._briefing.sources}
        self._readings += self._briefing.readings
        candidate = yield from self._search()
        if candidate.lacks_function:
            yield Notice(f"The answer does not define {self._writer.lacking(candidate.text)}.")
        taught = self._writer.teacher.facts if self._writer.teacher else []
        self._sources |= {fact.source.location: fact.source for fact in taught if fact.source}
        drafts, trials = self._context.project.drafts, self._trials
        edits = drafts.edits if drafts and self._context.may_edit else ()
        refusals = (
            *self._refusals.reasons,
            *([trials.refusal] if trials and trials.refusal else []),
        )
        if not (edits or refusals) and claims_an_edit(candidate.text, self._context.may_edit):
            hint = "" if self._context.may_edit else " To let the model change files, give --edit."
            yield Notice(f"The answer speaks of an edit, but no file was changed.{hint}")
        yield Answer(
            candidate.text,
            self._provider.model,
            tuple(self._steps),
            tuple(self._sources.values()),
            self._replies.usage,
            candidate.report if self._aids.verify else None,
            candidate.repairs,
            tuple(self._readings),
            candidate.trial,
            edits,
            tuple(trials.edit_findings) if trials and edits else (),
            refusals,
        )

    def warm_up(self) -> None:
        """Send the prompt that precedes the next question, so that the server caches it."""
        list(self._briefing.add_notes())
        self._conversation.add(Message("user", self._question.text))
        self._replies.warm_up()

    def _search(self) -> Generator[Event, None, Candidate]:
        """Get an answer. While it is in doubt and the budget lasts, sample others to compare."""
        first = yield from self._attempt()
        candidates = [(yield from self._tried(first, self._budget.retries))]
        # Edits are made in the one set of drafts, so there can be no rivals to them.
        can_sample = self._aids.verify and not (self._context.may_edit or first.has_no_code)
        for turn in range(self._budget.samples if can_sample else 0):
            if is_settled(candidates):
                break
            yield Running(f"Trying another answer ({turn + 1} of {self._budget.samples})")
            try:
                if text := (yield from self._writer.anew(turn)):
                    sample = yield from self._repair(text)
                    candidates.append((yield from self._tried(sample, retries=1)))
            except ServiceError as error:
                yield Notice(f"The search for a better answer broke off. {error.message}")
                break
        best = best_of(candidates)
        if self._aids.verify:
            best = with_agreeing_prose(best, self._question.text, self._context.languages.main.docs)
        if can_sample or best.text != candidates[0].text:
            yield Revised(best.text)
        return best

    def _tried(self, candidate: Candidate, retries: int) -> Generator[Event, None, Candidate]:
        if not self._trials:
            return candidate
        return (yield from self._trials.settle(candidate, retries, self._ask_again))

    def _attempt(self) -> Generator[Event, None, Candidate]:
        """Get one answer from the model, then check and repair it."""
        reply = yield from self._use_tools()
        if reply is None:
            if self._max_steps:
                self._conversation.add(Message("user", prompts.LAST_ANSWER))
            reply = yield from self._reply(may_call=False)
        if reply.is_runaway and self._writer.is_code_only and self._aids.verify:
            reply = yield from self._second_try(reply)
        if reply.hit_limit:
            yield Notice("The answer reached its length limit; raise `context` for a longer one.")
        if reply.hit_deadline:
            yield Notice(
                "The answer reached its time limit; raise `reply_timeout` for a longer one."
            )
        if reply.is_runaway:
            yield Notice("The model went round in circles, so its answer was stopped.")
        if not self._aids.verify:
            return Candidate(self._writer.tidied(reply.text), Report())
        candidate = yield from self._repair(reply.text)
        if reply.is_cut and not is_closed(candidate.text):
            cut = Reference.failed(ANSWER, ANSWER, "Its code was cut off.")
            return replace(candidate, report=Report([*candidate.report.references, cut]))
        return candidate

    def _second_try(self, endless: Reply) -> Generator[Event, None, Reply]:
        """Replace code that went round in circles. The same prompt would give it again."""
        teacher = self._writer.teacher
        if teacher and teacher.has_lesson_left:
            text = yield from self._writer.after_lesson(teacher)
        else:
            text = yield from self._writer.anew(0)
        yield Revised(text or endless.text)
        return Reply(text) if text else endless

    def _ask_again(
        self, failed: Candidate, objection: "Objection"
    ) -> Generator[Event, None, Candidate]:
        """Tell the model why its answer failed, and get a new one."""
        yield Retraction()
        if objection.line and self._writer.is_code_only and self._aids.verify:
            text = yield from self._writer.after_failure(
                failed.text, objection.line, objection.failure
            )
            line = failed.text.split("\n")[objection.line - 1].strip()
            repair = Repair(line, "new code", "It failed when it was run.")
            return (yield from self._repair(text or failed.text, (*failed.repairs, repair)))
        if self._writer.rewrites_functions:
            self._replies.opening = ""  # It may now reason before it writes.
        if objection.is_unchanged:  # If the model saw its answer again, it would repeat it.
            self._conversation.withdraw_answer()
        else:
            self._conversation.add_objection(failed.text, objection.text)
        return (yield from self._attempt())

    def _use_tools(self) -> Generator[Event, None, Reply | None]:
        """Run the model's tool calls until it answers. Return `None` if it does not answer."""
        idle_steps, function = 0, self._writer.function
        for _ in range(self._max_steps):
            try:
                reply = yield from self._reply(may_call=True)
            except NoUsableReplyError as error:
                yield Notice(f"{error.message} Asking for an answer without tools.")
                return None
            if not reply.calls:
                return reply
            if function and any(call.name == function.name for call in reply.calls):
                self._conversation.withdraw_answer()  # It calls what it was asked to write.
                self._replies.withhold_tools()
                yield Retraction()
                continue
            idle_steps += all(map(self._is_repeat, reply.calls))
            yield from self._run_calls(reply.calls)
            if idle_steps == MAX_IDLE_STEPS:
                yield Notice("The model repeats its calls. Asking for an answer without tools.")
                return None
        if self._max_steps:
            yield Notice(f"The limit of {self._max_steps} steps is reached. Asking for an answer.")
        return None

    def _reply(self, may_call: bool) -> Generator[Event, None, Reply]:
        """Get the next reply, and record the searches and citations that came with it."""
        reply = yield from self._replies.next(may_call)
        for search in reply.searches:
            self._steps.append(Step(search.call, search.result, search.ok, is_native=True))
        found = [source for search in reply.searches for source in search.found]
        self._toolbox.allow_fetching(found)
        self._sources |= {source.location: source for source in reply.citations or found}
        self._readings += (Reading(source, reply.text) for source in reply.citations)
        return reply

    def _repair(
        self, text: str, repairs: tuple[Repair, ...] = ()
    ) -> Generator[Event, None, Candidate]:
        checker = self._context.checker(f"{self._question.background}\n{self._question.text}")
        drafts, languages = self._context.project.drafts, self._context.languages
        seen = drafts.seen.values() if drafts else ()
        source_texts = [
            file.text for file in seen if languages.of_file(file.path) and not file.is_binary
        ]
        earlier = self._conversation.history.messages
        return Repairer(checker, self._writer, self._budget, earlier, source_texts).repair(
            text, repairs
        )

    def _run_calls(self, calls: Sequence[ToolCall]) -> Iterator[Event]:
        for position, call in enumerate(calls, 1):
            was_run = False
            if self._is_repeat(call):
                result = Result(prompts.REPEATED_CALL, ok=False)
            elif position > MAX_CALLS_PER_STEP:
                result = Result(prompts.TOO_MANY_CALLS, ok=False)
                if self._toolbox.edits(call.name):
                    self._refusals.note(call, "The model made too many calls at once.")
            else:
                yield ToolStarted(call)
                result, was_run = self._toolbox.run(call), True
                self._refusals.note(call, result.refusal)
                if self._toolbox.changes_state(call.name):
                    self._conversation.mark_change()
            still_to_come = max(min(len(calls), MAX_CALLS_PER_STEP) - position, 0)
            cuts = list(self._conversation.add_result(call, result.text, still_to_come, was_run))
            self._sources |= {source.location: source for source in result.sources}
            self._readings += result.readings
            self._steps.append(Step(call, self._conversation.turn[-1].content, result.ok))
            yield self._steps[-1]
            yield from cuts

    def _is_repeat(self, call: ToolCall) -> bool:
        """Return whether the model still has this call's result, with no edit made since."""
        return self._conversation.has_result(call)


def _trials_for(context: Context, replies: Replies) -> "Trials | None":
    """Return `Trials` if code may be run or edited. The late import keeps other questions fast."""
    if not (context.sandbox or context.project.drafts):
        return None
    from agentcli.agent.trials import Trials

    return Trials(context, replies)
