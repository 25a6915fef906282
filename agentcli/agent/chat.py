"""A conversation: each question goes through the loop, and each answer becomes a saved turn."""

from collections.abc import Callable, Generator, Sequence
from dataclasses import dataclass, replace
from datetime import UTC, datetime

from agentcli.agent.conversation import Conversation
from agentcli.agent.events import Answer, Compacted, Event
from agentcli.agent.history import History
from agentcli.agent.loop import Agent, Aids, Question
from agentcli.agent.sessions.session import Session
from agentcli.agent.sessions.turn import Turn
from agentcli.agent.tokens import excerpt
from agentcli.agent.tools.base import Context
from agentcli.agent.tools.toolbox import Toolbox
from agentcli.base.messages import Attachment, Message, ToolSpec
from agentcli.base.threads import Task
from agentcli.check.findings import Report
from agentcli.models.providers.base import Provider

RECENT_QUESTIONS = 3


@dataclass
class Chat:
    session: Session
    provider: Provider
    new_context: Callable[[], Context]  # Between two questions, the user may install a package.
    aids: Aids

    def ask(self, question: Question, replaces: Turn | None = None) -> Generator[Event]:
        """The session changes only when there is an answer, so a failure leaves it valid."""
        turns = [turn for turn in self.session.turns if turn is not replaces]
        context, conversation = self._context(turns), self._conversation(turns)
        background = "\n".join(turn.question for turn in turns[-RECENT_QUESTIONS:])
        question = replace(question, background=background, is_retry=bool(replaces))
        for event in Agent(self.provider, context, conversation, question, self.aids).answer():
            if isinstance(event, Answer):
                self.session.add(self._turn(question, event, conversation, context))
                self.session.compact(conversation.history.compaction)
                if replaces:
                    self.session.remove(replaces)
            yield event

    @property
    def tools(self) -> Sequence[ToolSpec]:
        return Toolbox(self._context(self.session.turns), "").specs

    @property
    def fullness(self) -> float:
        return self._conversation(self.session.turns).used / self.provider.window

    def compact(self, is_wanted: bool) -> Compacted | None:
        """Unless the user wants it, only a full conversation is compacted."""
        conversation = self._conversation(self.session.turns)
        history = conversation.history
        compacted = history.compact(is_wanted) if is_wanted or conversation.is_full else None
        if compacted:
            self.session.compact(history.compaction)
        return compacted

    def warm_up(self) -> None:
        """Has the server load the model and read the conversation, while the user types."""
        if not self.provider.wants_warm_up:
            return
        turns = self.session.turns
        agent = Agent(
            self.provider, self._context(turns), self._conversation(turns), Question("?"), self.aids
        )
        Task(agent.warm_up)  # If it fails, so will the next question, which will say why.

    def _context(self, turns: Sequence[Turn]) -> Context:
        context = self.new_context()
        if context.pages:
            for turn in turns:
                locations = (source.location for source in turn.sources)
                context.pages.supply(" ".join([turn.question, *locations]))
        return context

    def _conversation(self, turns: Sequence[Turn]) -> Conversation:
        history = History(list(turns), self.session.compaction, self.provider.window)
        return Conversation(self.provider.window, history, history.counted_by(self.provider.model))

    def _turn(
        self, question: Question, answer: Answer, conversation: Conversation, context: Context
    ) -> Turn:
        report = answer.report or Report()
        searches = (step for step in answer.steps if step.is_native)
        messages = conversation.finish(answer.text)
        return Turn(
            id=self.session.next_turn_id(),
            time=datetime.now(UTC).isoformat(timespec="seconds"),
            project=str(context.project.files.root),
            question=question.text,
            given=tuple(self._as_kept(attachment) for attachment in question.given),
            messages=messages,
            model=answer.model,
            tokens=conversation.used,
            sources=answer.sources,
            verdict="" if report.is_empty else report.in_words(len(answer.repairs)),
            searches=tuple(Message("tool", it.result, answers=it.call) for it in searches),
            findings=tuple(finding.as_json() for finding in report.findings),
            edited=tuple(edit.name for edit in answer.edits),
        )

    def _as_kept(self, attachment: Attachment) -> Attachment:
        return replace(attachment, text=excerpt(attachment.text, self.provider.window).text)
