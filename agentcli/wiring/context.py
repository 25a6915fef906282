"""What the tools work with."""

from pathlib import Path

from agentcli.config.load import Config
from agentcli.database.database import Database
from agentcli.errors import UsageError
from agentcli.feedback import Feedback
from agentcli.http import Http
from agentcli.knowledge.search import OwnDocuments
from agentcli.paths import PROJECT_SETTINGS, expanded, project_root
from agentcli.tools.base import Context
from agentcli.web.domains import DomainFilter
from agentcli.web.pages import Pages
from agentcli.web.search import WebSearch
from agentcli.wiring.library import open_library
from agentcli.workspace.access import Workspace


def tool_context(
    config: Config, http: Http, feedback: Feedback, offline: bool, python: Path | None
) -> Context:
    settings = config.settings
    search = settings.search
    domains = DomainFilter(search.allowed_domains, search.blocked_domains)
    workspace = Workspace(project_root(), settings.files.allow)
    documents = OwnDocuments(workspace, settings.documents.model, feedback)
    return Context(
        settings,
        workspace,
        open_library(settings, http, feedback, offline=offline, python=python),
        pages=None if offline else Pages(http, domains),
        search=_web_search(config, http, feedback) if search.is_on and not offline else None,
        documents=documents if documents.has_index else None,
        database=_database(config, workspace, feedback),
    )


def _web_search(config: Config, http: Http, feedback: Feedback) -> WebSearch | None:
    search = WebSearch(config.settings.search, http)
    try:
        search.backend()
    except UsageError as error:  # Most questions need no search.
        if not _searches_by_itself(config):
            feedback.notice(f"Web search is off. {error}", once=True)
            return None
    return search


def _searches_by_itself(config: Config) -> bool:
    provider, search = config.provider, config.settings.search
    domains = DomainFilter(search.allowed_domains, search.blocked_domains)
    is_native = provider.type == "anthropic" and provider.native_search and provider.native_tools
    return is_native and domains.as_one_list() is not None


def _database(config: Config, workspace: Workspace, feedback: Feedback) -> Database | None:
    if not (name := config.settings.database.path):
        return None
    origin = config.origins["database", "path"]
    path = expanded(name)
    if origin == "--db":
        return Database(path.absolute(), name)
    is_the_projects = origin == str(project_root() / PROJECT_SETTINGS)
    if is_the_projects and not workspace.allows(workspace.root / path):
        raise UsageError(
            f"{origin} may not name {name}: it is outside the project, or may hold secrets.",
            "Give it with --db, or in your own settings.",
        )
    try:
        return Database(workspace.root / path, name)
    except UsageError as error:  # A fresh clone may not have made it yet.
        feedback.notice(f"{error.message} It is named in {origin}.", once=True)
        return None
