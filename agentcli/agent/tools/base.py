"""The types that all tools share: `Tool`, its `Context` and its `Result`."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

from msgspec import Struct

from agentcli.base.config.schema import Settings
from agentcli.base.errors import UsageError
from agentcli.base.feedback import Feedback
from agentcli.base.messages import Parameter, Reading, Source, ToolSpec
from agentcli.check.checker import Checker
from agentcli.languages.languages import Languages
from agentcli.project.project import Project
from agentcli.registries.checker import PackageChecker
from agentcli.registries.spec import ECOSYSTEMS

if TYPE_CHECKING:
    from agentcli.project.editing.drafts import Drafts
    from agentcli.project.sandbox.sandbox import Sandbox
    from agentcli.project.sandbox.watch import Finished
    from agentcli.sources.database.database import Database
    from agentcli.sources.documents.search import OwnDocuments
    from agentcli.sources.web.pages import Pages
    from agentcli.sources.web.search import WebSearch

LANGUAGE = Parameter("language", "python, javascript or rust", required=False)


@dataclass(frozen=True)
class Context:
    """What the tools and the loop work with. A service is `None` when it is switched off."""

    settings: Settings
    project: Project
    feedback: Feedback
    packages: PackageChecker
    languages: Languages
    pages: Pages | None
    search: WebSearch | None
    documents: OwnDocuments | None
    database: Database | None
    open_languages: Callable[[Project], tuple[Languages, PackageChecker]]
    sandbox: Sandbox | None = None
    run_outside: Callable[[Context, str], Finished] | None = None  # It asks the user first.
    test_command: str = ""  # the user's own check, if any
    may_edit: bool = False
    can_offer_editing: bool = False
    is_planning: bool = False
    is_model_small: bool = False
    window: int = 8192  # the model's, in tokens
    other_tools: tuple[Tool, ...] = ()  # those of the user's MCP servers

    @property
    def drafts(self) -> Drafts:
        if self.project.drafts is None:
            raise switched_off("Editing")
        return self.project.drafts

    def for_question(self, question: str) -> Context:
        """Return the context with the language that the question is about."""
        languages, sandbox = self.languages.for_question(question), self.sandbox
        # The user's tests are for the project's own language.
        if sandbox and not self.test_command and languages.main is not self.languages.main:
            try:
                runtime = languages.main.runtime
            except UsageError:
                return self
            sandbox = replace(sandbox, toolchain=runtime.toolchain) if runtime else sandbox
        return replace(
            self, languages=self.languages if self.test_command else languages, sandbox=sandbox
        )

    def after_install(self) -> Context:
        """Return the context with what is installed now."""
        project = replace(self.project, environments=self.project.environments.read_again())
        languages, packages = self.open_languages(project)
        languages.main = languages.of_ecosystem(ECOSYSTEMS[self.languages.main.names[0]])
        return replace(self, project=project, languages=languages, packages=packages)

    def checker(self, question: str = "") -> Checker:
        """Return a checker for code that answers this question."""
        return Checker(self.languages.analyzers(question=question), self.packages)


@dataclass(frozen=True)
class Result:
    """What a tool returns: text for the model, and the sources behind it."""

    text: str
    readings: tuple[Reading, ...] = ()
    leads: tuple[Source, ...] = ()  # pages that were found, but not read
    ok: bool = True
    data: dict[str, Any] | None = None  # the same as JSON, for another program
    refusal: str = ""  # why a change of files was not drafted
    may_have_installed: bool = False

    @property
    def sources(self) -> tuple[Source, ...]:
        return (*(reading.source for reading in self.readings), *self.leads)


class Tool(Struct, frozen=True):
    """A tool's description for the model, and the function that runs it.

    `run` takes the context, then the arguments by name. It fails by raising `AgentError`.
    """

    spec: ToolSpec
    run: Callable[..., Result]
    is_available: Callable[[Context], bool] = lambda _: True
    is_advanced: bool = False  # A small model is not told of it.
    edits: bool = False
    changes_state: bool = False  # Without being an edit, it may change an earlier call's result.


def switched_off(what: str) -> UsageError:
    """Return the error for a call that needs a feature which is switched off."""
    return UsageError(f"{what} is switched off.")
