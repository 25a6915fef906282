"""ReAct: the model calls tools and reads their results until it answers or its steps run out."""

from collections.abc import Generator, Iterator, Sequence
from dataclasses import dataclass
from itertools import chain
from typing import TYPE_CHECKING

from agentcli.agent import prompts
from agentcli.agent.attachments import (
    named_files,
    passages_and_schema,
    project_notes,
    without_at_signs,
)
from agentcli.agent.conversation import Conversation
from agentcli.agent.events import (
    Answer,
    Attached,
    Event,
    Grounded,
    Notice,
    Retraction,
    Step,
    ToolStarted,
)
from agentcli.agent.grounding import facts_for, latest_versions
from agentcli.agent.repair import Attempt, Repairer
from agentcli.agent.replies import NoUsableReplyError, Replies
from agentcli.agent.tokens import exceeds
from agentcli.agent.tools import edit_file
from agentcli.agent.tools.base import Context, Result
from agentcli.agent.tools.toolbox import Toolbox
from agentcli.base.messages import Attachment, Message, Reading, Source, ToolCall
from agentcli.check.references import Report
from agentcli.models.providers.base import Provider, Reply

if TYPE_CHECKING:
    from agentcli.agent.trials import Objection, Trials

MAX_CALLS_PER_STEP = 8
MAX_IDLE_STEPS = 2  # steps that only repeat earlier calls


@dataclass(frozen=True)
class Question:
    """What the user asks, with its attachments and how it is to be answered."""

    text: str
    given: Sequence[Attachment] = ()
    background: str = ""  # the last few questions before it
    is_retry: bool = False
    is_closed_book: bool = False  # The model has only what is given: no tools and no look-ups.


@dataclass(frozen=True)
class Aids:
    """The kinds of help that the model gets. Benchmarks switch them off to measure each."""

    tools: bool = True
    files: bool = True  # attaching the files that the question names
    facts: bool = True  # giving facts about the question's libraries and arithmetic
    verify: bool = True  # checking and repairing the answer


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
        self._aids = aids
        self._question = question
        self._provider = provider
        self._context = context
        self._toolbox = Toolbox(context, question.text)
        self._conversation = conversation
        self._max_steps = 0 if question.is_closed_book else context.settings.agent.max_steps
        tools = self._toolbox.specs if self._max_steps and aids.tools else ()
        self._replies = Replies(provider, conversation, tools, must_vary=question.is_retry)
        self._steps: list[Step] = []
        self._sources: dict[str, Source] = {}
        self._readings: list[Reading] = []
        self._trials = _trials_for(context, self._replies)
        self._last_edit_index = 0  # in `Conversation.turn`

    def answer(self) -> Iterator[Event]:
        """Yield the events of answering the question. The last one is the `Answer`."""
        self._conversation.require_fit(self._question.text)
        yield from self._add_notes()
        text, given = self._question.text, self._question.given
        if self._question.is_closed_book:
            yield from self._conversation.add_question(text, given)
        else:
            yield from self._add_grounded_question(text, given)
        attempt = yield from self._attempt()
        trial = None
        if self._trials:
            attempt, trial = yield from self._trials.settle(attempt, self._ask_again)
        drafts = self._context.project.drafts
        yield Answer(
            attempt.text,
            self._provider.model,
            tuple(self._steps),
            tuple(self._sources.values()),
            self._replies.usage,
            attempt.report if self._aids.verify else None,
            attempt.repairs,
            tuple(self._readings),
            trial,
            drafts.edits if drafts and self._context.may_edit else (),
        )

    def warm_up(self) -> None:
        """Send the prompt that precedes the next question, so that the server caches it."""
        list(self._add_notes())
        self._conversation.add(Message("user", self._question.text))
        self._replies.warm_up()

    def _attempt(self) -> Generator[Event, None, Attempt]:
        """Get one answer from the model, then check and repair it."""
        reply = yield from self._use_tools()
        if reply is None:
            if self._max_steps:
                self._conversation.add(Message("user", prompts.LAST_ANSWER))
            reply = yield from self._reply(may_call=False)
        if reply.hit_limit:
            yield Notice("The answer reached its length limit; raise `context` for a longer one.")
        if reply.hit_deadline:
            yield Notice(
                "The answer reached its time limit; raise `reply_timeout` for a longer one."
            )
        if reply.is_runaway:
            yield Notice("The model went round in circles, so its answer was stopped.")
        return (
            (yield from self._repair(reply.text))
            if self._aids.verify
            else Attempt(reply.text, Report(), ())
        )

    def _ask_again(
        self, failed: Attempt, objection: "Objection"
    ) -> Generator[Event, None, Attempt]:
        """Tell the model why its answer failed, and get a new one."""
        yield Retraction()
        if objection.is_unchanged:  # If the model saw its answer again, it would repeat it.
            self._conversation.withdraw_answer()
        else:
            self._conversation.add_objection(failed.text, objection.text)
        return (yield from self._attempt())

    def _use_tools(self) -> Generator[Event, None, Reply | None]:
        """Run the model's tool calls until it answers. Return `None` if it does not answer."""
        idle_steps = 0
        for _ in range(self._max_steps):
            try:
                reply = yield from self._reply(may_call=True)
            except NoUsableReplyError as error:
                yield Notice(f"{error.message} Asking for an answer without tools.")
                return None
            if not reply.calls:
                return reply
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

    def _repair(self, text: str) -> Generator[Event, None, Attempt]:
        checker = self._context.checker(f"{self._question.background}\n{self._question.text}")
        drafts, languages = self._context.project.drafts, self._context.languages
        seen = drafts.seen.values() if drafts else ()
        source_texts = [file.text for file in seen if languages.of_file(file.path)]
        earlier = self._conversation.history.messages
        return Repairer(checker, self._replies, earlier, source_texts).repair(text)

    def _run_calls(self, calls: Sequence[ToolCall]) -> Iterator[Event]:
        for position, call in enumerate(calls, 1):
            was_run = False
            if self._is_repeat(call):
                result = Result(prompts.REPEATED_CALL, ok=False)
            elif position > MAX_CALLS_PER_STEP:
                result = Result(prompts.TOO_MANY_CALLS, ok=False)
            else:
                yield ToolStarted(call)
                result, was_run = self._toolbox.run(call), True
                if result.ok and call.name == edit_file.TOOL.spec.name:
                    self._last_edit_index = len(self._conversation.turn)
            still_to_come = max(min(len(calls), MAX_CALLS_PER_STEP) - position, 0)
            cuts = list(self._conversation.add_result(call, result.text, still_to_come, was_run))
            self._sources |= {source.location: source for source in result.sources}
            self._readings += result.readings
            self._steps.append(Step(call, self._conversation.turn[-1].content, result.ok))
            yield self._steps[-1]
            yield from cuts

    def _is_repeat(self, call: ToolCall) -> bool:
        """Return whether the model still has this call's result, with no edit made since."""
        return self._conversation.has_result(call, since=self._last_edit_index)

    def _add_notes(self) -> Iterator[Event]:
        notes = project_notes(self._context.project.files)
        if isinstance(notes, Notice):
            yield notes
        elif notes and notes.text.strip():
            yield from self._conversation.add_notes(notes)

    def _add_grounded_question(self, question: str, given: Sequence[Attachment]) -> Iterator[Event]:
        """Add the question to the conversation, with the files and facts that it needs."""
        files = self._context.project.files
        attachments = list(given)
        given_paths = {file.real_path for file in given}
        named = named_files(question, files, skip=given_paths) if self._aids.files else ()
        for found in chain(named, passages_and_schema(question, self._context, attachments)):
            if isinstance(found, Notice):
                yield found
            else:
                attachments.append(found)
        attachments = [part for file in attachments for part in self._parts_to_send(file)]
        if self._trials:
            attachments += yield from self._trials.run_initial_tests(question, attachments)
        for attachment in attachments:
            yield Attached(attachment.name, len(attachment.text.splitlines()))
            if attachment.real_path:
                self._sources[attachment.name] = Source(attachment.name, attachment.name)
                self._readings.append(Reading(self._sources[attachment.name], attachment.text))
        facts = facts_for(question, self._context.languages.main.docs) if self._aids.facts else []
        if self._question.background:
            facts += latest_versions(question, self._context.packages)
        self._sources |= {fact.source.location: fact.source for fact in facts if fact.source}
        yield from (Grounded(fact.text) for fact in facts)
        asked = prompts.with_facts(without_at_signs(question, files), [fact.text for fact in facts])
        if self._trials and self._trials.has_failure:
            asked += f"\n{prompts.FIND_BUG}"
        yield from self._conversation.add_question(asked, attachments)

    def _parts_to_send(self, file: Attachment) -> list[Attachment]:
        """Return the file, or the definitions that the question names if the file is too long."""
        language = self._context.languages.of_file(file.name)
        if language and exceeds(file.text, self._provider.window // 2) and language.editor:
            return language.editor.named_definitions(file, self._question.text) or [file]
        return [file]


def _trials_for(context: Context, replies: Replies) -> "Trials | None":
    """Return `Trials` if code may be run or edited. The late import keeps other questions fast."""
    if not (context.sandbox or context.project.drafts):
        return None
    from agentcli.agent.trials import Trials

    return Trials(context, replies)
