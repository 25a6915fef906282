"""All that belongs to the answering of one question. Judges and moves work with it."""

from dataclasses import dataclass
from functools import cached_property

from agentcli.agent.context.prompt import Prompt
from agentcli.agent.context.retriever import Retriever
from agentcli.agent.goal import wants_library
from agentcli.agent.model import Model
from agentcli.agent.strategy import Strategy
from agentcli.agent.task import Task
from agentcli.agent.tools.base import Context
from agentcli.agent.tools.toolbox import Toolbox
from agentcli.agent.work.refusals import Refusals
from agentcli.agent.work.tests import Tests
from agentcli.agent.writer import Writer


@dataclass
class Run:
    task: Task
    strategy: Strategy
    context: Context
    prompt: Prompt
    model: Model
    tests: Tests

    def __post_init__(self) -> None:
        task, context, self.log = self.task, self.context, self.model.log
        self.max_steps = context.settings.agent.max_steps if self.strategy.tools else 0
        self.toolbox = Toolbox(context, task.text)
        tools = self.toolbox.offered(self.strategy.tools) if self.max_steps else ()
        self.writer = Writer(self.model, self.prompt, self.strategy, tools)
        self.retriever = Retriever(context.languages.main.tutor, task.text, self.model)
        self.refusals = Refusals(context.project.drafts)
        questions = self.prompt.history.with_recent(task.text)
        self.checker = context.checker(questions) if task.verify else None

    @property
    def fence(self) -> str:
        """The prefill that opens a block of code, or "" if the model is to get none."""
        return f"```{self.task.language}\n" if self.strategy.may_rewind else ""

    @cached_property
    def opening(self) -> str:
        """The prefill of a first answer. A small model imports best by not having to."""
        if not self.strategy.prefill:
            return ""
        imports = self.retriever.imports
        return self.fence + (imports if imports and wants_library(self.model, self.task) else "")

    @property
    def revision(self) -> int:
        """A number that changes with each edit."""
        return drafts.revision if (drafts := self.context.project.drafts) else 0
