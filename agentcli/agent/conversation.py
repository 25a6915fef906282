"""The messages of a conversation, kept inside the model's window.

Messages are normally only appended, so that the server can reuse its prompt cache. When the window
is full, one large cut is made, and the user is told.
"""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from agentcli.agent import prompts
from agentcli.agent.events import Compacted, Notice
from agentcli.agent.history import History
from agentcli.agent.sessions.turn import Compaction
from agentcli.agent.tokens import cost_of, count_tokens, exceeds, excerpt
from agentcli.base.errors import UsageError
from agentcli.base.messages import Attachment, Message, ToolCall
from agentcli.base.text import one_line
from agentcli.models.providers.base import MAX_REPLY_TOKENS

PREAMBLE_TOKENS = 600  # the system prompt and the usual tools, until the server has counted
MIN_RESULT_TOKENS, MAX_RESULT_TOKENS = 2000, 40_000  # Between them, a quarter of the window.
KEPT_STEPS = 2
MAX_LISTED_STEPS = 40
USUAL_REPLY_TOKENS = 4096
_SMALLEST_EXCERPT = 60
Cut = Notice | Compacted


class Placeholder(Message):
    """A tool message that stands in for a result: the call was not run, or its text was dropped."""


class Conversation:
    """The prompt for one question: the system message, the history and the current turn.

    `counted` is the server's token count up to the end of the history, or 0 if it is unknown.
    """

    def __init__(
        self,
        window: int,
        history: History | None = None,
        counted: int = 0,
        system: str = prompts.SYSTEM,
    ) -> None:
        history = history or History([], Compaction(), window)
        self.turn: list[Message] = []  # from the question on
        self.used = counted or PREAMBLE_TOKENS + cost_of(history.messages)
        self._system = Message("system", system)
        self._notes_tokens = 0
        self.history = history
        self._is_counted = bool(counted)
        self._window = window
        self._reply_reserve = min(window // 4, 2048)
        self._largest_result = min(max(window // 4, MIN_RESULT_TOKENS), MAX_RESULT_TOKENS)
        self._question = ""
        self._folded: list[str] = []  # a line for each step that no longer fits
        self._changed_at = 0  # the length of the turn when a tool last changed something
        self._attachments: list[Attachment] = []

    @property
    def messages(self) -> tuple[Message, ...]:
        return (self._system, *self.history.messages, *self.turn)

    @property
    def reply_tokens(self) -> int:
        """Return the most tokens that the next reply may use."""
        longest = min(
            self._window // 2, max(self._window // 4, USUAL_REPLY_TOKENS), MAX_REPLY_TOKENS
        )
        return max(min(self._window - self.used, longest), self._reply_reserve)

    @property
    def is_full(self) -> bool:
        return self._room < self._window // 16

    @property
    def _room(self) -> int:
        return self._window - self._reply_reserve - self.used

    def add(self, message: Message) -> None:
        self.turn.append(message)
        self.used += cost_of([message])

    def add_notes(self, notes: Attachment) -> Iterator[Notice]:
        """Add the project's notes to the system prompt, cut if they are too long."""
        kept = excerpt(notes.text.strip(), self._window // 12)
        self._system = Message("system", prompts.with_notes(self._system.content, kept.text))
        self._notes_tokens = count_tokens(kept.text)
        if not self._is_counted:
            self.used += self._notes_tokens
        yield from self._report_cut(notes.name, kept.left_out)

    def require_fit(self, question: str) -> None:
        """Raise `UsageError` if the question alone exceeds the window, before any work is done."""
        if exceeds(question, self._window):
            raise self._too_long()

    def add_question(self, question: str, attachments: Sequence[Attachment]) -> Iterator[Cut]:
        """Start the turn with the question and its attachments, cut to fit the window."""
        texts = "".join([question, *(file.text for file in self._unseen(attachments))])
        if self.is_full or exceeds(texts, self._room * 4 // 5):
            yield from self._compact()
        if exceeds(question, self._room + self._reply_reserve // 2):
            raise self._too_long()
        self._question, self._attachments = question, list(attachments)
        self.add(Message("user", question))
        yield from self._fit_attachments(self._room * 4 // 5)  # The rest is for tool results.

    def add_result(
        self, call: ToolCall, text: str, still_to_come: int, was_run: bool
    ) -> Iterator[Cut]:
        """Add a tool's result, cut so that the results still to come will fit too."""

        def share() -> int:
            return min(self._room * 2 // 3 // (1 + still_to_come), self._largest_result)

        if share() < min(self._window // 8, MIN_RESULT_TOKENS) and exceeds(text, share()):
            yield from self._compact()
        for make_room in (self._drop_results, self._fold_steps):
            if self.is_full or (share() < self._window // 8 and exceeds(text, share())):
                yield from make_room()
        kept = excerpt(text, max(share(), _SMALLEST_EXCERPT))
        self.add((Message if was_run else Placeholder)("tool", kept.text, answers=call))
        yield from self._report_cut(f"The result of {call.name}", kept.left_out)

    def mark_change(self) -> None:
        """Note that the results so far may be out of date."""
        self._changed_at = len(self.turn)

    def has_result(self, call: ToolCall) -> bool:
        """Return whether the turn still holds the result of the same call, with no change since."""
        return any(
            (message.answers.name, message.answers.arguments) == (call.name, call.arguments)
            for message in self.turn[self._changed_at :]
            if message.answers and not isinstance(message, Placeholder)
        )

    def set_token_count(self, prompt_tokens: int) -> None:
        """Replace our estimate of the tokens used with the server's count, if it gave one."""
        self.used = prompt_tokens or self.used

    def shrink(self) -> list[Cut]:
        """Make room after the server has refused a prompt that we thought would fit."""
        cuts: list[Cut] = list(self._compact()) or list(self._drop_results())
        cuts = cuts or list(self._fold_steps())
        attached = cost_of(self.turn[:1]) - count_tokens(self._question)
        if not cuts and attached > 2 * _SMALLEST_EXCERPT:
            cuts += self._fit_attachments(attached // 2)
        if not cuts and (last := self.turn[-1]).answers:
            kept = excerpt(last.content, count_tokens(last.content) // 2)
            self._replace(-1, kept.text)
            cuts += self._report_cut(f"The result of {last.answers.name}", kept.left_out)
        if not cuts:
            raise self._too_long()
        return cuts

    def forget_calls(self) -> None:
        """Reduce the turn to the tools' results and the question: a small model copies calls."""
        asked, *rest = self.turn
        results = [
            prompts.known_result(message.answers, message.content)
            for message in rest
            if message.answers and not isinstance(message, Placeholder)
        ]
        del self.turn[1:]
        self.used -= cost_of(rest)
        self._replace(0, "\n\n".join([*results, asked.content]))

    def add_objection(self, answer: str, objection: str) -> None:
        """Set the last reply to `answer`, then add a message that says what is wrong with it."""
        self._replace(-1, answer)
        self.add(Message("user", objection))

    def withdraw_answer(self) -> None:
        self.used -= cost_of([self.turn.pop()])

    def finish(self, answer: str) -> tuple[Message, ...]:
        """Return the turn's messages to save: the question, the tool steps and the final answer.

        The corrections and reminders that the loop sent to the model are left out.
        """
        if self.turn[-1].role != "assistant" or self.turn[-1].calls:  # A repair broke off.
            self.add(Message("assistant", answer))
        self._replace(-1, answer)
        steps = (message for message in self.turn[1:-1] if message.calls or message.answers)
        return (self.turn[0], *(Message(**vars(step)) for step in steps), self.turn[-1])

    def _compact(self) -> Iterator[Cut]:
        unseen = self._unseen(self._attachments)
        if not (compacted := self.history.compact()):
            return
        self.used = PREAMBLE_TOKENS + self._notes_tokens + compacted.after + cost_of(self.turn)
        yield compacted
        if unseen != self._unseen(self._attachments):  # Compaction removed a file that is needed.
            yield from self._fit_attachments((self._room + cost_of(self.turn[:1])) * 2 // 3)

    def _unseen(self, attachments: Sequence[Attachment]) -> list[Attachment]:
        """Return the attachments that the history does not already hold whole and unchanged."""
        earlier = [message.content for message in self.history.messages if message.role == "user"]

        def is_seen(file: Attachment) -> bool:
            heading = f"{file.name}:\n`"
            latest = next((text for text in reversed(earlier) if heading in text), "")
            return prompts.attachment(file.name, file.text) in latest

        return [file for file in dict.fromkeys(attachments) if not is_seen(file)]

    def _fit_attachments(self, tokens: int) -> Iterator[Notice]:
        """Fit the attachments into `tokens`. Small ones stay whole; large ones share the rest."""
        texts = {}
        attachments = self._unseen(self._attachments)
        by_size = sorted(attachments, key=lambda file: len(file.text))
        for index, file in enumerate(by_size):
            kept = excerpt(file.text, max(tokens, 0) // (len(by_size) - index))
            texts[file] = prompts.attachment(file.name, kept.text)
            tokens -= count_tokens(texts[file])
            yield from self._report_cut(file.name, kept.left_out)
        steps = self._folded[-MAX_LISTED_STEPS:]
        question = prompts.with_steps(self._question, steps) if steps else self._question
        parts = [*(texts[file] for file in attachments), question]
        self._replace(0, "\n\n".join(parts))

    def _drop_results(self) -> Iterator[Notice]:
        """Drop the long tool results that the model has already read and acted on."""
        roles = [message.role for message in self.turn]
        reply_indexes = (index for index, role in enumerate(roles) if role == "assistant")
        last_reply = max(reply_indexes, default=0)
        old = [
            index
            for index in range(last_reply)
            if roles[index] == "tool" and exceeds(self.turn[index].content, _SMALLEST_EXCERPT)
        ]
        for index in old:
            self._replace(index, prompts.DROPPED_RESULT)
            self.turn[index] = Placeholder(**vars(self.turn[index]))
        if old:
            yield Notice(f"The model's window is full; earlier tool results dropped: {len(old)}.")

    def _fold_steps(self) -> Iterator[Notice]:
        """Replace all but the last steps with a line for each, and shorten the attachments."""
        starts = [index for index, message in enumerate(self.turn) if message.role == "assistant"]
        if len(starts) <= KEPT_STEPS:
            return
        old = self.turn[1 : starts[-KEPT_STEPS]]
        self._folded += (
            one_line(str(message.answers), 80) + " (failed)" * message.content.startswith("Error")
            for message in old
            if message.answers
        )
        del self.turn[1 : 1 + len(old)]
        self.used -= cost_of(old)
        self._changed_at = max(self._changed_at - len(old), 0)
        list(self._fit_attachments(self._window // 8))
        yield Notice("The model's window is full, so its earlier steps are now only listed.")

    def _replace(self, index: int, content: str) -> None:
        self.used += count_tokens(content) - count_tokens(self.turn[index].content)
        self.turn[index] = replace(self.turn[index], content=content)

    def _report_cut(self, name: str, left_out: str) -> Iterator[Notice]:
        if left_out:
            yield Notice(f"{name} was cut to fit the model's window: {left_out} left out.")

    def _too_long(self) -> UsageError:
        return UsageError(
            f"The question does not fit the model's window of {self._window:,} tokens.",
            "Shorten it, give the long part as a file, or raise `context` in the settings.",
        )
