"""A conversation: each answer becomes a saved turn, which later questions can build on."""

from collections.abc import Sequence
from dataclasses import replace
from datetime import UTC, datetime
from pathlib import Path

from msgspec import Struct, structs

from agentcli.agent import prompts
from agentcli.agent.agent import Agent
from agentcli.agent.answer import Answer, Exchange
from agentcli.agent.context.history import History
from agentcli.agent.events import Compacted
from agentcli.agent.question import Question
from agentcli.agent.sessions.session import Session
from agentcli.agent.sessions.turn import Turn
from agentcli.agent.tokens import excerpt
from agentcli.base.messages import Attachment
from agentcli.check.references import Report
from agentcli.project.editing.patches import Patch


class Chat(Struct):
    agent: Agent
    session: Session
    project: Path

    def ask(self, question: Question, replaces: Turn | None = None) -> Answer:
        """For a retry, `replaces` is the old turn.

        Each step is saved as it ends. A failure before the first leaves the session as it was.
        """
        session, turn_id = self.session, self.session.next_turn_id()
        earlier = [turn for turn in session.turns if turn is not replaces]
        history = self._history(earlier)
        question = replace(
            question,
            given=[*(() if replaces else self._verdicts_on_edits()), *question.given],
            drafts=self._drafts_after(earlier),
            is_retry=bool(replaces and not replaces.is_stopped),
        )

        def keep(exchange: Exchange, answer: Answer | None = None) -> None:
            turn = self._turn(turn_id, question, exchange)
            session.put(_answered(turn, answer) if answer else turn, exchange.drafts)
            if answer or turn.has_steps:
                session.compact(history.compaction)
                if replaces in session.turns:
                    session.remove(replaces)

        try:
            answer = self.agent.ask(question, history, keep)
        except BaseException as error:
            last = self.stopped_turn
            is_failure = isinstance(error, Exception)  # and not the user's own stop
            if last and last.id == turn_id and not last.has_steps and (is_failure or replaces):
                session.remove(last)
            raise
        keep(answer.exchange, answer)
        return answer

    @property
    def stopped_turn(self) -> Turn | None:
        turns = self.session.turns
        return turns[-1] if turns and turns[-1].is_stopped else None

    @property
    def drafts(self) -> tuple[Patch, ...]:
        """The edits that the next question goes on with."""
        return self._drafts_after(self.session.turns)

    def again(self, turn: Turn) -> tuple[Question, Turn | None]:
        """Return what to ask, and which turn that replaces. Work that was stopped goes on."""
        if (turn.is_stopped and turn.has_steps) or (self.drafts and not turn.is_stopped):
            return Question(prompts.GO_ON), None
        return Question(turn.question, turn.given, images=turn.messages[0].images), turn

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

    def _drafts_after(self, turns: Sequence[Turn]) -> tuple[Patch, ...]:
        is_here = turns and turns[-1].project == str(self.project)
        return self.session.drafts_after(turns) if is_here else ()

    def _verdicts_on_edits(self) -> list[Attachment]:
        """Tell the model what became of its last edits, so that it does not build on lost ones."""
        last = self.session.turns[-1] if self.session.turns else None
        if not (last and last.edited) or self.drafts:
            return []
        if not self.session.undo_record(last).file.exists():
            return [Attachment(prompts.DECLINED_EDITS, "\n".join(sorted(last.edited)))]
        return [Attachment(prompts.ALTERED_EDITS, "\n".join(last.altered))] if last.altered else []

    def _turn(self, turn_id: str, question: Question, exchange: Exchange) -> Turn:
        provider = self.agent.provider
        given = (replace(it, text=excerpt(it.text, provider.window).text) for it in exchange.given)
        return Turn(
            id=turn_id,
            time=datetime.now(UTC).isoformat(timespec="seconds"),
            project=str(self.project),
            question=question.text,
            given=tuple(given),
            messages=exchange.messages,
            model=provider.model,
            tokens=exchange.tokens,
            searches=exchange.searches,
            is_stopped=True,
        )


def _answered(turn: Turn, answer: Answer) -> Turn:
    report = answer.report or Report()
    return structs.replace(
        turn,
        sources=answer.sources,
        verdict="" if not report.references else report.in_words(len(answer.repairs)),
        findings=tuple(finding.as_json() for finding in report.findings),
        edited=tuple(edit.name for edit in answer.edits),
        is_stopped=False,
    )
