"""All that belongs to the answering of one question. Judges and moves work with it."""

import re
from collections.abc import Callable
from dataclasses import dataclass

from agentcli.agent.context.prompt import Prompt
from agentcli.agent.context.retriever import Retriever
from agentcli.agent.goal import wants_library
from agentcli.agent.host import Host
from agentcli.agent.model import Model
from agentcli.agent.strategy import Strategy
from agentcli.agent.task import Task
from agentcli.agent.tools.base import Context
from agentcli.agent.tools.toolbox import Toolbox
from agentcli.agent.work.refusals import Refusals
from agentcli.agent.work.tests import Tests
from agentcli.agent.writer import Writer

# A coroutine, a method, or a function that a framework's decorator takes
_SPECIAL_FUNCTION = re.compile(r"\b(?:async|await)\b|\(self\b|^@\w+\..*\ndef ", re.MULTILINE)


@dataclass
class Run:
    task: Task
    strategy: Strategy
    context: Context
    prompt: Prompt
    model: Model
    tests: Tests
    host: Host
    keep_progress: Callable[[], None]  # so that a stop loses at most the step under way

    def __post_init__(self) -> None:
        task, context, self.log = self.task, self.context, self.model.log
        self.max_steps = context.settings.agent.max_steps if self.strategy.tools else 0
        self._use(context)
        tools = self.toolbox.offered(self.strategy.tools) if self.max_steps else ()
        self._tutor = tutor = context.languages.main.tutor
        is_function = task.wants_function or (len(task.pasted) == 1 and not task.may_edit)
        self._is_one_function = is_function and not task.is_closed_book
        ends = tutor.function_ends if tutor and self._is_one_function else ()
        self.writer = Writer(self.model, self.prompt, self.strategy, tools, ends)
        self.retriever = Retriever(tutor, task.text, self.log)
        self.shown_question = task.text  # A move may hide its faulty lines from the model.
        self.valid_calls: list[str] = []  # with which an answer has been tried, the latest first
        self.written_calls = 0
        self.spare_samples: list[str] = []  # answers that were written together, and not yet judged
        self.refusals = Refusals(context.project.drafts)

    def notice_installs(self) -> None:
        self._use(self.context.after_install())

    def _use(self, context: Context) -> None:
        self.context, self.toolbox = context, Toolbox(context, self.task.text)
        questions = self.prompt.history.with_recent(self.task.text)
        self.checker = context.checker(questions) if self.task.verify else None

    @property
    def fence(self) -> str:
        """The prefill that opens a block of code, or "" if the model is to get none."""
        return f"```{self.task.language}\n" if self.strategy.may_rewind else ""

    @property
    def repairs_in_place(self) -> bool:
        """Whether the model is rewound to mend its answer, and never told of a mistake."""
        needs_telling = self.strategy.tools or self.task.may_edit or self.context.test_command
        return self.strategy.may_rewind and not needs_telling

    def first_opening(self) -> str:
        """Return the prefill of a first answer."""
        if not (self.strategy.prefill and self.strategy.explains_first):
            return self.opening() if self.strategy.prefill else ""
        return self.reasoned_opening()

    def reasoned_opening(self) -> str:
        """Have the model say a few words, and return them with the fence that follows."""
        return f"{self.writer.words_before_code()}\n\n{self.fence}".lstrip()

    def opening(self, name: str = "") -> str:
        """Return the prefill of a block of code. An earlier answer may have named its function.

        A small model imports best by not having to. Left to itself after that, it may list more
        imports without end, or copy an example.
        """
        docs, task = self.retriever.docs, self.task
        if not (self._tutor and docs.imports and wants_library(self.model, task)):
            return self.fence
        is_begun = self._is_one_function and not _SPECIAL_FUNCTION.search(docs.first + task.text)
        start = f"{self._tutor.function_start} {task.function.name if task.function else name}"
        return self.fence + docs.imports + (start.rstrip() if is_begun else "\n")

    @property
    def revision(self) -> int:
        """A number that changes with each edit."""
        return drafts.revision if (drafts := self.context.project.drafts) else 0
