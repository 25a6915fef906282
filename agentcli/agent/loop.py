"""ReAct: the model calls tools and reads their results until it answers or its steps run out."""

from collections.abc import Generator, Iterator, Sequence
from dataclasses import dataclass
from itertools import chain
from typing import TYPE_CHECKING

from agentcli.agent import prompts
from agentcli.agent.attachments import named_files, own_knowledge, project_notes, without_marks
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
from agentcli.check.findings import Report
from agentcli.models.providers.base import Provider, Reply

if TYPE_CHECKING:
    from agentcli.agent.trials import Objection, Trials

MAX_CALLS_PER_STEP = 8
MAX_IDLE_STEPS = 2  # steps that only repeat earlier calls


@dataclass(frozen=True)
class Question:
    text: str
    given: Sequence[Attachment] = ()
    background: str = ""  # the last few questions before it
    is_retry: bool = False
    is_closed_book: bool = False  # The model has only what is given: no tools and no look-ups.


@dataclass(frozen=True)
class Aids:
    """The kinds of help that the model gets. Benchmarks switch them off to measure each."""

    tools: bool = True
    files: bool = True  # that the question names
    facts: bool = True  # about the libraries and sums in the question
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
        self._edited_at = 0  # the place in the turn of the latest edit

    def answer(self) -> Iterator[Event]:
        self._conversation.require_fit(self._question.text)
        yield from self._add_notes()
        text, given = self._question.text, self._question.given
        if self._question.is_closed_book:
            yield from self._conversation.add_question(text, given)
        else:
            yield from self._ground(text, given)
        attempt = yield from self._attempt()
        trial = None
        if self._trials:
            attempt, trial = yield from self._trials.settle(attempt, self._again)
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
        """Sends all that will stand before the next question."""
        list(self._add_notes())
        self._conversation.add(Message("user", self._question.text))
        self._replies.warm_up()

    def _attempt(self) -> Generator[Event, None, Attempt]:
        reply = yield from self._work()
        if reply is None:
            if self._max_steps:
                self._conversation.add(Message("user", prompts.LAST_ANSWER))
            reply = yield from self._reply(may_call=False)
        if reply.hit_limit:
            yield Notice("The answer reached its length limit; raise `context` for a longer one.")
        if reply.is_runaway:
            yield Notice("The model went round in circles, so its answer was stopped.")
        return (
            (yield from self._repair(reply.text))
            if self._aids.verify
            else Attempt(reply.text, Report(), ())
        )

    def _again(self, failed: Attempt, objection: "Objection") -> Generator[Event, None, Attempt]:
        yield Retraction()
        if objection.is_unchanged:  # Shown its own copy of the code, it would copy that.
            self._conversation.withdraw_answer()
        else:
            self._conversation.object_to(failed.text, objection.text)
        return (yield from self._attempt())

    def _work(self) -> Generator[Event, None, Reply | None]:
        """The answer, or `None` if the model has to be made to give one."""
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
            yield from self._run(reply.calls)
            if idle_steps == MAX_IDLE_STEPS:
                yield Notice("The model repeats its calls. Asking for an answer without tools.")
                return None
        if self._max_steps:
            yield Notice(f"The limit of {self._max_steps} steps is reached. Asking for an answer.")
        return None

    def _reply(self, may_call: bool) -> Generator[Event, None, Reply]:
        reply = yield from self._replies.next(may_call)
        self._steps += (Step(it.call, it.result, it.ok, is_native=True) for it in reply.searches)
        found = [source for search in reply.searches for source in search.found]
        self._toolbox.admit(found)
        self._sources |= {source.location: source for source in reply.citations or found}
        self._readings += (Reading(source, reply.text) for source in reply.citations)
        return reply

    def _repair(self, text: str) -> Generator[Event, None, Attempt]:
        checker = self._context.checker(f"{self._question.background}\n{self._question.text}")
        drafts, languages = self._context.project.drafts, self._context.languages
        seen = drafts.seen.values() if drafts else ()
        files = [file.text for file in seen if languages.of_file(file.path)]
        earlier = self._conversation.history.messages
        return Repairer(checker, self._replies, earlier, files).repair(text)

    def _run(self, calls: Sequence[ToolCall]) -> Iterator[Event]:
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
                    self._edited_at = len(self._conversation.turn)
            still_to_come = max(min(len(calls), MAX_CALLS_PER_STEP) - position, 0)
            cuts = list(self._conversation.add_result(call, result.text, still_to_come, was_run))
            self._sources |= {source.location: source for source in result.sources}
            self._readings += result.readings
            self._steps.append(Step(call, self._conversation.turn[-1].content, result.ok))
            yield self._steps[-1]
            yield from cuts

    def _is_repeat(self, call: ToolCall) -> bool:
        """Whether the model can still read the result of the same call, on the same files."""
        return self._conversation.has_result(call, since=self._edited_at)

    def _add_notes(self) -> Iterator[Event]:
        notes = project_notes(self._context.project.files)
        if isinstance(notes, Notice):
            yield notes
        elif notes and notes.text.strip():
            yield from self._conversation.add_notes(notes)

    def _ground(self, question: str, given: Sequence[Attachment]) -> Iterator[Event]:
        workspace = self._context.project.files
        attachments = list(given)
        given_paths = {file.real_path for file in given}
        named = named_files(question, workspace, skip=given_paths) if self._aids.files else ()
        for found in chain(named, own_knowledge(question, self._context, attachments)):
            if isinstance(found, Notice):
                yield found
            else:
                attachments.append(found)
        attachments = [part for file in attachments for part in self._parts_to_send(file)]
        if self._trials:
            attachments += yield from self._trials.survey(question, attachments)
        for each in attachments:
            yield Attached(each.name, len(each.text.splitlines()))
            if each.real_path:
                self._sources[each.name] = Source(each.name, each.name)
                self._readings.append(Reading(self._sources[each.name], each.text))
        facts = facts_for(question, self._context.languages.main.docs) if self._aids.facts else []
        if self._question.background:
            facts += latest_versions(question, self._context.packages)
        self._sources |= {fact.source.location: fact.source for fact in facts if fact.source}
        yield from (Grounded(fact.text) for fact in facts)
        asked = prompts.with_facts(
            without_marks(question, workspace), [fact.text for fact in facts]
        )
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
    """A plain question does not wait for the sandbox's code to load."""
    if not (context.sandbox or context.project.drafts):
        return None
    from agentcli.agent.trials import Trials

    return Trials(context, replies)
