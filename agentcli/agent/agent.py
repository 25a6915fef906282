"""A model with its tools, in a project. Every front end asks its questions here."""

from collections.abc import Callable, Sequence
from contextlib import closing, nullcontext
from dataclasses import dataclass, replace

from agentcli.agent import loop, prompts
from agentcli.agent.answer import Answer, Exchange
from agentcli.agent.context.attachments import project_notes
from agentcli.agent.context.history import History
from agentcli.agent.context.prompt import Prompt
from agentcli.agent.context.summary import project_summary
from agentcli.agent.host import Host
from agentcli.agent.log import Log
from agentcli.agent.question import Question
from agentcli.agent.tools.base import Context
from agentcli.agent.tools.toolbox import Toolbox
from agentcli.base.messages import ToolSpec
from agentcli.base.threads import Task
from agentcli.models.providers.base import Provider, Request


@dataclass
class Agent:
    provider: Provider
    new_context: Callable[[], Context]  # Between two questions, the user may install a package.
    host: Host

    def ask(
        self,
        question: Question,
        history: History | None = None,
        keep: Callable[[Exchange], None] = lambda _: None,
    ) -> Answer:
        history = history or History(self.provider.window)
        context = self._context().for_question(question.text)
        if context.pages:
            context.pages.supply(history.mentions)
        with closing(context.sandbox.shared) if context.sandbox else nullcontext():
            return loop.answer(question, self.provider, context, history, self.host, keep)

    @property
    def tools(self) -> Sequence[ToolSpec]:
        return Toolbox(self._context(), "").offered("all")

    def prompt_for(self, history: History) -> Prompt:
        """Return what precedes the next question."""
        return Prompt(prompts.SYSTEM, history, Log())

    def warm_up(self, history: History) -> None:
        """Have the server load the model and read the conversation, while the user types."""
        if not self.provider.wants_warm_up:
            return
        prompt, context = self.prompt_for(history), self._context()
        prompt.add_project(project_summary(context), project_notes(context.project.files, Log()))
        prompt.question = "?"
        request = Request(prompt.messages, Toolbox(context, "").offered("all"), max_tokens=1)
        # If it fails, so will the next question, which will say why.
        Task(lambda: list(self.provider.stream(request)))

    def _context(self) -> Context:
        profile = self.provider.profile
        return replace(self.new_context(), is_model_small=profile.is_small, window=profile.window)
