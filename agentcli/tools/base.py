"""What a tool is, and what it has to work with."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING

from agentcli.config.schema import Settings
from agentcli.database.database import Database
from agentcli.errors import UsageError
from agentcli.knowledge.search import OwnDocuments
from agentcli.library.library import Library
from agentcli.messages import Parameter, Reading, Source, ToolSpec
from agentcli.web.pages import Pages
from agentcli.web.search import WebSearch
from agentcli.workspace.access import Workspace

if TYPE_CHECKING:
    from agentcli.editing.drafts import Drafts
    from agentcli.sandbox.runner import Runner

LANGUAGE = Parameter("language", "python, javascript or rust", required=False)


@dataclass(frozen=True)
class Context:
    """A service is `None` when it is switched off for this run."""

    settings: Settings
    workspace: Workspace
    library: Library
    pages: Pages | None
    search: WebSearch | None
    documents: OwnDocuments | None
    database: Database | None
    runner: Runner | None = None
    drafts: Drafts | None = None  # the workspace itself, if it holds edits
    may_edit: bool = False


@dataclass(frozen=True)
class Result:
    text: str
    readings: tuple[Reading, ...] = ()
    leads: tuple[Source, ...] = ()  # pages that were found, but not read
    ok: bool = True

    @property
    def sources(self) -> tuple[Source, ...]:
        return (*(reading.source for reading in self.readings), *self.leads)


@dataclass(frozen=True)
class Tool:
    """`run` takes the context, then the arguments by name. It fails by raising `AgentError`."""

    spec: ToolSpec
    run: Callable[..., Result]
    is_available: Callable[[Context], bool] = lambda _: True


def switched_off(what: str) -> UsageError:
    return UsageError(f"{what} is switched off.")
