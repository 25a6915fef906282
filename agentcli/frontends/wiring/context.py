"""Builds the `Context` that the tools work with."""

from functools import partial
from typing import TYPE_CHECKING

from agentcli.agent.tools.base import Context
from agentcli.base.config.load import Config
from agentcli.base.domains import DomainFilter
from agentcli.base.errors import UsageError
from agentcli.base.feedback import Feedback
from agentcli.base.http import Http
from agentcli.base.paths import expanded
from agentcli.frontends.wiring.languages import open_languages
from agentcli.project.files.access import ProjectFiles
from agentcli.project.project import Project
from agentcli.registries.fetcher import Fetcher
from agentcli.sources.documents.search import OwnDocuments
from agentcli.sources.web.pages import Pages
from agentcli.sources.web.search import WebSearch

if TYPE_CHECKING:
    from agentcli.sources.database.database import Database


def tool_context(
    project: Project, config: Config, http: Http, feedback: Feedback, offline: bool
) -> Context:
    """Build the tools' context from the settings. Sources that are off or missing are None."""
    settings = config.settings
    search = settings.search
    domains = DomainFilter(search.allowed_domains, search.blocked_domains)
    documents = OwnDocuments(project.files, settings.documents.model, feedback)
    fetcher = Fetcher(http, offline=offline)
    opening = partial(open_languages, settings=settings, fetcher=fetcher, feedback=feedback)
    languages, packages = opening(project)
    return Context(
        settings,
        project,
        feedback,
        packages,
        languages,
        pages=None if offline else Pages(http, domains),
        search=_web_search(config, http, feedback) if search.is_on and not offline else None,
        documents=documents if documents.has_index else None,
        database=_database(config, project.files, feedback),
        open_languages=opening,
    )


def _web_search(config: Config, http: Http, feedback: Feedback) -> WebSearch | None:
    search = WebSearch(config.settings.search, http)
    try:
        search.backend()
    except UsageError as error:  # Most questions need no search.
        if not _has_native_search(config):
            feedback.notice(f"Web search is off. {error}", once=True)
            return None
    return search


def _has_native_search(config: Config) -> bool:
    """Return whether the provider has its own web search that can obey our domain filter."""
    provider, search = config.provider, config.settings.search
    domains = DomainFilter(search.allowed_domains, search.blocked_domains)
    is_native = provider.type == "anthropic" and provider.native_search and provider.native_tools
    return is_native and domains.as_one_list() is not None


def _database(config: Config, files: ProjectFiles, feedback: Feedback) -> "Database | None":
    """Open the database that the settings name. Return None if there is none."""
    if not (name := config.settings.database.path):
        return None
    from agentcli.sources.database.database import Database

    origin = config.origins["database", "path"]
    path = expanded(name)
    if origin == "--db":
        return Database(files.folder / path, name)
    is_from_project = origin == str(config.project_file)
    if is_from_project and not files.allows(files.root / path):
        raise UsageError(
            f"{origin} may not name {name}: it is outside the project, or may hold secrets.",
            "Give it with --db, or in your own settings.",
        )
    try:
        return Database(files.root / path, name)
    except UsageError as error:  # A fresh clone may not have made it yet.
        feedback.notice(f"{error.message} It is named in {origin}.", once=True)
        return None
