"""The earlier turns, as the model sees them.

They are sent unchanged, so that the server can reuse its prompt cache. When the context window is
nearly full, they are compacted into a short digest, all at once. No model writes the digest: a
small one would be slow and would invent things.
"""

from collections.abc import Sequence
from dataclasses import replace
from itertools import takewhile

from agentcli.agent import prompts
from agentcli.agent.events import Compacted
from agentcli.agent.sessions.turn import Compaction, Turn
from agentcli.agent.tokens import cost_of, excerpt
from agentcli.base.messages import Attachment, Message
from agentcli.base.text import one_line

RECENT_QUESTIONS = 3
SMALLEST_DIGEST = 200  # tokens
_QUESTION_WIDTH = 300


class History:
    """The messages of the earlier turns: a digest of the compacted ones, then the rest in full."""

    def __init__(
        self,
        window: int,
        turns: Sequence[Turn] = (),
        compaction: Compaction | None = None,
        model: str = "",
    ) -> None:
        self.window = window
        self._turns = turns
        self._model = model
        self._largest_digest = window // 8
        is_kept = compaction and not 0 < compaction.window < window  # A larger window has room.
        self.compaction = compaction if compaction and is_kept else Compaction()
        self.messages = self._messages_for(self.compaction)

    @property
    def counted_tokens(self) -> int:
        """The conversation's length as this model last measured it, or 0 if unknown."""
        last = self._turns[-1] if self._turns else None
        is_current = last and last.model == self._model and last.id > self.compaction.through
        return last.tokens if last and is_current else 0

    @property
    def mentions(self) -> str:
        """The earlier questions and the places of their sources, whose pages may be fetched."""
        places = (source.location for turn in self._turns for source in turn.sources)
        return " ".join([*(turn.question for turn in self._turns), *places])

    def with_recent(self, question: str) -> str:
        """Return a question after the last few, which may have named its libraries."""
        return "\n".join([*(turn.question for turn in self._turns[-RECENT_QUESTIONS:]), question])

    def with_unfinished(self, question: str) -> str:
        """Return a question after those of the stopped turns that it goes on from."""
        stopped = list(takewhile(lambda turn: turn.is_stopped, reversed(self._turns)))
        return "\n".join([*(turn.requests for turn in reversed(stopped)), question])

    def lacking(self, attachments: Sequence[Attachment]) -> list[Attachment]:
        """Return the attachments that it does not already hold whole and unchanged."""
        earlier = [message.content for message in self.messages if message.role == "user"]

        def is_held(file: Attachment) -> bool:
            latest = next((text for text in reversed(earlier) if f"{file.name}:\n`" in text), "")
            return prompts.attachment(file.name, file.text) in latest

        return [file for file in dict.fromkeys(attachments) if not is_held(file)]

    def compact(self, is_requested: bool = False) -> Compacted | None:
        """Replace all turns with a digest. `is_requested` means that the user asked for it.

        Return `None` and change nothing if the saving is too small to be worth losing the
        server's prompt cache.
        """
        if not self._turns:
            return None
        before = cost_of(self.messages)
        tokens = min(max(before // 4, SMALLEST_DIGEST), self._largest_digest)
        compaction = Compaction(self._turns[-1].id, tokens, 0 if is_requested else self.window)
        digest = self._messages_for(compaction)
        if cost_of(digest) > before * 2 // 3:
            return None
        self.messages, self.compaction = digest, compaction
        kept = sum(message.role == "user" for message in digest)
        return Compacted(len(self._turns), kept, before, cost_of(digest))

    def _messages_for(self, compaction: Compaction) -> list[Message]:
        old = [turn for turn in self._turns if turn.id <= compaction.through]
        whole = (message for turn in self._turns[len(old) :] for message in turn.messages)
        return [*_digest(old, min(compaction.tokens, self._largest_digest)), *whole]


def _digest(turns: Sequence[Turn], tokens: int) -> list[Message]:
    """Summarise the turns in about `tokens`: the latest ones, plus the older ones' questions.

    The questions are kept because they say what the user wants.
    """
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
        questions = "\n".join(f"- {one_line(turn.requests, _QUESTION_WIDTH)}" for turn in older)
        listed = excerpt(questions, max(tokens - cost_of(kept), 0)).text
        first = prompts.WITH_EARLIER_QUESTIONS.format(questions=listed, question=kept[0].content)
        kept[0] = Message("user", first)
    return kept


def _shortened(turn: Turn, room: int) -> list[Message]:
    """Return a small turn whole, and only the question and answer of a large one.

    Small turns keep their tool calls, because a model that sees no calls stops making them.
    """
    if cost_of(turn.messages) <= room // 2:
        return [replace(message, verbatim=None) for message in turn.messages]
    return [Message("user", turn.requests), Message("assistant", turn.answer)]


def _cut(turn: Turn, room: int) -> list[Message]:
    """Return the shortened turn, with its question and answer cut if they exceed `room`."""
    if cost_of(messages := _shortened(turn, room)) <= room:
        return messages
    question = Message("user", excerpt(turn.requests, room // 3).text)
    return [question, Message("assistant", excerpt(turn.answer, room - cost_of([question])).text)]
