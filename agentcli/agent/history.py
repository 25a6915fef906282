"""The earlier turns, as the model sees them.

They go back unchanged, so that the server reuses its work, until the window is nearly full. Then
they become a digest in one large step. No model writes the digest: a small one would be slow at it
and would invent things.
"""

from collections.abc import Sequence
from dataclasses import replace

from agentcli.agent import prompts
from agentcli.agent.events import Compacted
from agentcli.agent.sessions.turn import Compaction, Turn
from agentcli.agent.tokens import cost_of, excerpt
from agentcli.base.messages import Message
from agentcli.base.text import one_line

SMALLEST_DIGEST = 200  # tokens
_QUESTION_WIDTH = 300


class History:
    def __init__(self, turns: Sequence[Turn], compaction: Compaction, window: int) -> None:
        self._turns = turns
        self._window = window
        self._largest_digest = window // 8
        is_outgrown = 0 < compaction.window < window
        self.compaction = Compaction() if is_outgrown else compaction
        self.messages = self._view(self.compaction)

    def counted_by(self, model: str) -> int:
        """The size of the whole prompt, if this model has just counted it. Else 0."""
        last = self._turns[-1] if self._turns else None
        is_current = last and last.model == model and last.id > self.compaction.through
        return last.tokens if last and is_current else 0

    def compact(self, is_wanted: bool = False) -> Compacted | None:
        """`None` if it would gain too little to be worth the server's reading it all again."""
        if not self._turns:
            return None
        before = cost_of(self.messages)
        tokens = min(max(before // 4, SMALLEST_DIGEST), self._largest_digest)
        compaction = Compaction(self._turns[-1].id, tokens, 0 if is_wanted else self._window)
        digest = self._view(compaction)
        if cost_of(digest) > before * 2 // 3:
            return None
        self.messages, self.compaction = digest, compaction
        kept = sum(message.role == "user" for message in digest)
        return Compacted(len(self._turns), kept, before, cost_of(digest))

    def _view(self, compaction: Compaction) -> list[Message]:
        old = [turn for turn in self._turns if turn.id <= compaction.through]
        whole = (message for turn in self._turns[len(old) :] for message in turn.messages)
        return [*_digest(old, min(compaction.tokens, self._largest_digest)), *whole]


def _digest(turns: Sequence[Turn], tokens: int) -> list[Message]:
    """The latest turns, and of the others only the questions, which hold what the user wants."""
    if not turns:
        return []
    room = tokens * 2 // 3 if len(turns) > 1 else tokens
    kept: list[Message] = []
    older = list(turns)
    while older:
        messages = _shortened(older[-1], room) if kept else _cut(older[-1], room)
        if kept and cost_of(messages) > room:
            break
        kept[:0] = messages
        room -= cost_of(messages)
        older.pop()
    if older:
        questions = "\n".join(f"- {one_line(turn.question, _QUESTION_WIDTH)}" for turn in older)
        listed = excerpt(questions, max(tokens - cost_of(kept), 0)).text
        kept[0] = Message("user", prompts.after_earlier(listed, kept[0].content))
    return kept


def _shortened(turn: Turn, room: int) -> list[Message]:
    """Whole if it is small, since a model that sees no calls stops making them."""
    if cost_of(turn.messages) <= room // 2:
        return [replace(message, verbatim=None) for message in turn.messages]
    return [Message("user", turn.question), Message("assistant", turn.answer)]


def _cut(turn: Turn, room: int) -> list[Message]:
    if cost_of(messages := _shortened(turn, room)) <= room:
        return messages
    question = Message("user", excerpt(turn.question, room // 3).text)
    return [question, Message("assistant", excerpt(turn.answer, room - cost_of([question])).text)]
