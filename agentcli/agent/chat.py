"""A conversation: each answer becomes a saved turn, which later questions can build on."""

from collections.abc import Sequence
from dataclasses import replace
from datetime import UTC, datetime
from pathlib import Path

from msgspec import Struct

from agentcli.agent.agent import Agent
from agentcli.agent.answer import Answer
from agentcli.agent.context.history import History
from agentcli.agent.events import Compacted
from agentcli.agent.question import Question
from agentcli.agent.sessions.session import Session
from agentcli.agent.sessions.turn import Turn
from agentcli.agent.tokens import excerpt
from agentcli.check.references import Report


class Chat(Struct):
    agent: Agent
    session: Session
    project: Path

    def ask(self, question: Question, replaces: Turn | None = None) -> Answer:
        """For a retry, `replaces` is the old turn. A failure leaves the session as it was."""
        history = self._history([turn for turn in self.session.turns if turn is not replaces])
        answer = self.agent.ask(replace(question, is_retry=bool(replaces)), history)
        self.session.add(self._turn(question, answer))
        self.session.compact(history.compaction)
        if replaces:
            self.session.remove(replaces)
        return answer

    @property
    def fullness(self) -> float:
        """The fraction of the context window that the conversation uses."""
        history = self._history(self.session.turns)
        return self.agent.prompt_for(history).used / history.window

    def compact(self, is_requested: bool) -> Compacted | None:
        """Compact the history if it is full, or if the user asked for it (`is_requested`)."""
        history = self._history(self.session.turns)
        is_due = is_requested or self.agent.prompt_for(history).is_full
        if compacted := history.compact(is_requested) if is_due else None:
            self.session.compact(history.compaction)
        return compacted

    def warm_up(self) -> None:
        self.agent.warm_up(self._history(self.session.turns))

    def _history(self, turns: Sequence[Turn]) -> History:
        provider = self.agent.provider
        return History(provider.window, list(turns), self.session.compaction, provider.model)

    def _turn(self, question: Question, answer: Answer) -> Turn:
        report, exchange = answer.report or Report(), answer.exchange
        window = self.agent.provider.window
        return Turn(
            id=self.session.next_turn_id(),
            time=datetime.now(UTC).isoformat(timespec="seconds"),
            project=str(self.project),
            question=question.text,
            given=tuple(replace(it, text=excerpt(it.text, window).text) for it in exchange.given),
            messages=exchange.messages,
            model=answer.model,
            tokens=exchange.tokens,
            sources=answer.sources,
            verdict="" if not report.references else report.in_words(len(answer.repairs)),
            searches=exchange.searches,
            findings=tuple(finding.as_json() for finding in report.findings),
            edited=tuple(edit.name for edit in answer.edits),
        )
