"""The next prompt: a view of the history and the log that fits the model's window.

Each prompt normally extends the last, so that the server can reuse its cache. When the window is
full, one large cut is made, and the user is told.
"""

from collections.abc import Sequence

from msgspec.structs import replace

from agentcli.agent import prompts
from agentcli.agent.context.history import History
from agentcli.agent.events import Notice, Said, Steered, Step
from agentcli.agent.log import Log
from agentcli.agent.tokens import (
    MIN_RESULT_TOKENS,
    cost_of,
    count_tokens,
    exceeds,
    excerpt,
    largest_result,
)
from agentcli.base.errors import UsageError
from agentcli.base.messages import Attachment, Image, Message, ToolCall
from agentcli.base.text import listed, one_line
from agentcli.models.providers.base import MAX_REPLY_TOKENS

PREAMBLE_TOKENS = 600  # the system prompt and the usual tools, until the server has counted
KEPT_STEPS = 2
MAX_LISTED_STEPS = 40
USUAL_REPLY_TOKENS = 4096
_SMALLEST_EXCERPT = 60


class Prompt:
    def __init__(self, system: str, history: History, log: Log) -> None:
        self.question = ""  # with its facts, docs and instructions
        self.images: Sequence[Image] = ()
        self.history = history
        self._system = system
        self._log = log
        self._window = history.window
        self._reply_reserve = min(self._window // 4, 2048)
        self._attachments: Sequence[Attachment] = ()
        self._attached: list[str] = []  # as they fit
        self._folded = 0  # how many entries of the log only the question's message tells of
        self._cut: dict[int, str] = {}  # the text that is shown in place of an entry's own
        counted = history.counted_tokens
        self._unseen_tokens = counted - cost_of(history.messages) if counted else PREAMBLE_TOKENS

    @property
    def messages(self) -> tuple[Message, ...]:
        return (Message("system", self._system), *self.history.messages, *self._turn)

    @property
    def used(self) -> int:
        return self._unseen_tokens + cost_of([*self.history.messages, *self._turn])

    @property
    def reply_tokens(self) -> int:
        """The most tokens that the next reply has room for."""
        usual = max(self._window // 4, USUAL_REPLY_TOKENS)
        longest = min(self._window // 2, usual, MAX_REPLY_TOKENS)
        return max(min(self._window - self.used, longest), self._reply_reserve)

    @property
    def is_full(self) -> bool:
        return self._room < self._window // 16

    def require_fit(self, question: str) -> None:
        """Raise `UsageError` if the question alone exceeds the window, before any work is done."""
        if exceeds(question, self._window):
            raise self._too_long()

    def add_project(self, summary: str, notes: Attachment | None) -> None:
        kept = self._excerpt(notes.name, notes.text.strip(), self._window // 12) if notes else ""
        added = [summary, kept and prompts.NOTES.format(kept)]
        self._system = "\n\n".join(filter(None, [self._system, *added]))
        self._unseen_tokens += 0 if self.history.counted_tokens else count_tokens(summary + kept)

    def set_question(self, question: str, attachments: Sequence[Attachment]) -> None:
        """The attachments are cut to fit, and the question never is."""
        texts = "".join([question, *(file.text for file in self.history.lacking(attachments))])
        if self.is_full or exceeds(texts, self._room * 4 // 5):
            self._compact()
        if exceeds(question, self._room + self._reply_reserve // 2):
            raise self._too_long()
        self.question, self._attachments = question, attachments
        self._fit_attachments(self._room * 4 // 5)  # The rest is for tool results.

    def add_step(self, step: Step, still_to_come: int) -> None:
        """Log a step, with its result cut so that those still to come will fit too."""
        largest = largest_result(self._window)

        def share() -> int:
            return min(self._room * 2 // 3 // (1 + still_to_come), largest)

        if share() < min(self._window // 8, MIN_RESULT_TOKENS) and exceeds(step.result, share()):
            self._compact()
        for make_room in (self._drop_results, self._fold_steps):
            if self.is_full or (share() < self._window // 8 and exceeds(step.result, share())):
                make_room()
        kept = excerpt(step.result, max(share(), _SMALLEST_EXCERPT))
        self._log.add(replace(step, result=kept.text))
        self._report_cut(f"The result of {step.call.name}", kept.left_out)

    def has_result(self, call: ToolCall) -> bool:
        """Return whether the model can still read the same call's result, with no change since."""
        for index, step in reversed(self._steps):
            is_same = (step.call.name, step.call.arguments) == (call.name, call.arguments)
            if is_same and not step.is_skipped and index not in self._cut:
                return True
            if step.changes_state:
                break
        return False

    def set_token_count(self, prompt_tokens: int) -> None:
        """Correct our estimate of the tokens used by the server's count, if it gave one."""
        self._unseen_tokens += prompt_tokens and prompt_tokens - self.used

    def shrink(self) -> None:
        """Make room after the server has refused a prompt that we thought would fit."""
        if self._compact() or self._drop_results() or self._fold_steps():
            return
        if (attached := sum(map(count_tokens, self._attached))) > 2 * _SMALLEST_EXCERPT:
            self._fit_attachments(attached // 2)
        elif (last := self._turn[-1]).answers and exceeds(last.content, _SMALLEST_EXCERPT):
            name, tokens = f"The result of {last.answers.name}", count_tokens(last.content) // 2
            self._cut[len(self._entries) - 1] = self._excerpt(name, last.content, tokens)
        else:
            raise self._too_long()

    def hide_calls(self) -> None:
        """Show only the tools' results and the question, since a small model copies calls."""
        steps = (step for index, step in self._steps if not (step.is_skipped or index in self._cut))
        results = [prompts.LOOKED_UP.format(it.call.in_words, it.result) for it in steps]
        said = [it.text for it in self._entries[self._folded :] if isinstance(it, Steered)]
        self.question = "\n\n".join([*results, self.question, *said])
        self._folded = len(self._entries)

    def to_save(self, answer: Message) -> tuple[Message, ...]:
        """Return the question, the tool steps and the answer, without our reminders between."""
        (question, *later), entries = self._turn, self._entries[self._folded :]
        saved, waiting = [question], list[ToolCall]()
        for message, entry, following in zip(later, entries, [*entries[1:], None], strict=False):
            is_overtaken = message.role == "assistant" and isinstance(following, Steered)
            if message.calls or message.answers or is_overtaken or isinstance(entry, Steered):
                saved.append(message)
            waiting = list(message.calls) or waiting[1:]
        # Services refuse a call that has no result.
        stopped = (Message("tool", prompts.STOPPED_CALL, answers=call) for call in waiting)
        return (*saved, *stopped, answer)

    @property
    def _room(self) -> int:
        return self._window - self._reply_reserve - self.used

    @property
    def _entries(self) -> list[Said | Steered | Step]:
        return [event for event in self._log if isinstance(event, Said | Steered | Step)]

    @property
    def _steps(self) -> list[tuple[int, Step]]:
        """The steps that are still shown, each with its index among the entries."""
        shown = list(enumerate(self._entries))[self._folded :]
        return [(index, entry) for index, entry in shown if isinstance(entry, Step)]

    @property
    def _turn(self) -> list[Message]:
        text = "\n\n".join([*self._attached, self.question])
        turn = [Message("user", text, images=tuple(self.images))]
        for index, entry in list(enumerate(self._entries))[self._folded :]:
            if isinstance(entry, Said):
                turn.append(entry.message)
            elif isinstance(entry, Steered):
                turn.append(Message("user", entry.text))
            else:
                turn.append(Message("tool", self._cut.get(index, entry.result), answers=entry.call))
        return turn

    def _reply_indexes(self) -> list[int]:
        shown = enumerate(self._turn[1:], self._folded)
        return [index for index, message in shown if message.role == "assistant"]

    def _compact(self) -> bool:
        lacking = self.history.lacking(self._attachments)
        if not (compacted := self.history.compact()):
            return False
        self._log.add(compacted)
        self._unseen_tokens = PREAMBLE_TOKENS + count_tokens(self._system)
        if lacking != self.history.lacking(self._attachments):  # A file that is needed has gone.
            self._fit_attachments((self._room + cost_of(self._turn[:1])) * 2 // 3)
        return True

    def _fit_attachments(self, tokens: int) -> None:
        """Fit the attachments into `tokens`. Small ones stay whole; large ones share the rest."""
        files, texts = self.history.lacking(self._attachments), {}
        for index, file in enumerate(sorted(files, key=lambda file: len(file.text))):
            kept = self._excerpt(file.name, file.text, max(tokens, 0) // (len(files) - index))
            texts[file] = prompts.attachment(file.name, kept)
            tokens -= count_tokens(texts[file])
        self._attached = [texts[file] for file in files]

    def _drop_results(self) -> bool:
        """Drop the long tool results that the model has already read and acted on."""
        last_reply = max(self._reply_indexes(), default=0)
        old = [
            index
            for index, step in self._steps
            if index < last_reply and exceeds(self._cut.get(index, step.result), _SMALLEST_EXCERPT)
        ]
        # A smaller gain would soon be used up, and each cut makes the server read all again.
        gain = sum(count_tokens(step.result) for index, step in self._steps if index in old)
        if old and gain < self._window // 4 and self._fold_steps():
            return True
        if old:
            self._cut |= dict.fromkeys(old, prompts.DROPPED_RESULT)
            full = f"The model's window is full; earlier tool results dropped: {len(old)}."
            self._log.add(Notice(full))
        return bool(old)

    def _fold_steps(self) -> bool:
        """Replace all but the last steps with a line for each, and shorten the attachments."""
        if len(replies := self._reply_indexes()) <= KEPT_STEPS:
            return False
        self._folded = replies[-KEPT_STEPS]
        self.question = prompts.with_steps(self.question, _listed(self._entries[: self._folded]))
        self._fit_attachments(self._window // 8)
        self._log.add(
            Notice("The model's window is full, so its earlier steps are now only listed.")
        )
        return True

    def _excerpt(self, name: str, text: str, tokens: int) -> str:
        kept = excerpt(text, tokens)
        self._report_cut(name, kept.left_out)
        return kept.text

    def _report_cut(self, name: str, left_out: str) -> None:
        if left_out:
            self._log.add(Notice(f"{name} was cut to fit the model's window: {left_out} left out."))

    def _too_long(self) -> UsageError:
        return UsageError(
            f"The question does not fit the model's window of {self._window:,} tokens.",
            "Shorten it, give the long part as a file, or raise `context` in the settings.",
        )


def _listed(entries: Sequence[Said | Steered | Step]) -> list[str]:
    """Return a line for each of the last steps, all that the user said, and the edited files."""
    steps = [entry for entry in entries if isinstance(entry, Step)]
    older, last = steps[:-MAX_LISTED_STEPS], steps[-MAX_LISTED_STEPS:]
    paths = (step.call.arguments.get("path") for step in older if step.ok and step.changes_state)
    edited = listed(list(dict.fromkeys(map(str, filter(None, paths)))), MAX_LISTED_STEPS)
    return [
        *([prompts.EDITED_EARLIER.format(edited)] if edited else []),
        *(one_line(str(step.call), 80) + " (failed)" * (not step.ok) for step in last),
        *(prompts.SAID_SINCE.format(it.text) for it in entries if isinstance(it, Steered)),
    ]
